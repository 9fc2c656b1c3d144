import { once } from 'node:events';
import { createSecureServer, createServer } from 'node:http2';
import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { status } from '@grpc/grpc-js';
import { allocation } from '@usher/protocol';
import { beforeAll } from 'vitest';
import { createAuthority, selfSignedClient } from '../support/certificates.ts';
import { cleanUp } from '../support/clean-up.ts';
import { recordAttempts, startInProcess } from '../support/in-process.ts';
import { gameServers, policy } from '../support/objects.ts';
import { freePort, tempDir } from '../support/places.ts';

export const FULL = 'there is no available GameServer to allocate';

/** Certificates as Agones' Helm chart makes them: no subjects, and a server that is known only by its address. */
export const chart = {};
beforeAll(() => {
  chart.authority = createAuthority('allocation-ca');
  chart.server = chart.authority.server('', ['IP:127.0.0.1']);
  chart.client = selfSignedClient();
});

/** The files of a secret in `--secrets-dir`. */
export function secret(name, { cert, key } = chart.client, ca = chart.authority.cert) {
  return { [`${name}/tls.crt`]: cert, [`${name}/tls.key`]: key, ...(ca && { [`${name}/ca.crt`]: ca }) };
}

function respond(stream, message, code = status.OK, text = '') {
  if (stream.closed) return;
  stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
  stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': code, 'grpc-message': encodeURI(text) }));
  const head = Buffer.alloc(5);
  head.writeUInt32BE(message?.length ?? 0, 1);
  stream.end(message && Buffer.concat([head, message]));
}

function callOf(stream, bytes, name) {
  const request = fromBinary(allocation.AllocationRequestSchema, bytes);
  const schema = allocation.AllocationResponseSchema;
  const reply = (fields) => respond(stream, toBinary(schema, create(schema, fields)));
  return {
    request,
    bytes,
    reply,
    serve(labels = {}) {
      const { labels: set, annotations } = request.metadata;
      const metadata = { labels: { ...labels, ...set }, annotations };
      reply({ gameServerName: name, address: '192.0.2.7', ports: [{ port: 7007 }], source: 'local', metadata });
    },
    fail: (code, text) => respond(stream, undefined, code, text),
    reset: (code) => stream.close(code),
    cut: () => stream.session.destroy(),
  };
}

/**
 * Speaks Agones' gRPC API over bare HTTP/2, so that a test can also break the transport. It hands each call to
 * `handle`, which at first serves `agones-0` and onwards. With `tls: false` it is plain text.
 */
export async function startAllocator({ tls = chart.server, trusts = chart.client, start = true } = {}) {
  const port = await freePort();
  const sockets = new Set();
  const server = tls
    ? createSecureServer({ cert: tls.cert, key: tls.key, ca: trusts.cert, requestCert: true })
    : createServer();
  const allocator = {
    address: `127.0.0.1:${port}`,
    calls: [],
    connections: 0,
    handle: (call) => call.serve(),
    /** Like an older Agones, it has no health service. */
    handleCheck: (stream) => respond(stream, undefined, status.UNIMPLEMENTED),
    /** Gives the next call, which then waits for the test. */
    next() {
      const { handle } = allocator;
      return new Promise((resolve) => {
        allocator.handle = (call) => {
          allocator.handle = handle;
          resolve(call);
        };
      });
    },
    start: () => once(server.listen(port, '127.0.0.1'), 'listening'),
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  server.on('connection', (socket) => {
    allocator.connections++;
    sockets.add(socket);
  });
  server.on('stream', async (stream, headers) => {
    stream.on('error', () => {});
    if (headers[':path'] !== '/allocation.AllocationService/Allocate') return allocator.handleCheck(stream.resume());
    const chunks = [];
    await new Promise((resolve) => stream.on('data', (chunk) => chunks.push(chunk)).on('end', resolve));
    const call = callOf(stream, Buffer.concat(chunks).subarray(5), `agones-${allocator.calls.length}`);
    allocator.calls.push({ ...call, at: performance.now(), from: stream.session.socket.getPeerCertificate?.() });
    allocator.handle(call);
  });
  cleanUp(allocator.stop);
  if (start) await allocator.start();
  return allocator;
}

export function forwardingPolicy(allocators, to = {}) {
  const allocationEndpoints = allocators.map(({ address }) => address);
  return policy('a', { to: { allocationEndpoints, secretName: 'a', ...to } });
}

/** A router whose first choice, `a`, is the allocators, and whose second, `b`, is a worker with `spare` servers. */
export async function startRouterFor(allocators, { to = {}, files = secret('a'), spare = 50, ...options } = {}) {
  const secretsDir = tempDir(files);
  const b = spare > 0 ? [policy('b', { priority: 2 }), ...gameServers('b', spare, { cluster: 'b' })] : [];
  const front = await startInProcess([forwardingPolicy(allocators, to), ...b], { secretsDir, ...options });
  return { ...front, secretsDir, attempts: recordAttempts(front.router) };
}
