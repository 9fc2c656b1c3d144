import { Code, FieldError, type FieldPath, formatBytes, LIMITS, quote, UsherError } from '@usher/model';
import { type Log, throttledWarn } from '@usher/runtime';
import fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import type { z } from 'zod';
import { ANYONE } from './caller.ts';
import type { Route } from './route.ts';

const NO_BODY = Buffer.alloc(0);

function parse<T>(schema: z.ZodType<T> | undefined, value: unknown): T | undefined {
  const parsed = schema?.safeParse(value);
  const issue = parsed?.error?.issues[0];
  if (issue) throw new FieldError(issue.path as FieldPath, issue.message);
  return parsed?.data;
}

function sendError(reply: FastifyReply, { code, message, details, httpStatus, retryAfterMs }: UsherError): void {
  if (retryAfterMs !== undefined) reply.header('retry-after', Math.ceil(retryAfterMs / 1000));
  reply.code(httpStatus).type('application/json').send({ code, message, details });
}

function toUsherError(error: FastifyError, bodyLimit: number): UsherError {
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return new UsherError(Code.InvalidArgument, `the request is larger than the limit of ${formatBytes(bodyLimit)}`);
  }
  return UsherError.from(error, (error.statusCode ?? 500) < 500 ? Code.InvalidArgument : Code.Internal);
}

export function createRestServer(routes: readonly Route[], log: Log): FastifyInstance {
  const warn = throttledWarn(log);
  const app = fastify({
    bodyLimit: LIMITS.requestBytes,
    requestTimeout: 120_000,
    // A request that has arrived is served, even while the router stops.
    return503OnClosing: false,
    routerOptions: { maxParamLength: 300 },
    frameworkErrors: (error, _, reply) => sendError(reply, UsherError.from(error, Code.InvalidArgument)),
  });

  // Agones takes JSON under any content type, even a malformed one.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  app.addHook('onRequest', (request, _, done) => {
    delete request.headers['content-type'];
    done();
  });

  app.setNotFoundHandler(({ method, url }, reply) => {
    sendError(reply, new UsherError(Code.NotFound, `there is no route ${method} ${quote(url.split('?')[0] ?? '')}`));
  });
  app.setErrorHandler((caught: FastifyError, { routeOptions }, reply) => {
    const error = toUsherError(caught, routeOptions.bodyLimit);
    if (error.code === Code.Internal)
      warn('internal', { route: routeOptions.url, error: caught.stack }, 'a route failed');
    sendError(reply, error);
  });

  for (const route of routes) {
    app.route({
      method: route.method,
      url: route.path,
      bodyLimit: route.maxBodyBytes,
      handler(request, reply) {
        const caller = ANYONE;
        if (route.role !== 'none') caller.check(route.role);
        const [params, query] = [parse(route.params, request.params), parse(route.query, request.query)];
        return route.handle({ caller, params, query, body: (request.body as Buffer) ?? NO_BODY, request, reply });
      },
    });
  }
  return app;
}
