import { TurnoverSet } from '@usher/util';

interface Level<T> {
  readonly priority: number;
  /** Oldest first. It is never empty. */
  readonly items: TurnoverSet<T>;
}

export interface Share {
  /** How many items the namespace has, and how many namespaces have any. */
  readonly held: number;
  readonly holders: number;
  /** Whether the namespace has an item of a lower priority than the one that was asked about. */
  readonly outranks: boolean;
}

const oldestIn = <T>({ items }: Level<T>) => items[Symbol.iterator]().next().value as T;

/**
 * A queue in which namespaces take turns, so that a flood from one does not delay the others. Within a namespace, the
 * highest priority comes first, and then the oldest.
 */
export class FairQueue<T> {
  /** The namespace whose turn is next comes first. Each has at least one level, and its highest comes first. */
  readonly #byNamespace = new Map<string, Level<T>[]>();
  readonly #priorityOf: (item: T) => number;
  #size = 0;

  /** An item's priority must not change while it is queued. */
  constructor(priorityOf: (item: T) => number) {
    this.#priorityOf = priorityOf;
  }

  get size(): number {
    return this.#size;
  }

  shareOf(namespace: string, priority = 0): Share {
    const levels = this.#levelsOf(namespace);
    const held = levels.reduce((sum, { items }) => sum + items.size, 0);
    return { held, holders: this.#byNamespace.size, outranks: priority > (levels.at(-1)?.priority ?? priority) };
  }

  /** How many of the namespace's items have this priority or a higher one. */
  countFrom(namespace: string, priority: number): number {
    return this.#levelsOf(namespace).reduce(
      (sum, level) => sum + (level.priority < priority ? 0 : level.items.size),
      0,
    );
  }

  has(namespace: string, item: T): boolean {
    return this.#levelsOf(namespace).some(({ items }) => items.has(item));
  }

  oldestOfEachPriority(namespace: string): T[] {
    return this.#levelsOf(namespace).map(oldestIn);
  }

  add(namespace: string, item: T): void {
    const [levels, priority] = [this.#levelsOf(namespace), this.#priorityOf(item)];
    const index = levels.findLastIndex((level) => level.priority > priority) + 1;
    if (levels[index]?.priority !== priority) levels.splice(index, 0, { priority, items: new TurnoverSet() });
    const { items } = levels[index] as Level<T>;
    if (!items.has(item)) this.#size++;
    items.add(item);
    this.#byNamespace.set(namespace, levels);
  }

  delete(namespace: string, item: T): void {
    const [levels, priority] = [this.#levelsOf(namespace), this.#priorityOf(item)];
    const level = levels.find((each) => each.priority === priority);
    if (!level?.items.delete(item)) return;
    this.#size--;
    if (level.items.size === 0) levels.splice(levels.indexOf(level), 1);
    if (levels.length === 0) this.#byNamespace.delete(namespace);
  }

  /** Takes out the first item of the namespace whose turn it is. */
  shift(): T | undefined {
    for (const [namespace, levels] of this.#byNamespace) {
      const item = oldestIn(levels[0] as Level<T>);
      this.delete(namespace, item);
      if (this.#byNamespace.delete(namespace)) this.#byNamespace.set(namespace, levels);
      return item;
    }
    return undefined;
  }

  /** The items whose priority is higher than this. */
  *above(priority: number): Generator<T> {
    for (const levels of this.#byNamespace.values()) {
      for (const { items } of levels.filter((level) => level.priority > priority)) yield* items;
    }
  }

  [Symbol.iterator](): Generator<T> {
    return this.above(Number.NEGATIVE_INFINITY);
  }

  #levelsOf(namespace: string): Level<T>[] {
    return this.#byNamespace.get(namespace) ?? [];
  }
}

/**
 * Whether a namespace may have one more of something that is limited. One namespace alone may use the whole limit, so
 * beyond the limit there is still room for those that hold less than an equal share, up to twice the limit in all. One
 * priority alone may use it too, so the first half of that room is also open to higher priorities.
 */
export function isWithinShare(limit: number, total: number, { held, holders, outranks }: Share): boolean {
  if (total < (outranks ? 1.5 * limit : limit)) return true;
  return total < 2 * limit && held < limit / (held > 0 ? holders : holders + 1);
}
