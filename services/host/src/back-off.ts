const FIRST_MS = 250;
const LONGEST_MS = 30_000;

/** Spaces out the starts of a command that keeps failing. Times are by `performance.now()`. */
export class BackOff {
  #delayMs = 0;
  #failedAt = Number.NEGATIVE_INFINITY;

  get waiting(): boolean {
    return performance.now() < this.#failedAt + this.#delayMs;
  }

  /** Servers that started together and fail together count once. Gives the delay. */
  fail(startedAt: number): number {
    if (startedAt < this.#failedAt) return this.#delayMs;
    const recent = performance.now() - this.#failedAt < 2 * LONGEST_MS;
    this.#delayMs = recent ? Math.min(Math.max(FIRST_MS, 2 * this.#delayMs), LONGEST_MS) : FIRST_MS;
    this.#failedAt = performance.now();
    return this.#delayMs;
  }

  reset(): void {
    this.#delayMs = 0;
  }
}
