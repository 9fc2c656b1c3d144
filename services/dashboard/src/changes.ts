import { type ClusterFacts, fleetKey } from './facts.ts';
import { RingBuffer } from './ring-buffer.ts';
import type { Scope } from './scope.ts';
import type { Change, ChangeType, FleetCondition, FleetView } from './views.ts';

const KEPT_CHANGES = 50;
/** A busy fleet can run out every few seconds, so such changes are kept apart, where they push out no others. */
const KEPT_SUPPLY_CHANGES = 20;
/** Of those, each fleet shows only its last few, so that the graver changes stay in view. */
const SHOWN_PER_FLEET = 2;
const MAX_BUFFERS = 1000;

/** By a fleet's earlier condition, and then its later one. A fleet that rests or wakes has not run out. */
const SUPPLY_CHANGES: Record<FleetCondition, Partial<Record<FleetCondition, ChangeType>>> = {
  serving: { short: 'short', out: 'out' },
  short: { serving: 'filled', out: 'out' },
  out: { serving: 'ready', short: 'short' },
  resting: { short: 'short' },
};

export type Noticed = Omit<Change, 'time'>;

const isOfSupply = ({ fleet, node }: Noticed) => fleet !== undefined && node === undefined;

function fleetChanges(cluster: string, before: FleetView, after: FleetView): Noticed[] {
  const place = { cluster, namespace: after.namespace, fleet: after.name };
  const type = SUPPLY_CHANGES[before.condition][after.condition];
  const changes: Noticed[] = type ? [{ ...place, type }] : [];
  // A worker that has just started has yet to look at its fleets' hosts.
  if (before.starting === undefined || after.starting === undefined) return changes;
  for (const { nodeName: node, state } of after.hostFaults) {
    const isKnown = before.hostFaults.some((fault) => fault.nodeName === node && fault.state === state);
    if (!isKnown) changes.push({ ...place, node, type: `host-${state}` });
  }
  for (const { nodeName: node } of before.hostFaults) {
    if (!after.hostFaults.some(({ nodeName }) => nodeName === node))
      changes.push({ ...place, node, type: 'host-back' });
  }
  return changes;
}

/**
 * Compares each aspect of a cluster on its own, so that none hides another. Either side is undefined if the router did
 * not know the cluster then. A `host-back` only means that the host is no longer among the faults.
 */
export function changesBetween(cluster: string, before?: ClusterFacts, after?: ClusterFacts): Noticed[] {
  const changes: Noticed[] = [];
  if (Boolean(before?.drained) !== Boolean(after?.drained)) {
    changes.push({ cluster, type: after?.drained ? 'drained' : 'undrained' });
  }
  if (!before || !after) return changes;
  if (before.health !== after.health) changes.push({ cluster, type: after.health });
  if ((before.breaker === 'closed') !== (after.breaker === 'closed')) {
    changes.push({ cluster, type: after.breaker === 'closed' ? 'closed' : 'open' });
  }
  const earlier = new Map(before.fleets.map((fleet) => [fleetKey(fleet), fleet]));
  for (const fleet of after.fleets)
    changes.push(...fleetChanges(cluster, earlier.get(fleetKey(fleet)) ?? fleet, fleet));
  return changes;
}

function latestOfEachFleet(newestFirst: readonly Change[]): Change[] {
  const counts = new Map<string, number>();
  return newestFirst.filter(({ cluster, namespace, fleet }) => {
    const key = `${cluster}/${namespace}/${fleet}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    return count <= SHOWN_PER_FLEET;
  });
}

/** Keeps recent changes, so that a page opened later can show what happened. No namespace pushes out another's. */
export class ChangeHistory {
  /** The buffer that was written to longest ago comes first. */
  readonly #buffers = new Map<string, RingBuffer<Change>>();

  add(change: Change): void {
    const key = `${isOfSupply(change)}/${change.namespace ?? ''}`;
    const buffer = this.#buffers.get(key) ?? new RingBuffer(isOfSupply(change) ? KEPT_SUPPLY_CHANGES : KEPT_CHANGES);
    buffer.push(change);
    this.#buffers.delete(key);
    this.#buffers.set(key, buffer);
    const [oldest = ''] = this.#buffers.keys();
    if (this.#buffers.size > MAX_BUFFERS) this.#buffers.delete(oldest);
  }

  /** Returns the changes within the scope, newest first. `clusters` are those that the scope shows. */
  read(scope: Scope, clusters: ReadonlySet<string>): Change[] {
    const belongs = ({ cluster, namespace, node }: Change) => {
      if (namespace === undefined) return scope.isEverything || clusters.has(cluster);
      return node === undefined ? scope.counts(namespace, cluster) : scope.lists(namespace, cluster);
    };
    const newest = (a: Change, b: Change) => b.time - a.time;
    const all = [...this.#buffers.values()].flatMap((buffer) => buffer.newestFirst().filter(belongs)).sort(newest);
    return [
      ...all.filter((change) => !isOfSupply(change)).slice(0, KEPT_CHANGES),
      ...latestOfEachFleet(all.filter(isOfSupply)).slice(0, KEPT_SUPPLY_CHANGES),
    ].sort(newest);
  }
}
