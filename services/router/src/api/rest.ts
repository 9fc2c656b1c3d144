import type { Socket } from 'node:net';
import type { Access, Route } from '@usher/api';
import { audited, basicAsBearer, type Caller, NOBODY } from '@usher/api';
import { Code, FieldError, type FieldPath, LIMITS, UsherError } from '@usher/model';
import type { Log } from '@usher/runtime';
import { formatBytes, quote } from '@usher/util';
import fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import type { z } from 'zod';
import type { RouterTelemetry } from '../telemetry/telemetry.ts';
import type { ConnectionTimeouts } from './connection-timeouts.ts';
import type { StreamHandler } from './http2.ts';
import { refusedRequest } from './refused-request.ts';
import { restOverHttp2 } from './rest-over-http2.ts';

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller;
  }
}

const NO_BODY = Buffer.alloc(0);

function parse<T>(schema: z.ZodType<T> | undefined, value: unknown): T | undefined {
  const parsed = schema?.safeParse(value);
  const issue = parsed?.error?.issues[0];
  if (issue) throw new FieldError(issue.path as FieldPath, issue.message);
  return parsed?.data;
}

function sendError(reply: FastifyReply, error: UsherError): void {
  const { code, message, details, httpStatus, retryAfterMs, requestId } = error;
  if (requestId) reply.header('usher-request-id', requestId);
  if (retryAfterMs !== undefined) reply.header('retry-after', Math.ceil(retryAfterMs / 1000));
  if (code === Code.Unauthenticated) reply.header('www-authenticate', 'Bearer');
  reply.code(httpStatus).type('application/json').send({ code, message, details });
}

function toUsherError(error: FastifyError, bodyLimit: number): UsherError {
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return new UsherError(Code.InvalidArgument, `the request is larger than the limit of ${formatBytes(bodyLimit)}`);
  }
  return UsherError.from(error, (error.statusCode ?? 500) < 500 ? Code.InvalidArgument : Code.Internal);
}

function addRoute(app: FastifyInstance, route: Route, access: Access, log: Log): void {
  const { method, path, role, otherRole } = route;
  app.route({
    method,
    url: path,
    bodyLimit: route.maxBodyBytes,
    // This comes before the body is read, so that a stranger cannot make us hold one.
    onRequest(request, _, done) {
      access.checkBrowser(request.headers);
      // Agones can send no header of its own, only the credentials in its webhook's URL.
      const { authorization } = request.headers;
      const credentials = role === 'autoscale' ? basicAsBearer(authorization) : authorization;
      request.caller = role === 'none' ? NOBODY : access.callerOf(request.socket, credentials);
      if (role !== 'none' && !(otherRole && request.caller.has(otherRole))) request.caller.check(role);
      done();
    },
    handler(request, reply) {
      const { caller } = request;
      const [params, query] = [parse(route.params, request.params), parse(route.query, request.query)];
      const context = { caller, params, query, body: (request.body as Buffer) ?? NO_BODY, request, reply };
      if (role === 'admin') return audited(route, context, log);
      // A watch could otherwise outlive its token for ever.
      if (role === 'read' && access.tokens) {
        reply.raw.once(
          'close',
          access.tokens.onRevoked(caller, () => reply.raw.destroy()),
        );
      }
      return route.handle(context);
    },
  });
}

export interface RestServer {
  serveHttp1(socket: Socket): void;
  readonly serveStream: StreamHandler;
  /** Closes idle HTTP/1 connections, and the others after their current request. */
  close(): Promise<void>;
}

export async function createRestServer(
  routes: readonly Route[],
  access: Access,
  timeouts: ConnectionTimeouts,
  { log, telemetry }: { log: Log; telemetry: Pick<RouterTelemetry, 'refused'> },
): Promise<RestServer> {
  const app = fastify({
    bodyLimit: LIMITS.requestBytes,
    requestTimeout: timeouts.uploadMs,
    keepAliveTimeout: timeouts.idleMs,
    http: { headersTimeout: timeouts.firstRequestMs },
    // A request that has arrived is served, even while the router stops.
    return503OnClosing: false,
    routerOptions: { maxParamLength: 300 },
    frameworkErrors: (error, _, reply) => sendError(reply, UsherError.from(error, Code.InvalidArgument)),
  });

  app.decorateRequest('caller');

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
  app.setErrorHandler((caught: FastifyError, { routeOptions, socket, body, caller }, reply) => {
    const error = toUsherError(caught, routeOptions.bodyLimit);
    telemetry.refused(error, routeOptions.url, socket.remoteAddress, () =>
      refusedRequest(routeOptions.url, body, caller),
    );
    sendError(reply, error);
  });

  for (const route of routes) addRoute(app, route, access, log);
  await app.ready();
  // This server never listens, but Node enforces its timeouts only after the `listening` event.
  app.server.emit('listening');
  return {
    // Each request listens for its connection's end, and a caller may send many before it reads an answer.
    serveHttp1: (socket) => void app.server.emit('connection', socket.setMaxListeners(0)),
    serveStream: restOverHttp2(app.routing),
    async close() {
      await app.close();
      app.server.close();
    },
  };
}
