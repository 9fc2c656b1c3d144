import type { FleetCounts } from '@usher/model';
import { sum } from './arithmetic.ts';
import type { FleetState } from './situation.ts';

/** Rates are averages that forget with this time constant. */
const MEMORY_SECONDS = 20;
const WORKER_FRESH_MS = 5000;
/** Agones' default interval is 30 s, which is assumed until a second review shows the real one. */
const DEFAULT_INTERVAL_SECONDS = 30;
const MAX_INTERVAL_SECONDS = 300;
/** Every router has reported an allocation within this many seconds of its cluster. */
const REPORT_LAG = 3;
const MAX_BATCHES = 600;
/** A fleet that shows no sign of recovery counts as stalled for this many times its lead. */
const STALL_LEADS = 5;

const slotsForNew = ({ slots, inUse, outOfService = 0 }: FleetCounts) =>
  slots === undefined ? undefined : slots - (inUse - outOfService);

/** A rate a second, in which recent events weigh most. */
class DecayingRate {
  #events = 0;
  #seconds = 0;

  get value(): number {
    return this.#seconds > 0 ? this.#events / this.#seconds : 0;
  }

  add(events: number, seconds: number): void {
    const kept = Math.exp(-seconds / MEMORY_SECONDS);
    this.#events = this.#events * kept + events;
    this.#seconds = this.#seconds * kept + seconds;
  }
}

/**
 * Follows one fleet in one cluster through its counts. A server that has been asked for may not exist as an object yet,
 * so the ages of starting servers are inferred: the first to be asked for is taken to be the first to be Ready.
 */
export class FleetTracker {
  #counts: FleetCounts = { inUse: 0, ready: 0, size: 0 };
  #source: string | undefined;
  #countedAt = Number.NEGATIVE_INFINITY;
  #reviewedAt = Number.NEGATIVE_INFINITY;
  /** When servers were last overdue, and the most that have run while they were. */
  #stall: { at: number; mostRunning: number } | undefined;
  #intervalSeconds = 0;
  #measuredStartupSeconds: number | undefined;
  /** Starting servers by when they were asked for, oldest first. */
  readonly #batches: { at: number; count: number }[] = [];
  readonly #ending = new DecayingRate();
  readonly #serving = new DecayingRate();
  #servedSinceCounts = 0;
  #second = { allocated: 0, served: 0 };
  /** The seconds before this one, newest first. */
  readonly #recent = Array.from({ length: 2 * REPORT_LAG }, () => ({ allocated: 0, served: 0 }));
  /** It is negative by the allocations that routers have reported and the cluster has yet to. */
  #unexplained = 0;

  /** Notes allocations that a router has counted as demand. */
  served(count: number): void {
    this.#servedSinceCounts += count;
    this.#second.served += count;
  }

  /** Takes a worker's counts. No believable count of allocations in one step is above `limit`. */
  observe(counts: FleetCounts, worker: string, limit: number, now: number): void {
    const isSequel = worker === this.#source && this.#hasWorker(now);
    const allocated = (counts.allocations ?? 0) - (this.#counts.allocations ?? 0);
    this.#take(counts, isSequel ? Math.min(Math.max(0, allocated), limit) : undefined, now);
    this.#source = worker;
  }

  /** Takes the counts in an Agones autoscaler's review, unless a worker gives better ones. */
  review(counts: FleetCounts, limit: number, now: number): void {
    const isSequel = this.#isReviewed(now);
    const seconds = (now - this.#reviewedAt) / 1000;
    // Agones also asks whenever its autoscaler changes, so one short gap does not shorten the interval by much.
    const isMeasured = seconds <= MAX_INTERVAL_SECONDS;
    this.#intervalSeconds = isMeasured ? Math.max(seconds, this.#intervalSeconds * 0.8) : 0;
    this.#reviewedAt = now;
    if (this.#hasWorker(now)) return;
    const allocated = Math.min(limit, Math.max(this.#servedSinceCounts, counts.inUse - this.#counts.inUse));
    this.#take(counts, isSequel && !this.#source ? allocated : undefined, now);
    this.#source = undefined;
  }

  /** Call once a second. Returns how many allocations the cluster has made that no router counted. */
  endSecond(): number {
    const { served } = this.#second;
    this.#serving.add(served, 1);
    // The oldest is used again, since thousands of new objects that live for seconds are costly to collect.
    const oldest = this.#recent.pop() as { allocated: number; served: number };
    this.#recent.unshift(this.#second);
    oldest.allocated = oldest.served = 0;
    this.#second = oldest;
    const balance = this.#unexplained + (this.#recent[REPORT_LAG]?.allocated ?? 0) - served;
    this.#unexplained = Math.max(Math.min(0, balance), -sum(this.#recent, (second) => second.served));
    return Math.max(0, balance);
  }

  state(startupSeconds: number, now: number): FleetState {
    const { inUse, ready, slots, spare: heldSpare, problem } = this.#counts;
    const [hasWorker, isReviewed] = [this.#hasWorker(now), this.#isReviewed(now)];
    const leadSeconds = startupSeconds + (isReviewed ? this.#intervalSeconds : 0);
    const dueSince = now - 1000 * (leadSeconds + startupSeconds / 2 + 2);
    let [starting, overdue] = [0, 0];
    for (const { at, count } of this.#batches) {
      starting += count;
      if (at < dueSince) overdue += count;
    }
    const running = inUse + ready;
    if (overdue > 0 && 4 * overdue >= starting) {
      this.#stall = { at: now, mostRunning: Math.max(running, this.#stall?.mostRunning ?? 0) };
    } else if (this.#stall) {
      // Under a quota, servers start whenever matches end, so only growth beyond the stall shows that it is over.
      const hasRecovered = overdue === 0 && 4 * ready >= starting && running > this.#stall.mostRunning;
      if (hasRecovered || now - this.#stall.at > 1000 * STALL_LEADS * leadSeconds) this.#stall = undefined;
    }
    return {
      sizedBy: isReviewed ? 'webhook' : hasWorker && !problem ? 'worker' : undefined,
      problem: hasWorker ? problem : undefined,
      inUse,
      ready,
      starting,
      slots,
      slotsForNew: slotsForNew(this.#counts),
      heldSpare,
      stalled: this.#stall !== undefined,
      endingRate: this.#ending.value,
      servedRate: this.#serving.value,
      leadSeconds,
      measuredStartupSeconds: this.#measuredStartupSeconds,
    };
  }

  #hasWorker(now: number): boolean {
    return this.#source !== undefined && now - this.#countedAt <= WORKER_FRESH_MS;
  }

  #isReviewed(now: number): boolean {
    return now - this.#reviewedAt <= 3000 * Math.max(this.#intervalSeconds, DEFAULT_INTERVAL_SECONDS);
  }

  /** `allocated` is undefined if these counts do not follow on from the last. */
  #take(counts: FleetCounts, allocated: number | undefined, now: number): void {
    const before = this.#counts;
    if (allocated === undefined) this.#batches.length = 0;
    else {
      this.#second.allocated += allocated;
      this.#ending.add(Math.max(0, allocated - (counts.inUse - before.inUse)), (now - this.#countedAt) / 1000);
      this.#finishStarting(counts.ready - before.ready + allocated, now);
    }
    const attainableSpare = Math.min(counts.size - counts.inUse, slotsForNew(counts) ?? counts.size);
    this.#setStarting(Math.max(0, attainableSpare - counts.ready), now);
    this.#counts = counts;
    this.#countedAt = now;
    this.#servedSinceCounts = 0;
  }

  #finishStarting(servers: number, now: number): void {
    let left = servers;
    for (let oldest = this.#batches[0]; oldest && left > 0; oldest = this.#batches[0]) {
      const seconds = (now - oldest.at) / 1000;
      this.#measuredStartupSeconds = 0.8 * (this.#measuredStartupSeconds ?? seconds) + 0.2 * seconds;
      const finished = Math.min(left, oldest.count);
      left -= finished;
      oldest.count -= finished;
      if (oldest.count === 0) this.#batches.shift();
    }
  }

  /** Adds servers that have been asked for, or takes away the newest. */
  #setStarting(starting: number, now: number): void {
    let change = starting - sum(this.#batches, ({ count }) => count);
    if (change > 0 && this.#batches.length < MAX_BATCHES) this.#batches.push({ at: now, count: 0 });
    for (let newest = this.#batches.at(-1); newest && change !== 0; newest = this.#batches.at(-1)) {
      const step = Math.max(change, -newest.count);
      change -= step;
      newest.count += step;
      if (newest.count === 0) this.#batches.pop();
    }
  }
}
