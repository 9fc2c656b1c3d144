import { Code, type Fleet, type GameServer, keyOf, type Resource, type Selection, UsherError } from '@usher/model';
import type { Entry, EntryPage, Position } from '@usher/protocol';
import { Condition, type Log, throttledWarn } from '@usher/runtime';
import type { Backend } from './backend.ts';
import { Cache, type StoreEvent } from './cache.ts';
import { Committer } from './committer.ts';
import { type DraftListener, DraftState } from './draft.ts';
import { Indexes, type IndexName, type PageOptions } from './indexes.ts';
import type { Decision, Draft, Transaction, TransactionResult } from './transaction.ts';
import { type StoreWatchOptions, WatchBroadcaster } from './watch/broadcaster.ts';
import type { Watcher } from './watch/watcher.ts';

const RETRY_MS = 100;

/** A cache over a backend, which follows it in the background. Reads are from the cache; `sync` makes them current. */
export class Store {
  readonly backend: Backend;
  readonly #cache: Cache;
  readonly #indexes: Indexes;
  readonly #draft: DraftState;
  readonly #committer: Committer;
  readonly #watchers: WatchBroadcaster;
  readonly #closing = new Condition();
  #closed = false;

  constructor(backend: Backend, log: Log) {
    this.backend = backend;
    this.#cache = new Cache(backend);
    this.#indexes = new Indexes(this.#cache);
    this.#draft = new DraftState(this.#cache);
    this.#committer = new Committer(backend, this.#cache, this.#draft);
    this.#watchers = new WatchBroadcaster(backend, this.#cache, this.#indexes);
    void this.#follow(log);
  }

  /** Every change up to here has been announced. Unset until the store has loaded. */
  get position(): Position | undefined {
    return this.#cache.position;
  }

  /** Whether `get` and `follow` have the objects, from the backend or from `preload`. */
  get hasContent(): boolean {
    return this.position !== undefined || this.#cache.isPreloaded;
  }

  /** Whether the cache is halfway through a new snapshot, in which objects seem to be missing. */
  get isLoading(): boolean {
    return this.#cache.loading;
  }

  /** Gives a store that has not loaded yet another process's copy of some objects, to stand in until it has. */
  preload(entries: readonly Entry[]): void {
    this.#cache.preload(entries);
  }

  /** Why the backend cannot be followed at present, and since when by `performance.now()`. */
  get failure(): { readonly reason: string; readonly since: number } | undefined {
    return this.#cache.failure;
  }

  /** The time that processes sharing this store agree on. Use it for every time that is stored and later compared. */
  now(): number {
    return this.backend.now?.() ?? Date.now();
  }

  get watcherCount(): number {
    return this.#watchers.count;
  }

  /** Catches up with everything that was committed before this call, or throws a BackendError. */
  sync(): Promise<void> {
    return this.#cache.sync();
  }

  /** Waits for a condition on the store's content or health. Says whether it held in time. */
  until(condition: () => boolean, timeoutMs: number): Promise<boolean> {
    return this.#cache.moved.until(condition, timeoutMs);
  }

  get<T extends Resource = Resource>(key: string): Entry<T> | undefined {
    return this.#cache.entries.get(key) as Entry<T> | undefined;
  }

  getByIndex<T extends Resource = Resource>(index: IndexName, value: string): Entry<T>[] {
    return this.#indexes.get(index, value) as Entry<T>[];
  }

  serversOf({ metadata }: Fleet): GameServer[] {
    return this.getByIndex<GameServer>('fleet', `${metadata.namespace}/${metadata.name}`).map(({ object }) => object);
  }

  list(selection: Selection = {}, options: PageOptions = {}): EntryPage {
    return { position: this.#loadedPosition(), ...this.#indexes.page(selection, options) };
  }

  /** Like `list`, without holding up writes. An object may be newer than the position, as on a list's later pages. */
  async listInTurns(selection: Selection, options: PageOptions): Promise<EntryPage> {
    return { position: this.#loadedPosition(), ...(await this.#indexes.pageInTurns(selection, options)) };
  }

  /**
   * Catches up, and starts a watcher that gives what the selection holds as ADDED, and then its changes. Throws
   * OUT_OF_RANGE if the log does not reach back to `after`.
   */
  watch(selection: Selection = {}, options: StoreWatchOptions = {}): Promise<Watcher> {
    return this.#watchers.open(selection, options);
  }

  /** Tells of what exists, as creations, and then of every committed change. Gives the way to stop. */
  follow(listener: (event: StoreEvent) => void): () => void {
    for (const after of this.#cache.entries.values()) listener({ key: after.key, after, version: after.version });
    return this.#cache.listen(listener);
  }

  /** Like `follow`, but for objects as the next transaction will see them: a write shows from when it is decided. */
  followDraft(listener: DraftListener): void {
    this.#draft.follow(listener);
  }

  transact<T>(transaction: Transaction<T>): Promise<TransactionResult<T>> {
    return this.#committer.transact(transaction);
  }

  /** A transaction on one object, which throws UNAVAILABLE unless it is known to have been committed. */
  async write<T>(decide: (draft: Draft) => Decision<T>): Promise<{ result: T; version?: string }> {
    const transacted = await this.transact({ decide });
    if (transacted.status === 'done') return transacted;
    const doubt = transacted.status === 'unknown' ? '; the write may or may not have happened' : '';
    throw new UsherError(Code.Unavailable, `${transacted.reason}${doubt}`);
  }

  /** Gives the new version. */
  async create(object: Resource): Promise<string> {
    const { version = '' } = await this.write((draft) => {
      if (draft.get(keyOf(object))) throw new UsherError(Code.AlreadyExists, `${keyOf(object)} already exists`);
      return { result: null, put: object };
    });
    return version;
  }

  /** Replaces an object, provided that it is still at `expected` if that is given. Gives the new version. */
  async update(object: Resource, expected?: string): Promise<string> {
    const { version = '' } = await this.write((draft) => {
      checkCurrent(draft, keyOf(object), expected);
      return { result: null, put: object };
    });
    return version;
  }

  async delete(key: string, expected?: string): Promise<void> {
    await this.write((draft) => {
      checkCurrent(draft, key, expected);
      return { result: null, delete: key };
    });
  }

  /** Ends the watchers, finishes the transactions that have begun, and closes the backend. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#closing.notifyAll();
    this.#watchers.close();
    await this.#committer.idle();
    await this.backend.close();
  }

  #loadedPosition(): Position {
    if (!this.position) throw new UsherError(Code.Unavailable, this.failure?.reason ?? 'not loaded yet');
    return this.position;
  }

  async #follow(log: Log): Promise<void> {
    const warn = throttledWarn(log);
    for (let failures = 0; !this.#closed; ) {
      try {
        await this.sync();
        if (failures > 1) log.info({ backend: this.backend.name }, 'the backend answers');
        failures = 0;
        await this.backend.waitForChange(this.position as Position);
      } catch (caught) {
        if (this.#closed) return;
        // The first try usually comes before the connection is up.
        if (++failures > 1) warn('backend', { error: UsherError.from(caught).message }, 'the backend does not answer');
        await this.#closing.wait(RETRY_MS);
      }
    }
  }
}

/** Throws unless the object exists, and is at the version if one is given. */
export function checkCurrent(draft: Draft, key: string, expected: string | undefined): void {
  if (!draft.get(key)) throw new UsherError(Code.NotFound, `${key} does not exist`);
  if (expected !== undefined && draft.versionOf(key) !== expected) {
    throw new UsherError(Code.Aborted, `${key} has changed since resourceVersion ${expected}`);
  }
}
