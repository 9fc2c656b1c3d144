const KEPT = 8;

/** The last few durations of something, in milliseconds. With none yet, every figure is 0. */
export class RecentDurations {
  readonly #oldestFirst: number[] = [];
  /** A request reads the figures many times, and adds one duration. */
  readonly #shortestFirst: number[] = [];

  /** The lower median, which a single slow case does not move. */
  get typical(): number {
    return this.#shortestFirst[(this.#shortestFirst.length - 1) >> 1] ?? 0;
  }

  longestBelow(limitMs: number): number {
    return this.#shortestFirst.findLast((duration) => duration < limitMs) ?? 0;
  }

  add(ms: number): void {
    const sorted = this.#shortestFirst;
    if (this.#oldestFirst.push(ms) > KEPT) sorted.splice(sorted.indexOf(this.#oldestFirst.shift() as number), 1);
    sorted.splice(sorted.findLastIndex((duration) => duration < ms) + 1, 0, ms);
  }

  clear(): void {
    this.#oldestFirst.length = 0;
    this.#shortestFirst.length = 0;
  }
}
