import { randomUUID } from 'node:crypto';
import { Code, UsherError } from '@usher/model';
import { sleep } from '@usher/runtime';
import type { Ending, Transaction } from '@usher/store';
import type { Call } from '../call.ts';
import type { Errand } from '../routing/destination.ts';
import type { Journal } from '../routing/journal.ts';
import type { Served } from '../routing/route.ts';
import { type Debt, debtFor } from './debts.ts';
import { type KeyRecord, readKeyRecord, recordKey, writeKeyRecord } from './key-record.ts';

export const LEASE_MS = 2000;
const RENEW_AFTER_MS = 700;
const RETRY_MS = 250;

/** The key is not this request's to write: someone else holds it, has finished with it, or has released it. */
export class KeyTaken extends Error {}

export class LedgerDown extends UsherError {
  constructor(reason: string) {
    super(Code.Unavailable, `the ledger of request keys is unavailable: ${reason}`, { retryAfterMs: 1000 });
  }
}

export interface LeaseTerms {
  readonly call: Call;
  readonly digest: string;
  readonly fingerprint: string;
  readonly keyTtlMs: number;
  readonly transact: <T>(transaction: Transaction<T>) => Promise<Ending<T>>;
}

/** One request's hold on its key. Every write is conditional on the lease, and the first one claims the key. */
export class Lease implements Journal {
  readonly digest: string;
  inherited: Errand | undefined;
  /** Whether a write has succeeded. */
  claimed = false;
  readonly #terms: LeaseTerms;
  readonly #key: string;
  readonly #token = randomUUID().slice(-12);
  /** What the record held after our last write. */
  #text: string | undefined;
  #attempt: Errand | undefined;
  /** The recorded attempt may have a server, so the key must not be freed. */
  #owing = false;
  /** The undo of an attempt that is off the key. Every write carries it, until one is known to have succeeded. */
  #debt: Debt | undefined;
  #lost = false;
  #writtenAt = 0;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(terms: LeaseTerms) {
    this.digest = terms.digest;
    this.#terms = terms;
    this.#key = recordKey(terms.call.submission.request.namespace, terms.digest);
  }

  /** Claims the key if it is free or its lease is over. Otherwise gives what it holds. */
  async takeOver(isOver: (text: string, until: number) => boolean): Promise<KeyRecord | undefined> {
    const ending = await this.#terms.transact<{ found?: KeyRecord; attempt?: Errand; text?: string }>({
      record: { key: this.#key },
      decide: (_, text = undefined) => {
        const found = readKeyRecord(text);
        const ours = found?.state === 'pending' && found.request === this.#terms.fingerprint;
        if (found && !(ours && isOver(text as string, found.until))) return { result: { found } };
        const attempt = ours ? found.attempt : undefined;
        const record = this.#stored(this.#pending(attempt));
        return { result: { attempt, text: record.value }, record };
      },
    });
    const { found, attempt, text } = resultOf(ending);
    if (found) return found;
    this.#wrote(text);
    this.inherited = this.#attempt = attempt;
    this.#owing = attempt !== undefined;
    return undefined;
  }

  record(errand: Errand): Promise<void> {
    this.#attempt = errand;
    return this.#writePending();
  }

  /** One write takes the attempt off the key and queues its undo. Until it succeeds, a takeover may still deliver it. */
  abandon({ id }: Errand, detail: string | undefined): Promise<void> {
    this.#debt = debtFor(this.#terms.call.submission.request.namespace, id, detail);
    this.#attempt = undefined;
    this.#owing = false;
    return this.#writePending();
  }

  async hold(): Promise<void> {
    if (this.#lost) throw new KeyTaken();
    this.#attempt = undefined;
    if (!this.claimed) await this.#writePending();
  }

  /** If this throws, the server must be neither delivered nor undone: a retry decides what becomes of it. */
  serve(served: Served): Promise<void> {
    this.#owing = true;
    return this.#write(() => ({ state: 'served', request: this.#terms.fingerprint, ...served }));
  }

  /** Should this fail, the lease runs out, which comes to the same. Only an undo is worth trying again for. */
  async free(): Promise<void> {
    if (!this.claimed || this.#owing || this.#lost) return;
    await this.#erase();
    void this.#keepTrying();
  }

  renewIfDue(): void {
    if (!this.claimed || this.#lost || performance.now() - this.#writtenAt < RENEW_AFTER_MS) return;
    this.#writtenAt = performance.now();
    this.#writePending().catch(() => this.#lost && this.#terms.call.wake?.());
  }

  #pending(attempt: Errand | undefined): KeyRecord {
    return {
      state: 'pending',
      request: this.#terms.fingerprint,
      lease: this.#token,
      until: Date.now() + LEASE_MS,
      attempt,
    };
  }

  #stored(record: KeyRecord | undefined): { value?: string; ttlMs: number } {
    const ttlMs = Math.max(this.#terms.keyTtlMs, record?.state === 'pending' ? 2 * LEASE_MS : 0);
    return { value: record && writeKeyRecord(record), ttlMs };
  }

  #wrote(text: string | undefined): void {
    this.claimed = true;
    this.#text = text;
    this.#writtenAt = performance.now();
  }

  #holds(text: string | undefined): boolean {
    if (!this.claimed) return text === undefined;
    const record = readKeyRecord(text);
    return record?.state === 'pending' && record.lease === this.#token;
  }

  #writePending(): Promise<void> {
    return this.#write(() => this.#pending(this.#attempt));
  }

  #erase(): Promise<void> {
    return this.#write(() => undefined).catch(() => {});
  }

  /** Writes go one at a time, each made from the state that the one before it left. */
  #write(next: () => KeyRecord | undefined): Promise<void> {
    const write = async () => {
      const [record, put] = [this.#stored(next()), this.#debt];
      const ending = await this.#terms.transact({
        record: { key: this.#key, assume: this.#text ?? null },
        decide: (_, text) => (this.#holds(text) ? { result: true, record, put } : { result: false }),
      });
      this.#lost ||= !resultOf(ending);
      if (this.#lost) throw new KeyTaken();
      this.#wrote(record.value);
      if (put) this.#debt = undefined;
    };
    const written = this.#writing.then(write, write);
    this.#writing = written;
    return written;
  }

  async #keepTrying(): Promise<void> {
    const end = performance.now() + this.#terms.keyTtlMs;
    while (this.#debt && !this.#lost && performance.now() < end) {
      await sleep(RETRY_MS);
      await this.#erase();
    }
  }
}

export function resultOf<T>(ending: Ending<T>): T {
  if (ending.status === 'done') return ending.result;
  throw new LedgerDown(ending.reason);
}
