import type { Selection } from '@usher/model';
import type { Entry } from '@usher/protocol';
import type { Indexes } from '../indexes.ts';
import type { Projection } from './projection.ts';
import type { Backlog } from './watcher.ts';

const PAGE = 256;

/**
 * What a selection held at the moment when a watch began. It walks the live store at the reader's pace and copies
 * nothing but the objects that change before it gets to them.
 */
export class InitialState implements Backlog {
  readonly position = undefined;
  readonly #indexes: Indexes;
  readonly #selection: Selection;
  /** By key, what the selection held at the start. */
  readonly #overtaken = new Map<string, Entry | undefined>();
  /** Unset once the walk is over. */
  #cursor: string | undefined = '';
  /** In reverse order. */
  #page: Entry[] = [];

  constructor(indexes: Indexes, selection: Selection) {
    this.#indexes = indexes;
    this.#selection = selection;
  }

  get done(): boolean {
    return this.#cursor === undefined && this.#page.length === 0;
  }

  notice({ entry: { key }, before }: Projection): void {
    if (this.#cursor !== undefined && key > this.#cursor && !this.#overtaken.has(key)) this.#overtaken.set(key, before);
  }

  next(): Projection | undefined {
    while (this.#page.length === 0 && this.#cursor !== undefined) {
      const { entries, cursor } = this.#indexes.page(this.#selection, { cursor: this.#cursor, limit: PAGE });
      const late = cursor === undefined ? [...this.#overtaken.values()].filter((entry) => entry !== undefined) : [];
      this.#page = [...entries.filter(({ key }) => !this.#overtaken.has(key)), ...late].reverse();
      this.#cursor = cursor;
    }
    const entry = this.#page.pop();
    return entry && { type: 'ADDED', entry };
  }
}
