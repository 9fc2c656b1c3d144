import {
  constants,
  createServer,
  type Http2Server,
  type IncomingHttpHeaders,
  type ServerHttp2Session,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Socket } from 'node:net';
import type { ConnectionTimeouts } from './connection-timeouts.ts';

/** How long a peer has to close its side of a connection after the router has closed its own. */
const LINGER_MS = 2000;
/** HTTP/2's default of 64 KiB would limit a distant client's upload to that much for each round trip. */
const UPLOAD_WINDOW_BYTES = 1024 * 1024;

/** Serves one HTTP/2 request. */
export type StreamHandler = (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => void;

export interface StreamHandlers {
  readonly rest?: StreamHandler;
  readonly grpc?: StreamHandler;
}

const isGrpc = (headers: IncomingHttpHeaders) => headers['content-type']?.startsWith('application/grpc');

/** Ends a stream, and then its connection, if the client has not sent its whole request in time. */
function limitRequestTime(stream: ServerHttp2Stream, timeoutMs: number): void {
  const timer = setTimeout(() => {
    // A call that streams both ways, as reflection does, stays open while the router is answering it.
    if (stream.state.remoteClose || (stream.headersSent && !stream.writableEnded)) return;
    const { session } = stream;
    stream.close(constants.NGHTTP2_CANCEL);
    stream.destroy();
    session?.close();
  }, timeoutMs).unref();
  stream.once('close', () => clearTimeout(timer));
}

/** A stream's error means that its caller has gone. Without a listener, it would end the process. */
export const ignore = () => {};

/**
 * Node's table of streams keeps a closed one until the next full collection (see `TurnoverMap`). Without its listeners,
 * the stream does not keep its whole request too.
 */
function dropListeners(this: ServerHttp2Stream): void {
  this.removeAllListeners().on('error', ignore);
}

/**
 * The HTTP/2 connections of one port. Each request goes to the API that its content type names, so a proxy can send
 * both APIs over one connection. A connection is always closed with GOAWAY, which lets its open requests finish.
 */
export class Http2Connections {
  readonly #server: Http2Server;
  readonly #timeouts: ConnectionTimeouts;
  readonly #sessions = new Set<ServerHttp2Session>();
  /** The streams that opened in this turn of the event loop. */
  readonly #opened: { stream: ServerHttp2Stream; timeoutMs: number }[] = [];

  constructor({ rest, grpc }: StreamHandlers, timeouts: ConnectionTimeouts) {
    this.#timeouts = timeouts;
    // grpc-js lifts the same two limits on the servers that it creates.
    this.#server = createServer({
      maxSessionMemory: Number.MAX_SAFE_INTEGER,
      maxSendHeaderBlockLength: Number.MAX_SAFE_INTEGER,
      settings: rest ? { initialWindowSize: UPLOAD_WINDOW_BYTES } : {},
    });
    this.#server.on('session', (session) => {
      if (rest) session.setLocalWindowSize(UPLOAD_WINDOW_BYTES);
      this.#track(session);
    });
    this.#server.on('stream', (stream, headers) => {
      const handler = grpc && (!rest || isGrpc(headers)) ? grpc : rest;
      const timeoutMs = handler === grpc ? timeouts.firstRequestMs : timeouts.uploadMs;
      if (this.#opened.push({ stream, timeoutMs }) === 1) setImmediate(() => this.#limitUnfinished());
      handler?.(stream, headers);
      stream.on('close', dropListeners);
    });
  }

  take(socket: Socket): void {
    // After a graceful close, Node waits without a bound for the peer to close too.
    socket.once('finish', () => setTimeout(() => socket.destroy(), LINGER_MS).unref());
    this.#server.emit('connection', socket);
  }

  /** Asks every client to leave once it has its answers. */
  close(): void {
    for (const session of this.#sessions) session.close();
  }

  #track(session: ServerHttp2Session): void {
    const close = () => session.close();
    const unused = setTimeout(close, this.#timeouts.firstRequestMs).unref();
    this.#sessions.add(session);
    session.setTimeout(this.#timeouts.idleMs, close);
    session.once('stream', () => clearTimeout(unused));
    session.once('close', () => {
      clearTimeout(unused);
      this.#sessions.delete(session);
    });
  }

  /** Most requests arrive whole with their headers, so only the others pay for a timer. */
  #limitUnfinished(): void {
    for (const { stream, timeoutMs } of this.#opened.splice(0)) {
      if (!stream.readableEnded && !stream.destroyed) limitRequestTime(stream, timeoutMs);
    }
  }
}
