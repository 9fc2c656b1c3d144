import { isHeld, portsOf } from '@usher/fleet';
import { Code, type GameServer, keyOf, UsherError } from '@usher/model';
import {
  type Entry,
  HOST_WATCH_MS,
  type HostChanges,
  type HostWatch,
  type Orphan,
  PAGE_BYTES,
  type Position,
} from '@usher/protocol';
import { Condition } from '@usher/runtime';
import type { Store } from '@usher/store';
import { jsonBytes, Multimap, own } from '@usher/util';
import { type FleetIndex, fleetKey, hostKey, hostKeyOf } from './fleet-index.ts';
import { siblingsOf } from './predecessors.ts';

const MAX_ORPHANS = 500;

/** Tells each host of changes to its own servers, and of nothing else. It keeps nothing between a host's calls. */
export class HostWatches {
  readonly #store: Store;
  readonly #index: FleetIndex;
  /** By the key of the host. */
  readonly #waiting = new Multimap<string, Condition>();
  readonly #all = new Set<Condition>();
  #closed = false;

  constructor(store: Store, index: FleetIndex) {
    this.#store = store;
    this.#index = index;
    store.follow(({ before, after }) => {
      for (const entry of this.#waiting.size > 0 ? [before, after] : []) {
        for (const condition of this.#waiting.get(hostKeyOf(entry?.object) ?? '')) condition.notifyAll();
      }
    });
  }

  /** Answers as soon as the host's stored servers differ from those that it knows. */
  async watch(request: HostWatch): Promise<HostChanges> {
    const store = this.#store;
    const key = hostKey(request.namespace, request.host);
    const changes = new Condition();
    const differs = () => Object.values(this.#compare(request)).some(({ length }) => length > 0);
    await store.sync();
    this.#waiting.add(key, changes);
    this.#all.add(changes);
    await changes.until(() => this.#closed || request.atOnce || differs(), HOST_WATCH_MS);
    this.#all.delete(changes);
    this.#waiting.delete(key, changes);
    if (this.#closed) throw new UsherError(Code.Unavailable, 'the worker is stopping');
    if (store.isLoading) await store.sync();

    const { changed, missing } = this.#compare(request);
    const hasStart = changed.some(({ object }) => object.status.state === 'Starting');
    const neighbours = hasStart ? store.getByIndex<GameServer>('node', request.nodeName) : [];
    let room = PAGE_BYTES;
    const fits = (entry: Entry, place: number) => {
      room -= jsonBytes(entry);
      return place === 0 || room >= 0;
    };
    return {
      position: store.position as Position,
      fleetExists: store.get(fleetKey(request.namespace, request.fleetName)) !== undefined,
      changed: changed.filter(fits),
      missing,
      orphans: this.#orphansFor(request).slice(0, MAX_ORPHANS),
      portsInUse: [...new Set(neighbours.flatMap(({ object }) => portsOf(object)))],
    };
  }

  /** Ends the watches, so that their hosts turn to another worker without waiting for a timeout. */
  close(): void {
    this.#closed = true;
    for (const condition of this.#all) condition.notifyAll();
  }

  #compare({ namespace, host, known }: HostWatch) {
    const entries = this.#index.serversOf(hostKey(namespace, host));
    const stored = new Set(entries.map(({ object }) => object.metadata.uid));
    return {
      changed: entries.filter(({ object, version }) => own(known, object.metadata.uid ?? '') !== version),
      missing: Object.keys(known).filter((uid) => known[uid] !== '' && !stored.has(uid)),
    };
  }

  #orphansFor(request: HostWatch): Orphan[] {
    return siblingsOf(this.#index, request)
      .flatMap((host) => (host.status.silentSince ? this.#index.serversOf(keyOf(host)) : []))
      .map(({ object: server }) => {
        const { name, uid = '' } = server.metadata;
        return { name, uid, held: isHeld(server), ports: portsOf(server) };
      });
  }
}
