/** From this age a probe is repeated, in the background. */
const REFRESH_MS = 400;
/** From this age it no longer counts. */
const STALE_MS = 800;

/** Says whether something answers, as often as it is asked, from a few probes a second. */
export class Liveness {
  readonly #probe: () => Promise<unknown>;
  #last: { readonly at: number; readonly failure?: unknown } = { at: Number.NEGATIVE_INFINITY };
  #probing: Promise<void> | undefined;

  constructor(probe: () => Promise<unknown>) {
    this.#probe = probe;
  }

  /** Waits for a probe only when the last success is stale. After a failure it fails at once, until a probe succeeds. */
  async check(): Promise<void> {
    const { at, failure } = this.#last;
    const age = performance.now() - at;
    if (age >= REFRESH_MS) this.#probing ??= this.#run();
    if (age >= STALE_MS && !failure) await this.#probing;
    if (this.#last.failure) throw this.#last.failure;
  }

  async #run(): Promise<void> {
    const failure = await this.#probe().then(
      () => undefined,
      (caught) => caught,
    );
    this.#last = { at: performance.now(), failure };
    this.#probing = undefined;
  }
}
