import { isUtf8 } from 'node:buffer';
import { type DescMessage, type MessageShape, toJson } from '@bufbuild/protobuf';
import type { Route, RouteContext } from '@usher/api';
import { defineRoute, readTimeout, TIMEOUT_HEADER } from '@usher/api';
import { FieldError, formatPath, LIMITS, PRIORITY_HEADER } from '@usher/model';
import { allocation, decodeReply, parseJsonBody, placement, readJson } from '@usher/protocol';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { GLANCE_AT, type Glancer } from './glance.ts';
import { type AllocationHandlers, encodeRequest, type Headers, type RequestMetadata } from './handlers.ts';

const HEADERS = {
  'idempotency-key': 'Repeats of a key get the same server',
  [PRIORITY_HEADER]: `From 0, the default, to ${LIMITS.priority}. A higher priority is served first and refused last`,
  ...TIMEOUT_HEADER,
};

export interface RequestPolicy {
  /** Refuse a request with a field that the API does not have. */
  readonly strictRequests?: boolean;
  readonly onIgnoredFields?: (count: number) => void;
}

/** Node reads a header as Latin-1, which fetch sends, while curl sends UTF-8. A lossy reading would merge two keys. */
function readKey(header: string): string {
  const bytes = Buffer.from(header, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : header;
}

const isHttp1 = ({ raw }: FastifyRequest) => raw.httpVersionMajor === 1;

function onHangUp(request: FastifyRequest, { raw: response }: FastifyReply, listener: () => void): void {
  const { socket } = request;
  if (!socket.writable) return void listener();
  const check = () => {
    socket.off('end', check);
    if (!response.writableEnded) listener();
  };
  response.once('close', check);
  // Node sends no reply once the caller has ended an HTTP/1 connection, but takes some more turns to close it.
  if (isHttp1(request)) socket.once('end', check);
}

function requestMetadataOf(
  { caller, request, reply }: RouteContext,
  timeoutMs: number | undefined,
  warnings: readonly string[],
): RequestMetadata {
  const key = request.headers['idempotency-key'];
  return {
    caller,
    key: key && readKey(String(key)),
    priority: request.headers[PRIORITY_HEADER]?.toString(),
    timeoutMs,
    traceparent: request.headers.traceparent?.toString(),
    warnings,
    onHangUp: (listener) => onHangUp(request, reply, listener),
  };
}

function answer<S extends DescMessage>(
  reply: FastifyReply,
  schema: S,
  message: MessageShape<S>,
  headers: Headers = {},
) {
  for (const [name, value] of Object.entries(headers)) if (value) reply.header(name, value);
  return toJson(schema, message, { alwaysEmitImplicit: true });
}

/** The REST form of the gRPC services. */
export function allocationRoutes(
  handlers: AllocationHandlers,
  { strictRequests, onIgnoredFields }: RequestPolicy,
): Route[] {
  function read<S extends DescMessage>(schema: S, context: RouteContext, timeoutMs?: number, strict = strictRequests) {
    const { message, ignored } = readJson(schema, parseJsonBody(context.body));
    if (ignored[0] && strict) throw new FieldError(ignored[0], 'is not a field of this request');
    if (ignored[0]) onIgnoredFields?.(ignored.length);
    const warnings = ignored.map((path) => `ignored unknown field ${formatPath(path)}`);
    return { message, requestMetadata: requestMetadataOf(context, timeoutMs, warnings) };
  }

  const admitted =
    (glanceAt: Glancer, handle: (context: RouteContext, timeoutMs: number | undefined) => Promise<unknown>) =>
    (context: RouteContext) => {
      const { body, request } = context;
      const glance = glanceAt(body, request.headers[PRIORITY_HEADER], readTimeout(request));
      return handlers.admit({ ...glance, isHttp1: isHttp1(request) }, (leftMs) => handle(context, leftMs));
    };

  return [
    {
      method: 'POST',
      path: '/gameserverallocation',
      role: 'allocate',
      summary: 'Allocate a game server, as with the Agones allocator',
      headers: HEADERS,
      body: allocation.AllocationRequestSchema,
      answer: allocation.AllocationResponseSchema,
      handle: admitted(GLANCE_AT.rest.allocate, async (context, timeoutMs) => {
        const { message, requestMetadata } = read(allocation.AllocationRequestSchema, context, timeoutMs);
        const { served, headers } = await handlers.allocate(encodeRequest(message), requestMetadata);
        return answer(
          context.reply,
          allocation.AllocationResponseSchema,
          decodeReply(served.reply, served.source),
          headers,
        );
      }),
    },
    {
      method: 'POST',
      path: '/v1/place',
      role: 'allocate',
      summary: 'Allocate in the region that suits the players, waiting for capacity if asked',
      headers: HEADERS,
      body: placement.PlaceRequestSchema,
      answer: placement.PlaceResponseSchema,
      handle: admitted(GLANCE_AT.rest.place, async (context, timeoutMs) => {
        const { message, requestMetadata } = read(placement.PlaceRequestSchema, context, timeoutMs);
        const { response, headers } = await handlers.place(message, requestMetadata);
        return answer(context.reply, placement.PlaceResponseSchema, response, headers);
      }),
    },
    {
      method: 'POST',
      path: '/v1/release',
      role: 'allocate',
      summary: 'Give an allocation back',
      body: placement.ReleaseRequestSchema,
      answer: placement.ReleaseResponseSchema,
      async handle(context) {
        // A misspelt namespace would release the same key in another.
        const { message } = read(placement.ReleaseRequestSchema, context, undefined, true);
        return answer(context.reply, placement.ReleaseResponseSchema, await handlers.release(message, context.caller));
      },
    },
    defineRoute({
      method: 'GET',
      path: '/v1/regions',
      role: 'allocate',
      summary: 'Each region, where players can ping it, and whether it is taking matches',
      query: z.strictObject({ namespace: z.string().optional().describe('Whose policies to read. Default: default') }),
      answer: placement.ListRegionsResponseSchema,
      handle: async ({ caller, query, reply }) =>
        answer(reply, placement.ListRegionsResponseSchema, await handlers.listRegions(query, caller)),
    }),
  ];
}
