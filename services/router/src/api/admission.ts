import { LIMITS, type UsherError } from '@usher/model';
import { LARGE_REQUEST_BYTES } from '../call.ts';
import { type Clock, NOTICEABLE_MS } from '../clock.ts';
import { FairQueue, isWithinShare } from '../fair-queue.ts';
import { overloadedError } from '../routing/failure.ts';
import { LargeRequests } from './large-requests.ts';

/** Starting at most so many requests in each turn of the event loop keeps turns short, and those that started quick. */
const STARTS_PER_TURN = 32;
const SLICE_MS = 10;
/** A keyed request waits for the event loop about this many times. */
const TURNS_PER_REQUEST = 6;
/** A router that lags finishes about this many of its started requests in each turn. */
const SERVED_PER_TURN = 48;
/**
 * About this many started requests can hold a server at once. One long garbage collection wastes all those servers
 * unless their callers have time to spare, so each of these requests counts three times.
 */
const AT_RISK = 128;
/** Callers that state no deadline, or a longer one, are treated as if they allowed this. */
const LONGEST_PATIENCE_MS = 30_000;
/** New requests are refused once one that is ahead of them has waited for this share of their time. */
const ARRIVAL_SHARE = 0.1;
/** A request that has waited for this share of its time is refused after all. */
const WAIT_SHARE = 0.25;
/** Beside a higher priority, a request is refused once the router's delays would take this share of its time. */
const OUTRANKED_SHARE = 0.75;
const PRIORITY_MEMORY_MS = 1000;
/** The router's recent lag predicts its next only while about this many requests have arrived in the last second. */
const RUSH = 20;
/** For this long after a refusal, the router counts as shedding load. */
const SHEDDING_MS = 5000;

/** What is known of a request before it is decoded. */
export interface Glance {
  readonly namespace: string;
  readonly priority: number;
  readonly bytes: number;
  /** How long the caller allowed, when it sent the request. */
  readonly timeoutMs: number | undefined;
  /** An HTTP/1 caller hangs up by closing its connection, and Node reads that one turn later than the request. */
  readonly isHttp1?: boolean;
}

/** A request that has arrived and has not been decoded. */
export interface Arrival extends Glance {
  /** Runs the request with the time that it has left. */
  start(timeoutMs: number | undefined): void;
  refuse(error: UsherError): void;
}

export interface AdmissionOptions {
  readonly clock: Pick<Clock, 'unreadMs' | 'lagMs' | 'excuse'>;
  /** How many of the requests that have started would be served before a new one. */
  readonly countAhead: (namespace: string, priority: number) => number;
  readonly onRefusal: (namespace: string) => void;
}

interface Queued {
  readonly arrival: Arrival;
  readonly readAt: number;
  readonly unreadMs: number;
}

const patienceOf = ({ timeoutMs = LONGEST_PATIENCE_MS }: Glance) => Math.min(timeoutMs, LONGEST_PATIENCE_MS);

function start({ arrival, unreadMs }: Queued, waitedMs: number): void {
  arrival.start(arrival.timeoutMs === undefined ? undefined : arrival.timeoutMs - unreadMs - waitedMs);
}

/**
 * Decides which requests a router takes on, by how long they would be delayed. A refusal costs a fraction of a request,
 * and no server. Requests wait here, where nothing has been taken for them, rather than among those that have started.
 */
export class Admission {
  readonly #options: AdmissionOptions;
  readonly #large: LargeRequests;
  readonly #queue = new FairQueue<Queued>(({ arrival }) => arrival.priority);
  /** The HTTP/1 requests that were read in this turn. They join the queue when the turn ends, and so start in a later one. */
  readonly #deferred: Queued[] = [];
  #scheduled = false;
  /** Each request that starts uses up a share of the turn, and none starts once the shares reach 1. */
  #usedShareOfTurn = 0;
  /** A count of arrivals, which fades over a second. */
  #arrivals = { count: 0, at: 0 };
  /** The highest priority above 0 that each namespace has sent lately. It is forgotten as a whole, which bounds it. */
  #priorities = { since: 0, highest: new Map<string, number>() };
  #refusedAt = Number.NEGATIVE_INFINITY;

  constructor(options: AdmissionOptions) {
    this.#options = options;
    this.#large = new LargeRequests(options.clock);
  }

  get queued(): number {
    return this.#deferred.length + this.#queue.size + this.#large.waiting;
  }

  /** How long each step of a request is expected to wait for the event loop. One hiccup of a quiet router predicts nothing. */
  get lagMs(): number {
    return this.#arrivals.count >= RUSH ? this.#options.clock.lagMs : 0;
  }

  get problem(): string | undefined {
    return this.#hasRefusedLately ? 'the router cannot keep up, and is refusing some requests' : undefined;
  }

  /** Whether a refusal is likely enough that the next request is worth asking `refusalOf` about. */
  get isBehind(): boolean {
    return this.#isLagging || this.#hasRefusedLately;
  }

  /** Refuses a request that `admit` would refuse on arrival. A server that asks this first need not set up a call for it. */
  refusalOf(request: Glance): UsherError | undefined {
    const readAt = performance.now();
    if (!this.#isUnwelcome(request, readAt)) return undefined;
    this.#noteArrival(request, readAt);
    return this.#refusal(request);
  }

  /** Calls `start` or `refuse` once, now or within a quarter of the request's time. */
  admit(arrival: Arrival): void {
    const { unreadMs } = this.#options.clock;
    const readAt = performance.now();
    this.#noteArrival(arrival, readAt);
    if (this.#isUnwelcome(arrival, readAt)) return void arrival.refuse(this.#refusal(arrival));
    this.#schedule();
    const queued = { arrival, readAt, unreadMs };
    // After a stall, even the first request waits for the end of the turn, so that a hang-up behind it is read first.
    const mayStartNow = this.#queue.size === 0 && this.#mayStart && unreadMs === 0;
    if (arrival.isHttp1) this.#deferred.push(queued);
    else if (mayStartNow) this.#giveTurn(queued, 0);
    else this.#queue.add(arrival.namespace, queued);
  }

  #noteArrival({ namespace, priority }: Glance, at: number): void {
    this.#arrivals = { count: 1 + this.#arrivals.count * Math.exp((this.#arrivals.at - at) / 1000), at };
    if (at - this.#priorities.since > PRIORITY_MEMORY_MS) this.#priorities = { since: at, highest: new Map() };
    const { highest } = this.#priorities;
    if (priority > (highest.get(namespace) ?? 0)) highest.set(namespace, priority);
  }

  /** Whether a request that was read just now is too late already, or too much of its namespace's queue is ahead. */
  #isUnwelcome(request: Glance, readAt: number): boolean {
    if (this.#isTooLate(request, this.#options.clock.unreadMs)) return true;
    if (this.#queue.size === 0) return false;
    const { namespace, priority } = request;
    let backlogMs = 0;
    for (const ahead of this.#queue.oldestOfEachPriority(namespace)) {
      if (ahead.arrival.priority >= priority) backlogMs = Math.max(backlogMs, readAt - ahead.readAt);
    }
    return !this.#hasRoomFor(request) || backlogMs > Math.max(NOTICEABLE_MS, ARRIVAL_SHARE * patienceOf(request));
  }

  #hasRoomFor({ namespace, priority }: Glance): boolean {
    return isWithinShare(LIMITS.requestsInFlight, this.#queue.size, this.#queue.shareOf(namespace, priority));
  }

  get #isLagging(): boolean {
    return this.lagMs > NOTICEABLE_MS / 2;
  }

  get #hasRefusedLately(): boolean {
    return performance.now() - this.#refusedAt < SHEDDING_MS;
  }

  get #mayStart(): boolean {
    return this.#usedShareOfTurn < 1;
  }

  /**
   * The more of a request's time the lag would take, the fewer such requests start in a turn. The lag then settles at a
   * level that callers can bear. With a fixed number, it swings between too little work and a stall that wastes servers.
   */
  #startsPerTurn(request: Glance): number {
    const headroom = Math.max(0, 1 - (TURNS_PER_REQUEST * this.lagMs) / patienceOf(request));
    return Math.max(1, STARTS_PER_TURN * headroom ** 2);
  }

  /**
   * Whether the router's own delays leave a request, which has lost `spentMs` so far, no time to be served. Lower
   * priorities give way sooner, which keeps the lag below the point at which the higher ones would be refused too.
   */
  #isTooLate({ namespace, priority, timeoutMs = Number.POSITIVE_INFINITY }: Glance, spentMs: number): boolean {
    const delayMs = spentMs + this.#turnsToServe(namespace, priority) * this.lagMs;
    if (delayMs <= NOTICEABLE_MS) return false;
    const isOutranked = priority < (this.#priorities.highest.get(namespace) ?? 0);
    return delayMs >= (isOutranked ? OUTRANKED_SHARE * timeoutMs : timeoutMs);
  }

  /**
   * Under a CPU limit the lag is the same however much has started, so it cannot tell of the requests that are waiting
   * for a cluster's slots. Left uncounted, they pile up until they fail over or are served too late.
   */
  #turnsToServe(namespace: string, priority: number): number {
    const ahead = this.#isLagging ? this.#options.countAhead(namespace, priority) : 0;
    return TURNS_PER_REQUEST + (ahead + 2 * Math.min(ahead, AT_RISK)) / SERVED_PER_TURN;
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => this.#endTurn());
  }

  #endTurn(): void {
    const sliceEnd = performance.now() + SLICE_MS;
    // Only starts use up the slice. Refusals are cheap, and each one that is put off keeps a caller waiting.
    let hasTime = true;
    while (this.#queue.size > 0 && this.#mayStart && hasTime) {
      const queued = this.#queue.shift() as Queued;
      const { arrival, readAt } = queued;
      if (arrival.priority > 0) this.#refuseOverdue(arrival.namespace);
      const waitedMs = performance.now() - readAt;
      if (this.#isOverdue(queued, waitedMs)) {
        arrival.refuse(this.#refusal(arrival));
      } else {
        this.#giveTurn(queued, waitedMs);
        hasTime = performance.now() < sliceEnd;
      }
    }
    this.#queueDeferred();
    this.#usedShareOfTurn = 0;
    this.#scheduled = false;
    if (this.#queue.size > 0) this.#schedule();
  }

  #queueDeferred(): void {
    for (const queued of this.#deferred.splice(0)) {
      const { arrival } = queued;
      if (this.#hasRoomFor(arrival)) this.#queue.add(arrival.namespace, queued);
      else arrival.refuse(this.#refusal(arrival));
    }
  }

  #isOverdue({ arrival, unreadMs }: Queued, waitedMs: number): boolean {
    const waitedTooLong = waitedMs > Math.max(NOTICEABLE_MS, WAIT_SHARE * patienceOf(arrival));
    return waitedTooLong || this.#isTooLate(arrival, unreadMs + waitedMs);
  }

  /** Requests that higher priorities keep passing never reach the front, so they are refused where they stand. */
  #refuseOverdue(namespace: string): void {
    const now = performance.now();
    const findOverdue = () =>
      this.#queue.oldestOfEachPriority(namespace).find((queued) => this.#isOverdue(queued, now - queued.readAt));
    for (let overdue = findOverdue(); overdue; overdue = findOverdue()) {
      this.#queue.delete(namespace, overdue);
      overdue.arrival.refuse(this.#refusal(overdue.arrival));
    }
  }

  #giveTurn(queued: Queued, waitedMs: number): void {
    this.#usedShareOfTurn += 1 / this.#startsPerTurn(queued.arrival);
    if (queued.arrival.bytes > LARGE_REQUEST_BYTES) this.#pace(queued);
    else start(queued, waitedMs);
  }

  #pace(queued: Queued): void {
    const { arrival, readAt } = queued;
    this.#large.add({
      namespace: arrival.namespace,
      priority: arrival.priority,
      bytes: arrival.bytes,
      isOverdue: () => this.#isOverdue(queued, performance.now() - readAt),
      start: () => start(queued, performance.now() - readAt),
      refuse: () => arrival.refuse(this.#refusal(arrival)),
    });
  }

  #refusal({ namespace }: Glance): UsherError {
    this.#refusedAt = performance.now();
    this.#options.onRefusal(namespace);
    return overloadedError();
  }
}
