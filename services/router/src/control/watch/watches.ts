import type { Writable } from 'node:stream';
import { Code, LIMITS, UsherError } from '@usher/model';
import { type Log, nextTurn, throttledWarn, type Warn } from '@usher/runtime';
import type { Home } from '../home.ts';
import { inTimeSlices } from '../time-slices.ts';
import { type Review, Watch, type WatchRequest } from './watch.ts';

const REVIEW_MS = 500;
/** Quiet watches get a bookmark this often, or as much less often as keeps all of them to one a millisecond. */
const BOOKMARK_MS = 5000;

const stopping = () => new UsherError(Code.Unavailable, 'the router is stopping');

/** All of a router's watches. One timer reviews them and one queue sends for them, so no number of them hogs it. */
export class Watches {
  readonly #warn: Warn;
  readonly #limit: number;
  readonly #all = new Map<Watch, Home>();
  readonly #due = new Set<Watch>();
  #timer: NodeJS.Timeout | undefined;
  #sending = false;
  #closed = false;

  constructor(log: Log, limit: number = LIMITS.watchers) {
    this.#warn = throttledWarn(log);
    this.#limit = limit;
  }

  get count(): number {
    return this.#all.size;
  }

  /** Gives the way to start writing events, which must be taken. Closing the output ends the watch. */
  async open(request: WatchRequest): Promise<(output: Writable) => void> {
    if (this.#closed) throw stopping();
    if (this.#all.size >= this.#limit) {
      throw new UsherError(Code.Unavailable, `this router has reached its limit of ${this.#limit} watchers`);
    }
    const watch = new Watch(request, this);
    this.#all.set(watch, request.scope.home);
    this.#timer ??= setTimeout(() => this.#review(), REVIEW_MS).unref();
    await watch.open();
    return (output) => watch.pipe(output);
  }

  close(): void {
    this.#closed = true;
    for (const watch of this.#all.keys()) watch.end(stopping());
  }

  schedule(watch: Watch): void {
    this.#due.add(watch);
    if (!this.#sending) void this.#send();
  }

  ended(watch: Watch, reason: UsherError | undefined): void {
    this.#all.delete(watch);
    if (reason?.code === Code.ResourceExhausted) this.#warn('slow', { reason: reason.message }, 'dropped a watcher');
  }

  async #send(): Promise<void> {
    this.#sending = true;
    await nextTurn();
    await inTimeSlices(this.#due, (watch) => {
      this.#due.delete(watch);
      watch.send();
    });
    this.#sending = false;
    // Some may have fallen due between the end of the walk and here.
    if (this.#due.size > 0) void this.#send();
  }

  async #review(): Promise<void> {
    const staleBefore = performance.now() - Math.max(BOOKMARK_MS, this.#all.size);
    const reviews = new Map<Home, Review>();
    await inTimeSlices(this.#all, ([watch, home]) => {
      const review = reviews.get(home) ?? { names: home.names(), outlook: home.outlook?.(), staleBefore };
      reviews.set(home, review);
      watch.review(review);
    });
    this.#timer = this.#all.size > 0 ? this.#timer?.refresh() : undefined;
  }
}
