import { LIMITS } from '@usher/model';
import { type Clock, NOTICEABLE_MS } from '../clock.ts';
import { FairQueue, isWithinShare } from '../fair-queue.ts';

/** Large requests may take this long in a row, so that a few quick ones need not wait. */
const BURST_MS = 10;
/** This is ten times the cost of the dearest decode. Any time beyond it was a stall of the router, not the request's cost. */
const MAX_MS_PER_KIB = 5;

export interface LargeRequest {
  readonly namespace: string;
  readonly priority: number;
  readonly bytes: number;
  isOverdue(): boolean;
  start(): void;
  refuse(): void;
}

/**
 * Paces large requests by what they cost. Decoding can take half a millisecond for each KiB, and cannot be interrupted.
 * So after each one, other work gets as much time as it took to start.
 */
export class LargeRequests {
  readonly #clock: Pick<Clock, 'excuse'>;
  readonly #queue = new FairQueue<LargeRequest>(({ priority }) => priority);
  /** By `performance.now()`, when other work will have had its equal time. */
  #evenAt = 0;
  #queuedBytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(clock: Pick<Clock, 'excuse'>) {
    this.#clock = clock;
  }

  get waiting(): number {
    return this.#queue.size;
  }

  /** Starts the request when its turn comes, or refuses it if it is overdue by then or too much is waiting. */
  add(request: LargeRequest): void {
    if (this.#queue.size === 0 && this.#restMs <= 0) return void this.#start(request);
    if (!this.#hasRoomFor(request)) return void request.refuse();
    this.#queue.add(request.namespace, request);
    this.#queuedBytes += request.bytes;
    this.#schedule();
  }

  get #restMs(): number {
    return this.#evenAt - BURST_MS - performance.now();
  }

  /** A namespace's waiting requests are taken to be as large as its new one. */
  #hasRoomFor({ namespace, priority, bytes }: LargeRequest): boolean {
    const share = this.#queue.shareOf(namespace, priority);
    return isWithinShare(LIMITS.undecodedBytes, this.#queuedBytes, { ...share, held: share.held * bytes });
  }

  #schedule(): void {
    if (this.#timer || this.#queue.size === 0) return;
    this.#timer = setTimeout(() => this.#takeTurn(), Math.min(Math.max(this.#restMs, 0), NOTICEABLE_MS));
  }

  #takeTurn(): void {
    for (const request of [...this.#queue].filter((each) => each.isOverdue())) {
      this.#queue.delete(request.namespace, request);
      this.#queuedBytes -= request.bytes;
      request.refuse();
    }
    while (this.#queue.size > 0 && this.#restMs <= 0) {
      const request = this.#queue.shift() as LargeRequest;
      this.#queuedBytes -= request.bytes;
      this.#start(request);
    }
    this.#timer = undefined;
    this.#schedule();
  }

  #start(request: LargeRequest): void {
    const startedAt = performance.now();
    request.start();
    const tookMs = Math.min(performance.now() - startedAt, (MAX_MS_PER_KIB * request.bytes) / 1024);
    this.#evenAt = Math.max(this.#evenAt, startedAt) + 2 * tookMs;
    // A rest follows, so another request meets this delay once, and not at each of its steps.
    if (tookMs > NOTICEABLE_MS) this.#clock.excuse(tookMs);
  }
}
