import { randomUUID } from 'node:crypto';
import { TurnoverSet } from '@usher/util';
import type { Clock } from '../clock.ts';
import type { KeyStore } from './key-store.ts';
import { LEASE_MS, type Lease, RENEW_AFTER_MS } from './lease.ts';

const RENEW_CHECK_MS = 100;
/** The keys of parked leases are read in turn, this many at a time, to learn of releases. */
const CHECK_BATCH = 1000;
const CHECK_MS = 400;
const ALIVE = 'alive';

const newId = () => randomUUID().slice(-12);

export const sessionKey = (id: string): string => `session:${id}`;

/**
 * Keeps one router's leases alive. A lease whose request is being routed renews its own record. Thousands of requests
 * can wait for minutes, so their parked leases share the session's one record, which expires if the router dies.
 */
export class LeaseKeeper {
  id = newId();
  readonly #keys: KeyStore;
  readonly #leases = new TurnoverSet<Lease>();
  #renewing = false;
  #checking = false;

  constructor(keys: KeyStore, clock: Clock) {
    this.#keys = keys;
    clock.onTick(() => {
      for (const lease of this.#leases) lease.renewIfDue();
    }, RENEW_CHECK_MS);
    clock.onTick(() => void this.#renew(), RENEW_AFTER_MS);
    clock.onTick(() => void this.#checkParked(), CHECK_MS);
  }

  add(lease: Lease): void {
    this.#leases.add(lease);
  }

  delete(lease: Lease): void {
    this.#leases.delete(lease);
  }

  /** Lets every record that names this session expire. The requests that still wait park again under the new id. */
  restart(): void {
    this.id = newId();
  }

  *#parked() {
    for (const lease of this.#leases) if (lease.state.name === 'parked') yield { lease, state: lease.state };
  }

  async #renew(): Promise<void> {
    if (this.#renewing || this.#parked().next().done) return;
    this.#renewing = true;
    await this.#keys.transact({
      record: { key: sessionKey(this.id), assume: ALIVE },
      decide: () => ({ result: null, record: { value: ALIVE, ttlMs: LEASE_MS } }),
    });
    this.#renewing = false;
  }

  async #checkParked(): Promise<void> {
    if (this.#checking) return;
    const batch = [];
    for (const parked of this.#parked()) if (batch.push(parked) === CHECK_BATCH) break;
    if (batch.length === 0) return;
    // Adding a lease again moves it to the back, so the next batch begins with those that were left out.
    for (const { lease } of batch) if (this.#leases.delete(lease)) this.#leases.add(lease);
    this.#checking = true;
    const found = await this.#keys.peek(batch.map(({ lease }) => lease.key));
    this.#checking = false;
    if (found) for (const [index, { lease, state }] of batch.entries()) lease.check(state, found[index]);
  }
}
