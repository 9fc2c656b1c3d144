import { isPolicy, type Resource } from './objects.ts';

/** The bounds of a global fleet in one cluster. Its fleets share `minReady` and `maxReplicas`. */
export interface ClusterBounds {
  readonly name: string;
  readonly minReady: number;
  readonly maxReplicas: number;
  /** The time from asking for a server to its being Ready. */
  readonly startupSeconds: number;
}

/** Raises `minReady` for a time, in one cluster or in all. */
export interface ReadySchedule {
  readonly cron: string;
  readonly timeZone: string;
  readonly duration: string;
  readonly cluster?: string;
  readonly minReady: number;
}

/** One name for the builds of a game, whose fleets the routers size across clusters. */
export interface GlobalFleet extends Resource {
  readonly kind: 'GlobalFleet';
  readonly spec: {
    readonly fleets: readonly { readonly name: string; readonly weight: number }[];
    readonly survive: 'Region' | 'Cluster' | 'None';
    readonly rematchPercent: number;
    readonly clusters: readonly ClusterBounds[];
    readonly schedules: readonly ReadySchedule[];
  };
}

export function isGlobalFleet(object: Resource | undefined): object is GlobalFleet {
  return object?.kind === 'GlobalFleet';
}

/** Whether an object lives with the routers, and so belongs to no cluster. */
export const isControlObject = (object: Resource): boolean => isPolicy(object) || isGlobalFleet(object);

/** The fleet of a global fleet that a request for a new server drew or named. */
export interface WantedFleet {
  /** The key of the GlobalFleet. */
  readonly globalFleet: string;
  readonly fleet: string;
  /** Only this fleet can serve the request. */
  readonly exclusive: boolean;
  /** The request prefers a new server of some other fleet. */
  readonly isFallback: boolean;
}

/** What a router asks of one cluster for one global fleet. */
export interface SpareTarget {
  /** The key of the GlobalFleet. */
  readonly globalFleet: string;
  /** The namespace of the fleets within the cluster. */
  readonly namespace: string;
  readonly maxReplicas: number;
  /** How long the highest spare is kept. */
  readonly holdMs: number;
  /** The router knows too little as yet, so the target may raise a size and never lower one. */
  readonly provisional: boolean;
  readonly fleets: readonly {
    readonly name: string;
    readonly spare: number;
    /** The servers that were in use when the plan was made, plus one for each waiting request. It is 0 if none waits. */
    readonly claimed: number;
  }[];
}

/** One fleet in one cluster, as its worker or its Agones autoscaler reports it. */
export interface FleetCounts {
  /** Allocated or Reserved servers. */
  readonly inUse: number;
  readonly ready: number;
  /** The size that the fleet has been asked for. */
  readonly size: number;
  /** How many servers the fleet's hosts can run. It is absent if the fleet has no hosts. */
  readonly slots?: number;
  /** How many of the servers in use are on silent, cordoned or draining hosts, and so take none of those slots. */
  readonly outOfService?: number;
  /** A running count of the servers that became Allocated. Only a worker gives it. */
  readonly allocations?: number;
  /** The spare that the worker is holding. */
  readonly spare?: number;
  /** Why the worker does not size the fleet. */
  readonly problem?: string;
}

export interface FleetCapacity {
  readonly fleet: string;
  readonly cluster: string;
  readonly region: string;
  readonly inUse: number;
  readonly ready: number;
  readonly starting: number;
  readonly waiting: number;
  readonly spare: number;
  /** The lower of `maxReplicas` and the slots of the fleet's hosts. */
  readonly limit: number;
  readonly startupSeconds: number;
  readonly measuredStartupSeconds?: number;
  readonly reason: string;
}

/** What would happen if a region or a cluster were lost now. */
export interface LossForecast {
  readonly name: string;
  readonly survivable: boolean;
  /** Where its new matches would go. */
  readonly movesTo: readonly { readonly cluster: string; readonly perSecond: number }[];
  /** How many servers would be missing. */
  readonly short: number;
  /** What is in the way if the loss cannot be survived, and which stray requests would fail even if it can. */
  readonly reason?: string;
}

export interface CapacityReport {
  readonly namespace: string;
  readonly name: string;
  /** It is false while the router has counted demand for too short a time. */
  readonly planned: boolean;
  readonly fleets: readonly FleetCapacity[];
  readonly regions: readonly LossForecast[];
  /** The loss that the query named, if the global fleet has such a region or cluster. */
  readonly without?: LossForecast;
}
