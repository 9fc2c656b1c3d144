import { Code, LIMITS, SortedSet, UsherError } from '@usher/model';
import type { AttemptNote, Call } from '../call.ts';
import type { Destination, ErrandResult } from './destination.ts';
import { type Candidate, standingOf } from './plan.ts';

/** After an attempt that failed, where a heartbeat may never give a reason to ask again. */
const RETRY_MS = 500;
const MAX_TURNS = 256;

/** The requests that wait for the same servers in one cluster. What one of them learns, all know. */
class Line {
  readonly asleep = new SortedSet<Waiter>((a, b) => a.call.started - b.call.started || a.number - b.number);
  members = 0;
  /** How many members have been woken for it and have not reported, and how many may be. */
  turns = 0;
  maxTurns = 1;
  last: Exclude<ErrandResult, { outcome: 'served' }> | undefined;
  /** The destination's rise from before the attempt that found it full. */
  fullAt = Number.NaN;
  restUntil = 0;

  constructor(
    readonly key: string,
    readonly candidate: Candidate,
  ) {}

  get rise(): number {
    const { destination, target, selectors } = this.candidate;
    return destination.rise(target.namespace, selectors);
  }

  get worthAsking(): boolean {
    return this.fullAt !== this.rise && performance.now() >= this.restUntil && standingOf(this.candidate) === 'good';
  }

  /** Wakes the oldest members, if there is reason to think that they will be served. */
  advance(): void {
    while (this.turns < this.maxTurns && this.asleep.size > 0 && this.worthAsking) this.asleep.first()?.wake(this);
  }
}

/** One request's stay in the waiting room. */
export class Waiter {
  readonly #lines = new Map<Candidate, Line>();
  #turn: Line | undefined;
  #wake: (() => void) | undefined;
  #plannedAt = 0;

  constructor(
    readonly call: Call,
    readonly number: number,
    readonly room: WaitingRoom,
  ) {}

  hasTime(): boolean {
    return performance.now() - this.call.started < this.call.submission.placement.waitMs;
  }

  /** Joins the line of each candidate, and leaves all others. */
  lineUp(candidates: readonly Candidate[]): void {
    const old = [...this.#lines.values()];
    this.#lines.clear();
    for (const candidate of candidates) this.#lines.set(candidate, this.room.join(candidate));
    for (const line of old) this.room.quit(line);
    this.#plannedAt = this.room.changes;
  }

  /** Gives the way to report on an attempt, or nothing if it is futile or an older request is due first. */
  turnAt(candidate: Candidate): ((result: ErrandResult) => void) | undefined {
    const line = this.#lines.get(candidate);
    const oldest = line?.asleep.first();
    if (!line?.worthAsking || (line !== this.#turn && oldest && oldest.call.started < this.call.started))
      return undefined;
    const { rise } = line;
    return (result) => {
      // Each success lets one more ask at once, so that a long line empties quickly when much capacity comes.
      line.maxTurns = result.outcome === 'served' ? Math.min(line.maxTurns + 1, MAX_TURNS) : 1;
      if (result.outcome === 'served' || this.call.ended) return;
      line.last = result;
      if (result.outcome === 'full') line.fullAt = rise;
      line.restUntil = performance.now() + Math.max(this.room.gapAt(line), result.outcome === 'full' ? 0 : RETRY_MS);
    };
  }

  /** Ends when it is this request's turn, the plan may have changed, the call has ended, or the time has come. */
  async sleep(until: number): Promise<void> {
    if (this.call.ended || this.#plannedAt !== this.room.changes) return;
    this.room.admit(this);
    await new Promise<void>((resolve) => {
      const timer = setTimeout(() => this.wake(), until - performance.now() + 1);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
      this.call.wake = () => this.wake();
      for (const line of this.#lines.values()) line.asleep.add(this);
      this.#endTurn();
    });
    this.room.checkOpen();
  }

  wake(turn?: Line): void {
    if (!this.#wake) return;
    for (const line of this.#lines.values()) line.asleep.delete(this);
    this.#turn = turn;
    if (turn) turn.turns++;
    this.#wake();
    this.#wake = undefined;
  }

  /** How each cluster stands, as far as this request's lines know. */
  hearsay(): AttemptNote[] {
    return [...this.#lines].flatMap(([candidate, { last }]): AttemptNote[] => {
      const [standing, { cluster }] = [standingOf(candidate), candidate.target];
      if (standing === 'open') return [];
      if (standing === 'silent') return [{ cluster, outcome: 'unreachable', ms: 0, detail: 'it is silent' }];
      return [{ cluster, ms: 0, ...(standing === 'good' && last ? last : { outcome: 'full' }) }];
    });
  }

  leave(): void {
    this.lineUp([]);
    this.room.waiters.delete(this);
    this.#endTurn();
  }

  #endTurn(): void {
    const line = this.#turn;
    this.#turn = undefined;
    if (!line) return;
    line.turns--;
    line.advance();
  }
}

/** Holds requests until a heartbeat gives reason to ask a cluster again, and then lets the oldest ask first. */
export class WaitingRoom {
  /** Those that have had to wait. */
  readonly waiters = new Set<Waiter>();
  /** Counts the changes that may alter a plan. */
  changes = 0;
  readonly #lines = new Map<Destination, Map<string, Line>>();
  #entered = 0;
  #closed = false;

  enter(call: Call): Waiter {
    return new Waiter(call, this.#entered++, this);
  }

  /** Call when a destination may have news. */
  advance(destination?: Destination): void {
    for (const lines of destination ? [this.#lines.get(destination)] : this.#lines.values()) {
      for (const line of lines?.values() ?? []) line.advance();
    }
  }

  replan(): void {
    this.changes++;
    for (const waiter of this.waiters) waiter.wake();
  }

  /** Sends every waiting request away, to be retried at another router. */
  close(): void {
    this.#closed = true;
    this.replan();
  }

  checkOpen(): void {
    if (this.#closed) throw new UsherError(Code.Unavailable, 'this router is stopping', { retryAfterMs: 0 });
  }

  admit(waiter: Waiter): void {
    this.checkOpen();
    if (!this.waiters.has(waiter) && this.waiters.size >= LIMITS.requestsWaiting) {
      const message = `this router has reached its limit of ${LIMITS.requestsWaiting} waiting requests`;
      throw new UsherError(Code.Unavailable, message, { retryAfterMs: 1000 });
    }
    this.waiters.add(waiter);
  }

  join(candidate: Candidate): Line {
    const key = JSON.stringify([candidate.target.namespace, candidate.selectors]);
    const lines = this.#lines.get(candidate.destination) ?? new Map<string, Line>();
    const line = lines.get(key) ?? new Line(key, candidate);
    this.#lines.set(candidate.destination, lines.set(key, line));
    line.members++;
    return line;
  }

  quit(line: Line): void {
    const lines = this.#lines.get(line.candidate.destination);
    if (--line.members === 0) lines?.delete(line.key);
    if (lines?.size === 0) this.#lines.delete(line.candidate.destination);
  }

  /** The more lines a destination has, the longer each rests, which bounds their attempts taken together. */
  gapAt({ candidate: { destination } }: Line): number {
    return destination.probeGapMs * (this.#lines.get(destination)?.size ?? 1);
  }
}
