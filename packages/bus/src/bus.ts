import { randomBytes } from 'node:crypto';
import { Bell } from '@usher/runtime';
import type { Packet, Transport } from './transport.ts';

export type Delivery<T = unknown> =
  | { readonly status: 'answered'; readonly value: T }
  /** `undelivered` is certain. After `unknown`, the request may have been handled, or may be yet. */
  | { readonly status: 'undelivered' | 'unknown'; readonly reason: string };

/** Moving to another NATS server takes moments, so a request waits this long after the connection is lost. */
const RECONNECT_GRACE_MS = 750;
const SWEEP_MS = 20;

export const NO_RESPONDERS = 'no worker is listening';

function decode(payload: Buffer): unknown {
  try {
    return JSON.parse(payload.toString());
  } catch {
    return undefined;
  }
}

/** Request/reply and publish, with JSON messages. A message that is not JSON arrives as `undefined`. */
export class Bus {
  readonly #transport: Transport;
  readonly #inbox: string;
  readonly #pending = new Map<string, { readonly expires: number; readonly resolve: (delivery: Delivery) => void }>();
  readonly #reconnected = new Bell();
  #lostAt = performance.now();
  #requests = 0;
  #sweeper: NodeJS.Timeout | undefined;

  /** Replies arrive on subjects under `inboxPrefix`. */
  constructor(transport: Transport, inboxPrefix: string) {
    this.#transport = transport;
    this.#inbox = `${inboxPrefix}.${randomBytes(9).toString('base64url')}`;
    transport.listen(`${this.#inbox}.*.*`, ({ subject, payload, noResponders }) => {
      if (noResponders) this.#settle(subject, { status: 'undelivered', reason: NO_RESPONDERS });
      else this.#settle(subject, { status: 'answered', value: decode(payload) });
    });
    transport.onStatus(() => {
      if (!transport.problem) return this.#reconnected.ring();
      this.#lostAt = performance.now();
      this.#abandon('the connection to NATS was lost');
    });
  }

  /** Why the bus does not work at present. */
  get problem(): string | undefined {
    return this.#transport.problem;
  }

  /** `answerer` is a token of the reply's subject, by which NATS can keep anyone else from answering. */
  request(subject: string, message: object, timeoutMs: number, answerer = 'any'): Promise<Delivery> {
    const expires = performance.now() + timeoutMs;
    const graceMs = this.problem ? Math.min(timeoutMs, this.#lostAt + RECONNECT_GRACE_MS - performance.now()) : 0;
    if (graceMs <= 0) return this.#send(subject, message, expires, answerer);
    return this.#reconnected.wait(graceMs).then(() => this.#send(subject, message, expires, answerer));
  }

  /** Answers requests. `tooLarge` is sent in place of an answer that no message can hold. */
  serve(
    subject: string,
    handle: (message: unknown) => Promise<object>,
    { queue, tooLarge }: { queue?: string; tooLarge: object },
  ): () => Promise<void> {
    const receive = async ({ payload, replyTo }: Packet) => {
      if (replyTo && !this.publish(replyTo, await handle(decode(payload)))) this.publish(replyTo, tooLarge);
    };
    return this.#transport.listen(subject, receive, queue);
  }

  /** Says whether the message was small enough to send. Nothing says whether it arrived. */
  publish(subject: string, message: object): boolean {
    const payload = Buffer.from(JSON.stringify(message));
    if (payload.length > this.#transport.maxBytes) return false;
    if (!this.problem) this.#transport.send({ subject, payload });
    return true;
  }

  subscribe(pattern: string, receive: (message: unknown, subject: string) => void): () => Promise<void> {
    return this.#transport.listen(pattern, ({ payload, subject }) => receive(decode(payload), subject));
  }

  async close(): Promise<void> {
    await this.#transport.close();
    this.#abandon('the bus was closed');
  }

  #send(subject: string, message: object, expires: number, answerer: string): Promise<Delivery> {
    const payload = Buffer.from(JSON.stringify(message));
    const reason = payload.length > this.#transport.maxBytes ? 'it is too large for a NATS message' : this.problem;
    if (reason) return Promise.resolve({ status: 'undelivered', reason });
    return new Promise((resolve) => {
      const replyTo = `${this.#inbox}.${answerer}.${(this.#requests++).toString(36)}`;
      this.#pending.set(replyTo, { expires, resolve });
      this.#sweeper ??= setTimeout(() => this.#sweep(), SWEEP_MS);
      this.#transport.send({ subject, payload, replyTo });
    });
  }

  #settle(replyTo: string, delivery: Delivery): void {
    this.#pending.get(replyTo)?.resolve(delivery);
    this.#pending.delete(replyTo);
  }

  /** One timer serves all requests, which costs less than one each. */
  #sweep(): void {
    const now = performance.now();
    for (const [replyTo, { expires }] of this.#pending) {
      if (expires <= now) this.#settle(replyTo, { status: 'unknown', reason: 'no answer in time' });
    }
    this.#sweeper = this.#pending.size > 0 ? setTimeout(() => this.#sweep(), SWEEP_MS) : undefined;
  }

  #abandon(reason: string): void {
    for (const replyTo of this.#pending.keys()) this.#settle(replyTo, { status: 'unknown', reason });
  }
}
