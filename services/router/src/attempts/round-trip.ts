import type { Clock } from '../clock.ts';
import type { AttemptContext } from './context.ts';
import { RecentDurations } from './recent-durations.ts';

const FIRST_TRIAL_GAP_MS = 250;
const MAX_TRIAL_GAP_MS = 8000;
/** Even a near cluster is this slow now and then, which must not cost it a server. */
const LEAST_PATIENCE_MS = 40;

/** Round trips vary, so an attempt needs somewhat more time than the last ones took. */
const withMargin = (ms: number) => 1.2 * ms + 5;

/**
 * Estimates how long an attempt at one cluster takes, from recent attempts and from probes, which take no server. An
 * attempt that is given less time than that takes a server that nobody will get.
 */
export class RoundTripEstimator {
  readonly #clock: Pick<Clock, 'activeMs'>;
  readonly #maxTrialGapMs: number;
  readonly #attempts = new RecentDurations();
  #distanceMs = 0;
  #lastProbeMs = Number.POSITIVE_INFINITY;
  /** When an attempt was last measured, or a trial last allowed. */
  #checkedAt = 0;
  #trialGapMs = FIRST_TRIAL_GAP_MS;
  #awaitsTrial = false;

  constructor(clock: Pick<Clock, 'activeMs'>, maxTrialGapMs = MAX_TRIAL_GAP_MS) {
    this.#clock = clock;
    this.#maxTrialGapMs = maxTrialGapMs;
  }

  /** The quicker of the last two probes. No attempt can be much quicker than this. */
  get distanceMs(): number {
    return this.#distanceMs;
  }

  get expectedMs(): number {
    return Math.max(this.distanceMs, this.#attempts.typical);
  }

  /** The time that an attempt should have before it begins. */
  get requiredMs(): number {
    return withMargin(this.expectedMs);
  }

  /**
   * A cluster that only slow attempts rule out would never be measured again, so now and then an attempt that does not
   * fit is let through as a trial. Says whether this one may be, and if so uses up the turn.
   */
  takeTrialTurn(leftMs: number): boolean {
    const now = this.#clock.activeMs;
    if (leftMs < withMargin(this.distanceMs) || now - this.#checkedAt < this.#trialGapMs) return false;
    this.#checkedAt = now;
    this.#awaitsTrial = true;
    return true;
  }

  /** The least time that an attempt is given. A trial has less time than is expected, and gets what the distance needs. */
  neededMs(leftMs: number): number {
    const { requiredMs } = this;
    return requiredMs <= leftMs ? requiredMs : withMargin(this.distanceMs);
  }

  /** Whether an attempt here can be cut short in time to leave `restMs` for another cluster, without haste. */
  canLeave(restMs: number, leftMs: number): boolean {
    return leftMs - restMs >= Math.max(this.neededMs(leftMs), LEAST_PATIENCE_MS);
  }

  /**
   * How long to wait for an attempt. With somewhere else to go, that is half of the time left, and no more than
   * `timeoutMs` or than the next cluster can spare. It is never less than this cluster needs.
   */
  patienceMs({ call, reserveMs, last, fallbackMs }: AttemptContext, timeoutMs: number): number {
    const leftMs = call.remainingMs - reserveMs;
    if (last) return leftMs;
    const wantedMs = Math.max(leftMs / 2, withMargin(this.#attempts.longestBelow(leftMs)));
    return Math.min(leftMs, Math.max(Math.min(wantedMs, timeoutMs, leftMs - fallbackMs), this.neededMs(leftMs)));
  }

  /** How long an attempt may wait for its turn to be sent, and still have the time that it needs. */
  slackMs({ call, reserveMs, last }: AttemptContext, timeoutMs: number): number {
    const leftMs = call.remainingMs - reserveMs;
    const slackMs = leftMs - this.neededMs(leftMs);
    return last ? slackMs : Math.min(slackMs / 2, timeoutMs);
  }

  addProbe(ms: number): void {
    this.#distanceMs = Math.min(this.#lastProbeMs, ms);
    this.#lastProbeMs = ms;
  }

  addAttempt(ms: number): void {
    // Trials come less often for as long as they find nothing new, and soon again once the cluster has changed.
    const { typical } = this.#attempts;
    const hasChanged = ms > 2 * withMargin(typical) || 2 * withMargin(ms) < typical;
    if (hasChanged) this.#trialGapMs = FIRST_TRIAL_GAP_MS;
    else if (this.#awaitsTrial) this.#trialGapMs = Math.min(4 * this.#trialGapMs, this.#maxTrialGapMs);
    if (this.#awaitsTrial) this.#attempts.clear();
    this.#awaitsTrial = false;
    this.#attempts.add(ms);
    this.#checkedAt = this.#clock.activeMs;
  }
}
