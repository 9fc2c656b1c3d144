import { isHeld } from '@usher/fleet';
import { fleetOf, type GameServer, isFleet, isGameServer, type Resource } from '@usher/model';
import type { FleetSupply } from '@usher/protocol';
import type { StoreEvent } from '@usher/store';
import { fleetKey } from './fleet-index.ts';

/** How long Agones and Kubernetes may take to create a server and give it a node, before it counts as missing. */
const PLACEMENT_MS = 10_000;

interface Tally {
  readonly namespace: string;
  readonly name: string;
  /** It is undefined if there is no Fleet object. */
  desired: number | undefined;
  /** The servers that have a node and have not ended, and those of them that are not Ready yet. */
  placed: number;
  starting: number;
  /** The servers that have become due in the last PLACEMENT_MS, oldest first, and their sum. */
  readonly due: { readonly at: number; readonly count: number }[];
  dueCount: number;
}

const isOnItsWay = ({ status }: GameServer) => status.state === 'Scheduled' || status.state === 'RequestReady';

const isPlaced = (object: Resource | undefined): object is GameServer =>
  isGameServer(object) &&
  object.metadata.deletionTimestamp === undefined &&
  (isOnItsWay(object) || isHeld(object) || object.status.state === 'Ready');

/**
 * Follows the fleets that Agones keeps. A worker cannot see their nodes' room, so it tells that a fleet is short from
 * the servers that are overdue: a server becomes due when the fleet grows or another ends.
 */
export class AgonesSupply {
  readonly #tallies = new Map<string, Tally>();

  take({ before, after }: Pick<StoreEvent, 'before' | 'after'>): void {
    const [was, is] = [before?.object, after?.object];
    if (isPlaced(was)) this.#count(was, -1);
    if (isPlaced(is)) this.#count(is, 1);
    else if (isPlaced(was)) this.#expect(this.#tallyOf(was, fleetOf(was)), 1);

    const fleet = [is, was].find(isFleet);
    if (!fleet) return;
    const tally = this.#tallyOf(fleet, fleet.metadata.name);
    const desired = isFleet(is) ? (is.spec.replicas ?? 0) : undefined;
    this.#expect(tally, (desired ?? 0) - (tally.desired ?? 0));
    tally.desired = desired;
  }

  supply(): FleetSupply[] {
    return [...this.#tallies].flatMap(([key, tally]) => {
      const { namespace, name, desired, placed, starting } = tally;
      if (desired === undefined && placed === 0) this.#tallies.delete(key);
      if (desired === undefined) return [];
      this.#forgetOverdue(tally);
      const replicas = Math.max(placed, Math.min(desired, placed + tally.dueCount));
      return { namespace, name, starting, desired, replicas, hostFaults: [] };
    });
  }

  #count(server: GameServer, change: 1 | -1): void {
    const tally = this.#tallyOf(server, fleetOf(server));
    tally.placed += change;
    if (isOnItsWay(server)) tally.starting += change;
  }

  #expect(tally: Tally, count: number): void {
    this.#forgetOverdue(tally);
    if (count <= 0) return;
    tally.due.push({ at: performance.now(), count });
    tally.dueCount += count;
  }

  #forgetOverdue(tally: Tally): void {
    const cutoff = performance.now() - PLACEMENT_MS;
    while (tally.due[0] && tally.due[0].at <= cutoff) tally.dueCount -= tally.due.shift()?.count ?? 0;
  }

  #tallyOf({ metadata: { namespace } }: Resource, name = ''): Tally {
    const key = fleetKey(namespace, name);
    let tally = this.#tallies.get(key);
    if (!tally) {
      tally = { namespace, name, desired: undefined, placed: 0, starting: 0, due: [], dueCount: 0 };
      this.#tallies.set(key, tally);
    }
    return tally;
  }
}
