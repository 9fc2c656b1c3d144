import { performance as nodePerformance } from 'node:perf_hooks';

/** A delay below this is never called an overload, however little time a caller allows. */
export const NOTICEABLE_MS = 50;

export const TICK_MS = 20;
/** However late a tick is, it adds no more than this to the router's active time. */
const MAX_STEP_MS = 50;
/** A tick that is this late shows a stall, after which the sockets can take many turns of the event loop to empty. */
const STALL_MS = 250;
const MAX_CATCH_UP_MS = 1000;
const LAG_MEMORY_MS = 400;
/** Timers are late by up to this much in an idle process too. */
const JITTER_MS = 5;

/** The time for which the event loop has waited because no socket had anything to read. */
const idleTime = () => nodePerformance.nodeTiming.idleTime;

/** Times something without counting the router's own stalls. */
export class Stopwatch {
  readonly #clock: Pick<Clock, 'activeMs'>;
  readonly #activeAtStart: number;
  readonly #startedAt = performance.now();

  constructor(clock: Pick<Clock, 'activeMs'>) {
    this.#clock = clock;
    this.#activeAtStart = clock.activeMs;
  }

  get activeMs(): number {
    return this.#clock.activeMs - this.#activeAtStart;
  }

  /** Whether the router was stalled for a good part of the time, so that what went wrong may be its own fault. */
  get wasStalled(): boolean {
    return performance.now() - this.#startedAt > 1.5 * this.activeMs + TICK_MS;
  }
}

/**
 * Deadlines, silence and retries are checked on this clock's ticks, so an ordinary request needs no timer of its own.
 * How late the ticks come tells how far the router has fallen behind.
 */
export class Clock {
  /** How late recent ticks were. Each step of a request waits about this long for the event loop. */
  lagMs = 0;
  readonly #tasks: { readonly everyMs: number; readonly run: () => void; due: number }[] = [];
  readonly #timer = setInterval(() => this.#tick(), TICK_MS);
  #tickedAt = performance.now();
  #activeAtTick = 0;
  #idleAtTick = idleTime();
  /** Everything that had reached a socket by this time has been read. */
  #readUpTo = this.#tickedAt;
  #catchingUpUntil = 0;
  #excusedMs = 0;

  /**
   * How long the router has been running, without the time for which it was stalled. Clusters are judged by this time,
   * since a heartbeat or an answer that waits unread in a socket is not their fault.
   */
  get activeMs(): number {
    return this.#activeAtTick + Math.min(performance.now() - this.#tickedAt, MAX_STEP_MS);
  }

  /** The longest that something which is read now may have waited in its socket. It is 0 while the router keeps up. */
  get unreadMs(): number {
    const now = performance.now();
    const since = (time: number) => (now - time > 2 * TICK_MS + JITTER_MS ? now - time - TICK_MS : 0);
    if (since(this.#readUpTo) === 0) return 0;
    // A loop that has been idle since the last tick has emptied every socket since then.
    return since(idleTime() > this.#idleAtTick ? this.#tickedAt : this.#readUpTo);
  }

  /** Whether the sockets may still hold what arrived during a stall. They are read in no useful order. */
  get hasJustStalled(): boolean {
    return this.unreadMs + TICK_MS >= STALL_MS;
  }

  /** Leaves work that has just been done out of `lagMs`, because it says nothing of the next steps' delays. */
  excuse(ms: number): void {
    this.#excusedMs += ms;
  }

  stopwatch(): Stopwatch {
    return new Stopwatch(this);
  }

  onTick(run: () => void, everyMs = 0): void {
    this.#tasks.push({ everyMs, run, due: 0 });
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    const now = performance.now();
    this.#measure(now);
    for (const task of this.#tasks) {
      if (now < task.due) continue;
      task.due = now + task.everyMs;
      task.run();
    }
  }

  /** The event loop reads every socket between two ticks, except that it accepts only one connection in each turn. */
  #measure(now: number): void {
    const [gapMs, idle] = [now - this.#tickedAt, idleTime()];
    if (gapMs >= STALL_MS) this.#catchingUpUntil = now + Math.min(gapMs, MAX_CATCH_UP_MS);
    else if (idle > this.#idleAtTick) this.#catchingUpUntil = 0;
    if (gapMs >= STALL_MS || now > this.#catchingUpUntil) this.#readUpTo = this.#tickedAt;
    // Each tick counts by its length, because a request is more likely to fall into a long gap than into a short one.
    const countedMs = Math.min(gapMs - this.#excusedMs, STALL_MS);
    const lateMs = Math.max(0, countedMs - TICK_MS - JITTER_MS);
    this.lagMs += (lateMs - this.lagMs) * (1 - Math.exp(-countedMs / LAG_MEMORY_MS));
    this.#activeAtTick += Math.min(gapMs, MAX_STEP_MS);
    this.#tickedAt = now;
    this.#idleAtTick = idle;
    this.#excusedMs = 0;
  }
}
