const KEPT = 8;

/** The last few durations of something, in milliseconds. With none yet, every figure is 0. */
export class RecentDurations {
  /** The lower median, which a single slow case does not move. A request reads it many times, and changes it once. */
  typical = 0;
  /** The places that have not been filled hold infinity, and so are sorted last. */
  readonly #durations = new Float64Array(KEPT).fill(Number.POSITIVE_INFINITY);
  readonly #sorted = this.#durations.slice();
  #added = 0;

  longestBelow(limitMs: number): number {
    return this.#sorted.findLast((duration) => duration < limitMs) ?? 0;
  }

  add(ms: number): void {
    this.#durations[this.#added++ % KEPT] = ms;
    this.#sorted.set(this.#durations);
    this.typical = this.#sorted.sort()[(Math.min(this.#added, KEPT) - 1) >> 1] as number;
  }

  clear(): void {
    this.#durations.fill(Number.POSITIVE_INFINITY);
    this.#sorted.set(this.#durations);
    [this.typical, this.#added] = [0, 0];
  }
}
