import { isHeld, isInService, withheldReason } from '@usher/fleet';
import {
  fleetOf,
  type GameServer,
  isCandidate,
  isGameServer,
  isHost,
  objectKey,
  type Resource,
  type WithheldReason,
} from '@usher/model';
import type { Store } from '@usher/store';

export interface Tally {
  inUse: number;
  /** The servers in use whose hosts are not in service. */
  outOfService: number;
  ready: number;
  /** How many servers have become Allocated since counting began. */
  allocations: number;
  hosts: number;
  /** The slots of the hosts that are in service. */
  slots: number;
}

const OUT_OF_SERVICE: readonly unknown[] = ['silent', 'cordoned', 'draining'] satisfies WithheldReason[];

const isAllocated = (object: Resource | undefined) => isGameServer(object) && object.status.state === 'Allocated';
const newTally = (): Tally => ({ inUse: 0, outOfService: 0, ready: 0, allocations: 0, hosts: 0, slots: 0 });

/** Counts the servers and hosts of every fleet in a store, change by change. */
export class FleetTallies {
  /** Stops the counting. */
  readonly close: () => void;
  readonly #tallies = new Map<string, Tally>();

  /** `onUse` is called when the number of servers in use may have changed. */
  constructor(store: Store, onUse: () => void) {
    this.close = store.follow(({ before, after }) => {
      this.#count(before?.object, -1);
      const tally = this.#count(after?.object, 1);
      const [was, is] = [isAllocated(before?.object), isAllocated(after?.object)];
      if (tally && before && is && !was) tally.allocations++;
      if (was !== is) onUse();
    });
  }

  of(fleetKey: string): Readonly<Tally> {
    return this.#tallies.get(fleetKey) ?? newTally();
  }

  /** Forgets the fleets that have no server and no host, other than those in `kept`. */
  prune(kept: ReadonlySet<string>): void {
    for (const [key, { inUse, ready, hosts }] of this.#tallies) {
      if (inUse === 0 && ready === 0 && hosts === 0 && !kept.has(key)) this.#tallies.delete(key);
    }
  }

  #count(object: Resource | undefined, change: 1 | -1): Tally | undefined {
    const fleet = isHost(object) ? object.status.fleetName : isGameServer(object) ? fleetOf(object) : undefined;
    if (!object || !fleet) return undefined;
    const key = objectKey('Fleet', object.metadata.namespace, fleet);
    const tally = this.#tallies.get(key) ?? newTally();
    this.#tallies.set(key, tally);
    if (isHost(object)) {
      tally.hosts += change;
      if (isInService(object)) tally.slots += change * object.status.slots;
    } else if (object.metadata.deletionTimestamp === undefined) {
      const server = object as GameServer;
      if (isHeld(server)) tally.inUse += change;
      else if (isCandidate(server)) tally.ready += change;
      if (isHeld(server) && OUT_OF_SERVICE.includes(withheldReason(server))) tally.outOfService += change;
    }
    return tally;
  }
}
