import { Multimap, type Resource, type Selection, selects } from '@usher/model';
import { FIELD_ATTRIBUTES, type Term, termsOf } from './terms.ts';

/** The members whose selections mean the same. */
export interface Group<T> {
  readonly selection: Selection;
  readonly members: Set<T>;
}

interface Shelf<T> extends Term {
  /** How many groups have this term, filed under it or not. */
  users: number;
  readonly groups: Set<FiledGroup<T>>;
}

interface FiledGroup<T> extends Group<T> {
  readonly shelves: readonly Shelf<T>[];
  filedUnder?: Shelf<T>;
}

/** Negative terms come last, since each one in use is tested against every change. */
function rarest<T>(shelves: readonly Shelf<T>[]): Shelf<T> | undefined {
  return shelves.toSorted((a, b) => Number(!a.needs) - Number(!b.needs) || a.users - b.users)[0];
}

/**
 * Finds the selections that a change concerns without looking at the others. Each group is filed under just one of
 * its terms, the rarest. When that lets through a change which another term refuses, the group moves to that other
 * term, so groups settle under whatever keeps changes away from them.
 */
export class SelectorIndex<T> {
  readonly #groups = new Map<string, FiledGroup<T>>();
  readonly #shelves = new Map<string, Shelf<T>>();
  /** The shelves that hold groups: by the attribute and value that they need, or else negative. */
  readonly #positive = new Map<string, Multimap<string | undefined, Shelf<T>>>();
  readonly #negative = new Set<Shelf<T>>();

  /** Gives the way to remove the member, which is to be taken once. */
  add(selection: Selection, member: T): () => void {
    const terms = termsOf(selection);
    const id = String(terms.map((term) => term.id).sort());
    const group = this.#groups.get(id) ?? { selection, members: new Set(), shelves: terms.map((t) => this.#use(t)) };
    this.#groups.set(id, group);
    if (!group.filedUnder) this.#file(group, rarest(group.shelves));
    group.members.add(member);
    return () => {
      group.members.delete(member);
      if (group.members.size > 0) return;
      this.#file(group, undefined);
      this.#groups.delete(id);
      for (const shelf of group.shelves) if (--shelf.users === 0) this.#shelves.delete(shelf.id);
    };
  }

  /** The groups that select either object. */
  concerned(before: Resource | undefined, after: Resource | undefined): Group<T>[] {
    const met: Shelf<T>[] = [];
    if (before) this.#collect(before, undefined, met);
    if (after) this.#collect(after, before, met);
    if (met.length === 0) return [];
    const passes = ({ selection }: { selection: Selection }) =>
      (before && selects(selection, before)) || (after && selects(selection, after));
    const concerned: Group<T>[] = [];
    for (const group of [...new Set(met)].flatMap(({ groups }) => [...groups])) {
      if (passes(group)) concerned.push(group);
      else this.#file(group, rarest(group.shelves.filter((shelf) => !passes(shelf))) ?? group.filedUnder);
    }
    return concerned;
  }

  /** Finds the shelves whose term the object meets. What it shares with `seen` has been looked up already. */
  #collect(object: Resource, seen: Resource | undefined, met: Shelf<T>[]): void {
    const { labels } = object.metadata;
    for (const key in labels) if (labels[key] !== seen?.metadata.labels?.[key]) this.#lookUp(key, labels[key], met);
    for (const { attribute, read } of FIELD_ATTRIBUTES) {
      if (!seen || read(seen) !== read(object)) this.#lookUp(attribute, read(object), met);
    }
    for (const shelf of this.#negative) if (selects(shelf.selection, object)) met.push(shelf);
  }

  #lookUp(attribute: string, value: string | undefined, met: Shelf<T>[]): void {
    const byValue = this.#positive.get(attribute);
    if (!byValue) return;
    for (const shelf of byValue.get(value)) met.push(shelf);
    for (const shelf of byValue.get(undefined)) met.push(shelf);
  }

  #use(term: Term): Shelf<T> {
    const shelf = this.#shelves.get(term.id) ?? { ...term, users: 0, groups: new Set() };
    this.#shelves.set(term.id, shelf);
    shelf.users++;
    return shelf;
  }

  #file(group: FiledGroup<T>, to: Shelf<T> | undefined): void {
    const from = group.filedUnder;
    if (from === to) return;
    group.filedUnder = to;
    if (from?.groups.delete(group) && from.groups.size === 0) this.#list(from, 'delete');
    if (to?.groups.add(group).size === 1) this.#list(to, 'add');
  }

  #list(shelf: Shelf<T>, action: 'add' | 'delete'): void {
    if (!shelf.needs) return void this.#negative[action](shelf);
    const { attribute, values } = shelf.needs;
    const byValue = this.#positive.get(attribute) ?? new Multimap();
    for (const value of values) byValue[action](value, shelf);
    if (byValue.size > 0) this.#positive.set(attribute, byValue);
    else this.#positive.delete(attribute);
  }
}
