import type { ClusterBounds, GlobalFleet } from '@usher/model';
import type { DemandGroup } from './demand-history.ts';

/** One fleet in one cluster. */
export interface FleetState {
  /** It is undefined if nothing applies the plan to this fleet. */
  readonly sizedBy: 'worker' | 'webhook' | undefined;
  /** Why the cluster's worker does not size the fleet. */
  readonly problem?: string;
  readonly inUse: number;
  readonly ready: number;
  readonly starting: number;
  readonly slots?: number;
  /** The slots that no match takes. */
  readonly slotsForNew?: number;
  readonly heldSpare?: number;
  /** A quarter of its starting servers are long overdue. */
  readonly stalled: boolean;
  /** Matches that end each second. */
  readonly endingRate: number;
  /** Requests that it serves each second. */
  readonly servedRate: number;
  /** The time from a need to a Ready server: the start-up, and a webhook's interval. */
  readonly leadSeconds: number;
  readonly measuredStartupSeconds?: number;
}

export interface ClusterState {
  readonly name: string;
  readonly region: string;
  readonly live: boolean;
  readonly drained: boolean;
  /** No request of the global fleet's namespace can reach it. */
  readonly unrouted?: boolean;
  /** It is undefined for a cluster that policies lead to and that the global fleet does not list. */
  readonly bounds: ClusterBounds | undefined;
  /** In the order of the global fleet's fleets. */
  readonly fleets: readonly FleetState[];
}

/** All that a plan is made from. */
export interface Situation {
  readonly spec: GlobalFleet['spec'];
  readonly clusters: readonly ClusterState[];
  readonly groups: readonly DemandGroup[];
  /** The time of day, as `Date.now()` gives it. */
  readonly time: number;
}

/** A region or a cluster that might be lost. */
export interface Loss {
  readonly name: string;
  readonly clusters: readonly ClusterState[];
}

export const isOpen = ({ live, drained }: ClusterState): boolean => live && !drained;

export function lossesOf(clusters: readonly ClusterState[], unit: GlobalFleet['spec']['survive']): Loss[] {
  if (unit === 'None') return [];
  if (unit === 'Cluster') return clusters.map((cluster) => ({ name: cluster.name, clusters: [cluster] }));
  const regions = [...new Set(clusters.map(({ region }) => region))];
  return regions.map((name) => ({ name, clusters: clusters.filter(({ region }) => region === name) }));
}
