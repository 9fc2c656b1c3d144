// These types are what the router sends to its own page. The two ship together, so this is not a public format. Times
// are milliseconds since 1970, by the router's clock.

import type { HostStatus } from '@usher/model';
import type { BreakerState, HostFault, Report } from '@usher/protocol';

/**
 * A `short` fleet is below its size and has no room to grow, on its hosts or in Kubernetes. One that is `out` has no
 * Ready server, and one that is `resting` is meant to have none.
 */
export type FleetCondition = 'short' | 'out' | 'resting' | 'serving';

/** One fleet in one cluster. The optional counts are known only if there is a Fleet object. */
export interface FleetView {
  readonly namespace: string;
  /** The name is empty for the servers that are in no fleet. */
  readonly name: string;
  readonly condition: FleetCondition;
  readonly ready: number;
  readonly allocated: number;
  readonly starting?: number;
  readonly freeSlots?: number;
  readonly desired?: number;
  /** How many servers a `short` fleet lacks. */
  readonly missing: number;
  readonly hostFaults: readonly HostFault[];
}

/** The first reason that a cluster would be skipped, or `serving` if there is none. */
export type ClusterCondition = 'silent' | 'absent' | 'failing' | 'drained' | 'open' | 'full' | 'resting' | 'serving';

export interface ClusterView {
  readonly name: string;
  readonly condition: ClusterCondition;
  /** When the condition began, if the router saw that. */
  readonly since?: number;
  readonly breaker: BreakerState;
  readonly drained: boolean;
  readonly fault?: string;
  readonly workers: number;
  /** The breaker of each Agones endpoint. */
  readonly endpoints: readonly BreakerState[];
  /** The fleets are absent when no worker reports them. */
  readonly fleets?: readonly FleetView[];
  /** The cluster's policies, best priority first. Those of weight 0 come last. */
  readonly policies: readonly { readonly namespace: string; readonly priority: number; readonly weight: number }[];
  readonly pendingUndos: number;
  readonly reports: readonly Report[];
}

export type ChangeType =
  | ('healthy' | 'silent' | 'absent' | 'failing' | 'drained' | 'undrained' | 'open' | 'closed')
  | ('short' | 'out' | 'filled' | 'ready')
  | ('host-silent' | 'host-crash-looping' | 'host-back' | 'host-removed');

/** Something that happened to a cluster, to one of its fleets or, if `node` is given, to a host. */
export interface Change {
  readonly time: number;
  readonly type: ChangeType;
  readonly cluster: string;
  readonly namespace?: string;
  readonly fleet?: string;
  readonly node?: string;
}

/** The requests that were answered in one interval of time. Rates are per second. */
export interface RateInterval {
  readonly start: number;
  /** By cluster or, in a `SplitView`, by build. */
  readonly served: readonly (readonly [name: string, rate: number])[];
  readonly failed: number;
  /** Requests that were invalid, or whose caller was unknown or not allowed. */
  readonly refused: number;
  /** Requests that an overloaded router turned away unread. */
  readonly shed: number;
  readonly p50Ms?: number;
  readonly p99Ms?: number;
}

export interface Timeline {
  /** When the router began to count. */
  readonly countedSince: number;
  /** The last few seconds, as one interval. */
  readonly current: RateInterval;
  readonly history: readonly RateInterval[];
  readonly stepMs: number;
}

export const REQUEST_RESULTS = ['served', 'failover', 'failed', 'refused'] as const;
/** A `failover` is a request that was served, but not by the first cluster that was asked. */
export type RequestResult = (typeof REQUEST_RESULTS)[number];

export interface AttemptView {
  readonly cluster: string;
  /** An attempt's outcome, or `no match` for a `full` cluster that had Ready servers of another kind. */
  readonly outcome: string;
  readonly ms: number;
  readonly detail?: string;
}

export interface RequestView {
  /** A refused request's id only tells it from the others in the list. */
  readonly id: string;
  readonly time: number;
  /** It is absent for a request that was refused unread, or for its namespace. */
  readonly namespace?: string;
  readonly result: RequestResult;
  readonly ms?: number;
  readonly caller?: string;
  /** The address that a refused request came from. */
  readonly from?: string;
  readonly key?: string;
  readonly selectors: readonly string[];
  /** The fleets that the selectors name. */
  readonly fleets: readonly string[];
  /** The clusters that were not asked, although they have a better priority than the one that served. */
  readonly skipped: readonly string[];
  readonly attempts: readonly AttemptView[];
  readonly server?: string;
  readonly source?: string;
  readonly replayed?: boolean;
  readonly error?: { readonly code: string; readonly message: string };
}

export interface DemoView {
  readonly clusters: readonly { readonly name: string; readonly down: boolean }[];
  readonly traffic: boolean;
  readonly node: { readonly name: string; readonly down: boolean };
  /** `from` and `to` are builds. */
  readonly rollout: { readonly from: string; readonly to: string; readonly begun: boolean };
}

export interface Overview extends Timeline {
  readonly now: number;
  readonly version: string;
  readonly localCluster: string;
  /** How many routers the figures cover. It is absent while this router cannot hear the others. */
  readonly routers?: number;
  readonly problems: readonly string[];
  readonly namespaces: readonly string[];
  readonly clusters: readonly ClusterView[];
  /** The regions or clusters whose loss a global fleet is meant to survive, and now would not. */
  readonly unsurvivable: readonly string[];
  readonly changes: readonly Change[];
  readonly requests: readonly RequestView[];
  readonly demo?: DemoView;
}

export interface HostView extends HostStatus {
  readonly namespace: string;
  readonly name: string;
}

/** One cluster's fleets, and its first hosts. Hosts that are not ready come first. */
export interface ClusterFleets extends Pick<ClusterView, 'name' | 'condition' | 'fleets'> {
  /** Whether the cluster is behind Agones endpoints, and has no worker to ask. */
  readonly forwarded: boolean;
  /** The hosts are absent if no worker answered. */
  readonly hosts?: readonly HostView[];
  readonly moreHosts: boolean;
}

/** How the new matches of one global fleet are split between its builds. */
export interface SplitView extends Timeline {
  readonly namespace: string;
  readonly name: string;
  readonly builds: readonly {
    readonly name: string;
    readonly weight: number;
    readonly ready: number;
    readonly allocated: number;
  }[];
}

export interface ServerView {
  readonly cluster: string;
  readonly namespace: string;
  readonly name: string;
  readonly state: string;
  readonly address: string;
  readonly node: string;
}

export interface ServerPage {
  readonly servers: readonly ServerView[];
  /** Pass this as `after` to get the next page. */
  readonly next?: string;
  readonly unreachable: readonly string[];
  /**
   * Whether the search may make a worker scan a great many servers. The page does not refresh such a search by itself.
   */
  readonly costly: boolean;
}
