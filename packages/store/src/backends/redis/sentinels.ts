import { Condition } from '@usher/runtime';
import { type NodeAddress, nameOfNode } from './address.ts';
import { Sentinel, type SentinelOptions } from './sentinel.ts';

const MAX_LEARNED = 10;
const RECHECK_MS = 1000;
const PROMOTING = 'Sentinel is promoting another Redis';
export const PROMOTED = 'Sentinel has promoted another Redis';

export interface PrimaryObserver {
  /** The primary that was last given must not be used any more. */
  readonly onWithdrawal: (reason: string) => void;
  readonly onPromotion: (primary: NodeAddress) => void;
}

/**
 * Knows which Redis is the primary, from all sentinels at once. The connector of ioredis asks them in turn, so a frozen
 * one delays it and one that was cut off misleads it. Nor does it hear of a promotion while it has no connection.
 *
 * While a replica is being promoted there is no primary. The old one may still answer, and the other replicas would
 * confirm writes that the promoted one never gets.
 */
export class Sentinels {
  readonly #given: readonly NodeAddress[];
  readonly #options: SentinelOptions;
  readonly #observer: PrimaryObserver;
  readonly #sentinels = new Map<string, Sentinel>();
  readonly #changed = new Condition();
  #primary: NodeAddress | undefined;
  #isBeingReplaced = false;
  #configEpoch = 0;
  #closed = false;

  constructor(given: readonly NodeAddress[], options: SentinelOptions, observer: PrimaryObserver) {
    this.#given = given;
    this.#options = options;
    this.#observer = observer;
    this.#keepUpWith([]);
  }

  /** Why the primary is not known. */
  get problem(): string | undefined {
    if (this.#primary) return this.#isBeingReplaced ? PROMOTING : undefined;
    const problems = [...this.#sentinels].map(([name, { problem }]) => `${name}: ${problem}`);
    return `no sentinel names the primary (${problems.join('; ')})`;
  }

  /** Waits until a sentinel has named one. The last that was named is kept while no sentinel answers. */
  async primary(): Promise<NodeAddress> {
    while (this.problem && !this.#closed) await this.#changed.wait(RECHECK_MS);
    if (this.#closed || !this.#primary) throw new Error('the connection was closed');
    return this.#primary;
  }

  close(): void {
    this.#closed = true;
    this.#changed.notifyAll();
    for (const sentinel of this.#sentinels.values()) sentinel.close();
  }

  #review(): void {
    const [before, wasBeingReplaced] = [this.#primary, this.#isBeingReplaced];
    this.#takeViews();
    const primary = this.#primary;
    if (!primary) return;
    this.#isBeingReplaced = [...this.#sentinels.values()].some((sentinel) => sentinel.isReplacing(primary));
    this.#changed.notifyAll();
    if (!before) return;
    if (primary !== before) this.#observer.onPromotion(primary);
    if (wasBeingReplaced) return;
    if (primary !== before) this.#observer.onWithdrawal(PROMOTED);
    else if (this.#isBeingReplaced) this.#observer.onWithdrawal(PROMOTING);
  }

  #takeViews(): void {
    const views = [...this.#sentinels.values()].flatMap(({ view }) => view ?? []);
    const newestEpoch = Math.max(...views.map(({ configEpoch }) => configEpoch));
    const newest = views.filter(({ configEpoch }) => configEpoch === newestEpoch).map(({ primary }) => primary);
    const [before, named] = [this.#primary, newest[0]];
    if (!named) return;
    this.#keepUpWith(views.flatMap(({ others }) => others));
    // A few sentinels that are behind were cut off. If most are, they have been set up anew, and count from 0 again.
    if (newestEpoch < this.#configEpoch && views.length <= this.#given.length / 2) return;
    this.#configEpoch = newestEpoch;
    if (before && newest.some((primary) => nameOfNode(primary) === nameOfNode(before))) return;
    this.#primary = named;
  }

  /** Follows the sentinels that were given, those that they name, and any other for as long as it answers. */
  #keepUpWith(learned: readonly NodeAddress[]): void {
    const wanted = new Map([...this.#given, ...learned].map((address) => [nameOfNode(address), address]));
    for (const [name, sentinel] of this.#sentinels) {
      if (wanted.has(name) || sentinel.view) continue;
      sentinel.close();
      this.#sentinels.delete(name);
    }
    for (const [name, address] of wanted) {
      if (this.#sentinels.has(name) || this.#sentinels.size >= this.#given.length + MAX_LEARNED) continue;
      this.#sentinels.set(name, new Sentinel(address, this.#options, () => this.#review()));
    }
  }
}
