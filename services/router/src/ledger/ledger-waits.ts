import { LIMITS } from '@usher/model';
import type { TransactionFailure, TransactionResult } from '@usher/store';
import { TurnoverSet } from '@usher/util';
import type { Call } from '../call.ts';
import type { Clock } from '../clock.ts';
import type { KeyStore } from './key-store.ts';

/** The other half of a router's room is left to requests that need no ledger. */
const MAX_WAITS = LIMITS.requestsInFlight / 2;
/** A ledger that answers nothing for three of its round trips, and at least for this long, counts as away. */
const SILENCE_MS = 200;
/** The time that a request keeps to be served without the ledger, or else to be told of it. It is never over half. */
const RESERVE_MS = { toServe: 1500, toFail: 100 };
/** A router that may not do without the ledger sends its callers away after this long, if others may have it. */
const CUT_OFF_MS = 3000;

export type Patience = Pick<Call, 'started' | 'deadline' | 'isOver'>;

export interface LedgerWaitsOptions {
  readonly keys: KeyStore;
  readonly clock: Clock;
  readonly serveWithoutLedgerAfterMs: number;
  /** Whether another router may have the ledger while this one has not. */
  readonly isLedgerElsewhere: () => boolean;
}

interface Wait {
  readonly caller: Patience;
  /** In the clock's active time. */
  readonly since: number;
  readonly transact: () => Promise<TransactionResult<unknown>>;
  readonly resolve: (result: TransactionResult<unknown>) => void;
  readonly reject: (error: unknown) => void;
  /** Why the last try failed. */
  failure: TransactionFailure | undefined;
  isTrying: boolean;
}

/** Decides for how long requests wait for a ledger that fails or hangs, and tries their transactions again meanwhile. */
export class LedgerWaits {
  readonly #options: LedgerWaitsOptions;
  readonly #waits = new TurnoverSet<Wait>();

  constructor(options: LedgerWaitsOptions) {
    this.#options = options;
    options.clock.onTick(() => {
      for (const wait of this.#waits) this.#review(wait);
    });
  }

  /** Whether a request that has waited in vain is then served without the ledger. */
  get mayBypass(): boolean {
    return Number.isFinite(this.#options.serveWithoutLedgerAfterMs);
  }

  /** Runs a transaction until it is done, or the caller can wait no longer. It must be safe to run more than once. */
  insist<T>(caller: Patience, transact: () => Promise<TransactionResult<T>>): Promise<TransactionResult<T>> {
    return new Promise<TransactionResult<unknown>>((resolve, reject) => {
      const since = this.#options.clock.activeMs;
      const wait = { caller, since, transact, resolve, reject, failure: undefined, isTrying: false };
      this.#waits.add(wait);
      this.#try(wait);
    }) as Promise<TransactionResult<T>>;
  }

  /** Waits, for as long as `insist` would, until the ledger has no known problem. */
  untilBack(caller: Patience): Promise<TransactionResult<null>> {
    return this.insist(caller, async () => {
      const { problem } = this.#options.keys;
      return problem ? { status: 'unreachable', reason: problem } : { status: 'done', result: null };
    });
  }

  #try(wait: Wait): void {
    wait.isTrying = true;
    wait.transact().then(
      (result) => {
        wait.isTrying = false;
        if (result.status === 'done') return this.#end(wait, result);
        wait.failure = result;
        if (this.#waits.size > MAX_WAITS || this.#hasWaitedEnough(wait)) this.#end(wait, result);
      },
      (caught) => this.#waits.delete(wait) && wait.reject(caught),
    );
  }

  #end(wait: Wait, result: TransactionResult<unknown>): void {
    this.#waits.delete(wait);
    wait.resolve(result);
  }

  #review(wait: Wait): void {
    const { problem } = this.#options.keys;
    if (wait.isTrying) {
      // A try ends by itself within seconds, so it is left behind only for a caller who can be served without it.
      const isWorthLeaving = this.mayBypass && this.#isSilentSince(wait.since) && !wait.caller.isOver();
      if (isWorthLeaving && this.#hasWaitedEnough(wait))
        this.#end(wait, { status: 'unknown', reason: problem ?? 'Redis has not answered yet' });
    } else if (wait.failure && this.#hasWaitedEnough(wait)) {
      this.#end(wait, { status: wait.failure.status, reason: problem ?? wait.failure.reason });
    } else if (!problem) {
      this.#try(wait);
    }
  }

  #isSilentSince(since: number): boolean {
    const { keys, clock } = this.#options;
    return clock.activeMs - Math.max(since, keys.answeredAt) > Math.max(SILENCE_MS, 3 * keys.roundTripMs);
  }

  #hasWaitedEnough({ caller, since }: Wait): boolean {
    const { keys, clock, serveWithoutLedgerAfterMs, isLedgerElsewhere } = this.#options;
    const wantedMs = this.mayBypass ? RESERVE_MS.toServe : RESERVE_MS.toFail;
    const reserveMs = Math.min(wantedMs, (caller.deadline - caller.started) / 2);
    if (caller.isOver() || caller.deadline - performance.now() <= reserveMs) return true;
    if (this.mayBypass) return Math.max(keys.awayMs, clock.activeMs - since) >= serveWithoutLedgerAfterMs;
    return keys.awayMs > CUT_OFF_MS && isLedgerElsewhere();
  }
}
