import { readFileSync } from 'node:fs';
import { Code, messageOf, UsherError } from '@usher/model';
import { type Log, sleep, throttledWarn, type Warn } from '@usher/runtime';
import {
  type ConnectionOptions,
  connect,
  credsAuthenticator,
  Events,
  type NatsConnection,
  type Subscription,
} from 'nats';
import type { Packet, Transport } from './transport.ts';

export interface NatsOptions {
  /** One or more, with commas between: `nats://[user:password@]host:port`, or `tls://` to insist on TLS. */
  readonly url: string;
  readonly credsFile?: string;
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
}

const RETRY_MS = 200;
const FLUSH_MS = 1000;

function connectionOptions({ url, credsFile, caFile, certFile, keyFile }: NatsOptions): ConnectionOptions {
  const urls = url.split(',').map((each) => {
    const parsed = URL.parse(each.includes('://') ? each.trim() : `nats://${each.trim()}`);
    if (parsed?.hostname && ['nats:', 'tls:'].includes(parsed.protocol)) return parsed;
    // The text may hold a password, so it is not repeated.
    throw new UsherError(
      Code.InvalidArgument,
      'a NATS URL looks like nats://host:4222 or tls://user:password@host:4222',
    );
  });
  const login = urls.find(({ username }) => username);
  const [user, pass] = [login?.username, login?.password].map((part) => part && decodeURIComponent(part));
  const secure = caFile || certFile || urls.some(({ protocol }) => protocol === 'tls:');
  return {
    servers: urls.map(({ host }) => host),
    ...(pass ? { user, pass } : { token: user }),
    ...(credsFile && { authenticator: credsAuthenticator(readFileSync(credsFile)) }),
    ...(secure && { tls: { caFile, certFile, keyFile } }),
    name: 'usher',
    timeout: 2000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: RETRY_MS,
    reconnectJitter: 50,
    reconnectJitterTLS: 50,
    ignoreAuthErrorAbort: true,
    pingInterval: 1000,
    maxPingOut: 2,
    noAsyncTraces: true,
  };
}

interface Listener {
  readonly subject: string;
  readonly queue?: string;
  readonly receive: (packet: Packet) => void;
  subscription?: Subscription;
}

/** The one file that knows NATS. It connects in the background, and again whenever the client gives up. */
export class NatsTransport implements Transport {
  problem: string | undefined = 'not connected to NATS yet';
  readonly #log: Log;
  readonly #warn: Warn;
  readonly #listeners = new Set<Listener>();
  #statusListener = () => {};
  #connection: NatsConnection | undefined;
  #outbox: Packet[] = [];
  #closed = false;

  constructor(options: NatsOptions, log: Log) {
    this.#log = log;
    this.#warn = throttledWarn(log);
    void this.#stayConnected(connectionOptions(options));
  }

  get maxBytes(): number {
    return this.#connection?.info?.max_payload ?? 1024 * 1024;
  }

  /** The client writes to its socket after every publish. Holding packets until the turn ends makes that one write. */
  send(packet: Packet): void {
    if (this.#outbox.push(packet) === 1) setImmediate(() => this.#flush());
  }

  listen(subject: string, receive: (packet: Packet) => void, queue?: string): () => Promise<void> {
    const listener: Listener = { subject, receive, queue };
    this.#listeners.add(listener);
    if (this.#connection) this.#subscribe(this.#connection, listener);
    return async () => {
      this.#listeners.delete(listener);
      await Promise.race([listener.subscription?.drain().catch(() => {}), sleep(FLUSH_MS)]);
    };
  }

  onStatus(listener: () => void): void {
    this.#statusListener = listener;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#flush();
    if (!this.problem) await Promise.race([this.#connection?.flush().catch(() => {}), sleep(FLUSH_MS)]);
    this.problem = 'the bus was closed';
    await this.#connection?.close();
  }

  #flush(): void {
    const packets = this.#outbox;
    this.#outbox = [];
    for (const { subject, payload, replyTo } of this.problem ? [] : packets) {
      try {
        this.#connection?.publish(subject, payload, { reply: replyTo });
      } catch (caught) {
        this.#warn('publish', { subject, error: messageOf(caught) }, 'could not send to NATS');
      }
    }
  }

  #subscribe(connection: NatsConnection, listener: Listener): void {
    if (connection.isClosed()) return;
    listener.subscription = connection.subscribe(listener.subject, {
      queue: listener.queue,
      callback: (error, message) => {
        // The client drops a subscription that the server refuses. Starting over keeps us from being live but deaf.
        if (error) {
          this.#setProblem(`NATS refused a subscription: ${error.message}`);
          return void connection.close();
        }
        const { subject, data, reply } = message;
        const payload = Buffer.from(data.buffer, data.byteOffset, data.length);
        const noResponders = data.length === 0 && message.headers?.code === 503;
        listener.receive({ subject, payload, replyTo: reply, noResponders });
      },
    });
  }

  async #stayConnected(options: ConnectionOptions): Promise<void> {
    while (!this.#closed) {
      try {
        const connection = await connect(options);
        if (this.#closed) return await connection.close();
        this.#connection = connection;
        for (const listener of this.#listeners) this.#subscribe(connection, listener);
        void this.#follow(connection);
        void this.#confirm(connection);
        const error = await connection.closed();
        this.#setProblem(this.problem ?? `the connection to NATS closed: ${error?.message ?? 'no reason given'}`);
      } catch (caught) {
        this.#setProblem(`cannot connect to NATS: ${messageOf(caught)}`);
      }
      if (!this.#closed) await sleep(RETRY_MS);
    }
  }

  /** A round trip shows that the server has taken our subscriptions. */
  async #confirm(connection: NatsConnection): Promise<void> {
    const works = await connection.flush().then(
      () => !connection.isClosed(),
      () => false,
    );
    if (works) this.#setProblem(undefined);
  }

  async #follow(connection: NatsConnection): Promise<void> {
    for await (const { type, data, permissionContext } of connection.status()) {
      if (type === Events.Disconnect) this.#setProblem('the connection to NATS was lost');
      else if (type === Events.Reconnect) void this.#confirm(connection);
      else if (type === Events.Error)
        this.#warn('error', { error: data, ...permissionContext }, 'NATS reported an error');
    }
  }

  #setProblem(problem: string | undefined): void {
    if (this.#closed) return;
    const changed = !problem !== !this.problem;
    this.problem = problem;
    if (problem) this.#warn(problem, {}, problem);
    else if (changed) this.#log.info({ server: this.#connection?.getServer() }, 'connected to NATS');
    if (changed) this.#statusListener();
  }
}
