import { Code, type Selection, UsherError } from '@usher/model';
import type { Position } from '@usher/protocol';
import type { Backend } from '../backend.ts';
import type { Indexes } from '../indexes.ts';
import type { Replica, StoreEvent } from '../replica.ts';
import { InitialState } from './initial-state.ts';
import { Projector } from './projection.ts';
import { History, Replay, tooOld } from './replay.ts';
import { SelectorIndex } from './selector-index.ts';
import { type Backlog, Watcher } from './watcher.ts';

export interface WatchOptions {
  /** Gives the changes after this position, in place of what exists. */
  readonly after?: Position;
  /** Called when the watcher has more to give, or has ended. It runs within a write, so it should only take note. */
  readonly wake?: () => void;
}

const closed = () => new UsherError(Code.Unavailable, 'the store was closed');

/** Hands a replica's events to the watchers that they concern. It listens only while there are any. */
export class Watchers {
  readonly #replica: Replica;
  readonly #indexes: Indexes;
  readonly #history: History;
  readonly #all = new Set<Watcher>();
  readonly #index = new SelectorIndex<Watcher>();
  #stopListening: (() => void) | undefined;
  /** A reload has announced changes, and so the replica is no longer at this position, which it still shows. */
  #outdated: Position | undefined;
  #closed = false;

  constructor(backend: Backend, replica: Replica, indexes: Indexes) {
    this.#replica = replica;
    this.#indexes = indexes;
    this.#history = new History(backend);
  }

  get count(): number {
    return this.#all.size;
  }

  async open(selection: Selection, { after, wake = () => {} }: WatchOptions): Promise<Watcher> {
    // Having caught up, the replica is past any position of its epoch that someone else can have been given.
    await this.#replica.sync();
    if (this.#closed) throw closed();
    const head = this.#replica.position as Position;
    if (this.#replica.loading) this.#outdated = head;
    if (!after) return this.#attach(selection, new InitialState(this.#indexes, selection), wake);

    if (after.epoch !== head.epoch || after.sequence > head.sequence || head === this.#outdated) throw tooOld();
    const replay = new Replay(this.#history, { selection, after, until: head.sequence, wake });
    const watcher = this.#attach(selection, replay, wake);
    try {
      await replay.readPage();
      return watcher;
    } catch (caught) {
      watcher.stop();
      throw caught;
    }
  }

  close(): void {
    this.#closed = true;
    for (const watcher of this.#all) watcher.stop(closed());
  }

  #attach(selection: Selection, backlog: Backlog, wake: () => void): Watcher {
    const head = () => (this.#replica.position === this.#outdated ? undefined : this.#replica.position);
    const detach = () => {
      unfile();
      this.#all.delete(watcher);
      if (this.#all.size > 0) return;
      this.#stopListening?.();
      this.#stopListening = undefined;
    };
    const watcher = new Watcher({ backlog, head, wake, detach });
    const unfile = this.#index.add(selection, watcher);
    this.#all.add(watcher);
    this.#stopListening ??= this.#replica.listen((event) => this.#dispatch(event));
    return watcher;
  }

  #dispatch(event: StoreEvent): void {
    const { loading, position } = this.#replica;
    if (loading) this.#outdated = position;
    const groups = this.#index.concerned(event.before?.object, event.after?.object);
    if (groups.length === 0) return;
    const from = position && !loading ? { ...position, sequence: position.sequence - 1 } : undefined;
    const projector = new Projector(event, from);
    for (const { selection, members } of groups) {
      const projection = projector.through(selection);
      if (!projection) continue;
      const change = [projection, projector] as const;
      for (const watcher of members) watcher.push(change);
    }
  }
}
