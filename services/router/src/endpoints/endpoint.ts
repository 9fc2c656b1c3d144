import {
  type ChannelCredentials,
  Client,
  type ClientUnaryCall,
  connectivityState,
  type ServiceError,
  status,
} from '@grpc/grpc-js';
import type { Log } from '@usher/runtime';
import { Breaker } from '../routing/breaker.ts';

const CONNECT_MS = 2000;

const CHANNEL_OPTIONS = {
  // Agones cannot undo, so nothing may be sent twice.
  'grpc.enable_retries': 0,
  // Agones closes a connection that pings more than once a minute.
  'grpc.keepalive_time_ms': 65_000,
  'grpc.keepalive_timeout_ms': 10_000,
  'grpc.keepalive_permit_without_calls': 1,
  // A new client must mean a new connection, with no back-off left over from the old one.
  'grpc.use_local_subchannel_pool': 1,
  'grpc.service_config_disable_resolution': 1,
};

const same = (bytes: Buffer) => bytes;

export type Reply = { readonly bytes: Buffer } | { readonly error: ServiceError };

function unary(
  client: Client,
  method: string,
  request: Buffer,
  timeoutMs: number,
  done: (reply: Reply) => void,
): ClientUnaryCall {
  const options = { deadline: Date.now() + timeoutMs };
  return client.makeUnaryRequest(method, same, same, request, options, (error, bytes) =>
    done(error ? { error } : { bytes: bytes as Buffer }),
  );
}

/** One Agones allocator, and the connection that all attempts at it share. */
export class Endpoint {
  readonly address: string;
  readonly breaker: Breaker;
  /** Why the last try to connect failed. */
  down: string | undefined;
  /** The last failure of an attempt, until one works again. */
  fault: string | undefined;
  #credentials: ChannelCredentials | undefined;
  #client: Client | undefined;
  #connecting: Promise<void> | undefined;
  #closed = false;

  constructor(address: string, log: Log) {
    this.address = /:\d+$/.test(address) ? address : `${address}:443`;
    this.breaker = new Breaker((state) => {
      // The connection may be dead without anyone having said so.
      if (state === 'open') this.#drop();
      if (state !== 'half-open')
        log.info({ endpoint: this.address, fault: this.down ?? this.fault }, `breaker ${state}`);
    });
  }

  get connected(): boolean {
    return this.#client?.getChannel().getConnectivityState(false) === connectivityState.READY;
  }

  /** Attempts in flight finish on the old connection. */
  useCredentials(credentials: ChannelCredentials): void {
    this.#credentials = credentials;
    this.#drop();
  }

  /**
   * Connects, and proves it with a health check, which any answer passes. A fault found here, such as a refused
   * certificate, has certainly allocated nothing; found by an attempt, its outcome would be unknown.
   */
  connect(): Promise<void> {
    const credentials = this.#credentials;
    if (this.connected || !credentials) return Promise.resolve();
    this.#connecting ??= new Promise<void>((resolve) => {
      const client = new Client(`dns:${this.address}`, credentials, CHANNEL_OPTIONS);
      unary(client, '/grpc.health.v1.Health/Check', Buffer.alloc(0), CONNECT_MS, (reply) => {
        const error = 'error' in reply ? reply.error : undefined;
        const failed = error?.code === status.UNAVAILABLE || error?.code === status.DEADLINE_EXCEEDED;
        if (!failed && this.down) this.breaker.close();
        this.down = failed
          ? `cannot connect: ${error.details.replace(/\s+/g, ' ').replace(/^No connection established. Last error: |\.? Resolution note:.*/g, '')}`
          : undefined;
        this.#drop();
        if (failed || this.#closed) client.close();
        else this.#client = client;
        if (credentials !== this.#credentials) this.#drop();
        this.#connecting = undefined;
        resolve();
      });
    });
    return this.#connecting;
  }

  /** Call only while connected. */
  allocate(request: Buffer, timeoutMs: number, done: (reply: Reply) => void): ClientUnaryCall {
    return unary(this.#client as Client, '/allocation.AllocationService/Allocate', request, timeoutMs, done);
  }

  close(): void {
    this.#closed = true;
    this.breaker.stop();
    this.#drop();
  }

  #drop(): void {
    this.#client?.close();
    this.#client = undefined;
  }
}
