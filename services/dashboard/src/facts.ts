import type { SpareTarget } from '@usher/model';
import type { Cluster } from '@usher/protocol';
import { compareText } from '@usher/util';
import type { FleetCondition, FleetView } from './views.ts';

/** All that the dashboard knows of a cluster at one moment. Every statement about a cluster is derived from this. */
export interface ClusterFacts extends Omit<Cluster['status'], 'capacity' | 'fleets'> {
  readonly name: string;
  /** The fleets as a worker last reported them. */
  readonly fleets: readonly FleetView[];
  /** Whether a worker is reporting them now. */
  readonly isReported: boolean;
}

export const fleetKey = ({ namespace, name }: Pick<FleetView, 'namespace' | 'name'>) => `${namespace}/${name}`;

function conditionOf({ ready, missing, desired }: Omit<FleetView, 'condition'>, spare?: number): FleetCondition {
  if (missing > 0) return 'short';
  if (ready > 0) return 'serving';
  return desired === 0 || spare === 0 ? 'resting' : 'out';
}

/** Joins a heartbeat's counts of servers, what it says of each Fleet object, and the plan's spares. */
function fleetsOf(
  { capacity, fleets: supplies = [] }: Cluster['status'],
  targets: readonly SpareTarget[],
): FleetView[] {
  const spares = new Map(
    targets.flatMap(({ namespace, fleets }) => fleets.map(({ name, spare }) => [fleetKey({ namespace, name }), spare])),
  );
  const fleets = new Map<string, Omit<FleetView, 'condition'>>();
  for (const { namespace, fleet: name, ready, allocated } of capacity) {
    fleets.set(fleetKey({ namespace, name }), { namespace, name, ready, allocated, missing: 0, hostFaults: [] });
  }
  for (const { namespace, name, starting, freeSlots, desired, replicas, hostFaults } of supplies) {
    const key = fleetKey({ namespace, name });
    const { ready = 0, allocated = 0 } = fleets.get(key) ?? {};
    const isStuck = !freeSlots && desired !== undefined && replicas !== undefined;
    const missing = isStuck ? Math.max(0, desired - replicas) : 0;
    fleets.set(key, { namespace, name, ready, allocated, starting, freeSlots, desired, missing, hostFaults });
  }
  return [...fleets]
    .sort(([a], [b]) => compareText(a, b))
    .map(([key, fleet]) => ({ ...fleet, condition: conditionOf(fleet, spares.get(key)) }));
}

/** `targets` is what the capacity plans ask of the cluster. */
export function factsOf(
  { metadata, status }: Cluster,
  targets: readonly SpareTarget[],
  earlier: ClusterFacts | undefined,
): ClusterFacts {
  const { capacity: _, ...rest } = status;
  const isReported = status.workers.some(({ preferred }) => preferred);
  const fleets = isReported ? fleetsOf(status, targets) : (earlier?.fleets ?? []);
  return { ...rest, name: metadata.name, fleets, isReported };
}
