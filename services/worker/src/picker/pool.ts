import { type GameServer, Multimap, type ServerSelector } from '@usher/model';
import { nodeOf, type View } from './view.ts';

/** A server's place in the indexes, which outlasts changes that leave its terms as they were. */
export interface Slot {
  server: GameServer;
}

// No label key holds "=" or "[", so these never collide.
const labelTerm = (key: string, value: string) => `${key}=${value}`;
const listTerm = (name: string, value: string) => JSON.stringify([name, value]);

function termsOf({ metadata, status }: GameServer): string[] {
  const terms: string[] = [];
  for (const [key, value] of Object.entries(metadata.labels ?? {})) terms.push(key, labelTerm(key, value));
  for (const [name, { values }] of Object.entries(status.lists ?? {})) {
    for (const value of values) terms.push(listTerm(name, value));
  }
  return terms;
}

export interface Candidates {
  readonly size: number;
  readonly sets: readonly ReadonlySet<Slot>[];
}

/** The servers of one namespace in one state, with an inverted index on their labels and list values. */
export class Pool {
  readonly views = new Map<string, View>();
  readonly byNode = new Multimap<string, Slot>();
  readonly #all = new Set<Slot>();
  readonly #byTerm = new Multimap<string, Slot>();

  add(slot: Slot): void {
    this.#all.add(slot);
    this.byNode.add(nodeOf(slot.server), slot);
    for (const term of termsOf(slot.server)) this.#byTerm.add(term, slot);
    for (const view of this.views.values()) view.add(slot.server);
  }

  delete(slot: Slot): void {
    this.#all.delete(slot);
    this.byNode.delete(nodeOf(slot.server), slot);
    for (const term of termsOf(slot.server)) this.#byTerm.delete(term, slot);
    for (const view of this.views.values()) view.delete(slot.server);
  }

  /** Puts a new version of a server, on the same node, in its slot. */
  replace(slot: Slot, server: GameServer): void {
    const old = slot.server;
    slot.server = server;
    if (old.metadata.labels !== server.metadata.labels || old.status.lists !== server.status.lists) {
      const gone = new Set(termsOf(old));
      for (const term of termsOf(server)) if (!gone.delete(term)) this.#byTerm.add(term, slot);
      for (const term of gone) this.#byTerm.delete(term, slot);
    }
    for (const view of this.views.values()) {
      view.delete(old);
      view.add(server);
    }
  }

  /** The fewest servers that the index knows to include every match. */
  candidates({ labels, lists }: ServerSelector): Candidates {
    let fewest: Candidates = { size: this.#all.size, sets: [this.#all] };
    const consider = (terms: readonly string[]) => {
      const sets = terms.map((term) => this.#byTerm.get(term));
      const size = sets.reduce((sum, set) => sum + set.size, 0);
      if (size < fewest.size) fewest = { size, sets };
    };
    for (const { key, operator, values } of labels) {
      if (operator === 'In') consider([...new Set(values)].map((value) => labelTerm(key, value)));
      if (operator === 'Exists') consider([key]);
    }
    for (const { name, contains } of lists) if (contains !== '') consider([listTerm(name, contains)]);
    return fewest;
  }
}
