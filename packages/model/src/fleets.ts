import { createHash } from 'node:crypto';
import { applyPatch, isDictionary } from './merge-patch.ts';
import { compareText } from './names.ts';
import type { Counter, Dictionary, GameServer, Labels, List, Resource, ServerState } from './objects.ts';

/** Names the host that runs a server's process. A host has a new name each time that it starts. */
export const HOST_ANNOTATION = 'usher.dev/host';
/** The `templateHash` of the fleet when the server was started. */
export const TEMPLATE_ANNOTATION = 'usher.dev/template';

/** The part of a game server's `spec` that Usher reads. The rest, such as the pod template, is kept as it came. */
export interface ServerSpec {
  readonly ports?: readonly { readonly name?: string; readonly protocol?: 'UDP' | 'TCP' | 'TCPUDP' }[];
  readonly health?: {
    readonly disabled?: boolean;
    readonly initialDelaySeconds?: number;
    readonly periodSeconds?: number;
    readonly failureThreshold?: number;
  };
  readonly players?: { readonly initialCapacity?: number };
  readonly counters?: Dictionary<Counter>;
  readonly lists?: Dictionary<List>;
}

export interface FleetStatus {
  readonly replicas: number;
  readonly readyReplicas: number;
  readonly reservedReplicas: number;
  readonly allocatedReplicas: number;
}

export interface Fleet extends Resource {
  readonly kind: 'Fleet';
  readonly spec: {
    /** A manifest may leave it out, to keep the current size. A stored fleet always has it. */
    readonly replicas?: number;
    readonly template?: {
      readonly metadata?: { readonly labels?: Labels; readonly annotations?: Labels };
      readonly spec?: ServerSpec;
    };
  };
  readonly status?: FleetStatus;
}

export interface FleetAutoscaler extends Resource {
  readonly kind: 'FleetAutoscaler';
  readonly spec: {
    readonly fleetName: string;
    readonly policy: {
      readonly type: 'Buffer';
      readonly buffer: {
        /** A count, or a share such as "20%". */
        readonly bufferSize: number | string;
        readonly minReplicas?: number;
        readonly maxReplicas: number;
      };
    };
    readonly sync?: { readonly type?: 'FixedInterval'; readonly fixedInterval?: { readonly seconds?: number } };
  };
  readonly status?: object;
}

export function isFleet(object: Resource | undefined): object is Fleet {
  return object?.kind === 'Fleet';
}

export function isAutoscaler(object: Resource | undefined): object is FleetAutoscaler {
  return object?.kind === 'FleetAutoscaler';
}

export function hostOf(server: Resource): string | undefined {
  return server.metadata.annotations?.[HOST_ANNOTATION];
}

/** A match is on the server, or may be about to start. */
export function isHeld({ status }: GameServer): boolean {
  return status.state === 'Allocated' || status.state === 'Reserved';
}

export function hasEnded({ status }: GameServer): boolean {
  return status.state === 'Shutdown' || status.state === 'Unhealthy' || status.state === 'Error';
}

export function isIdle(server: GameServer): boolean {
  return !isHeld(server) && !hasEnded(server);
}

/** A hosted server takes up one of its fleet's replicas until its process is gone; any other, until it ends. */
export function isReplica(server: GameServer): boolean {
  return !hasEnded(server) || hostOf(server) !== undefined;
}

/** Changes the state, and drops what belonged to the old one. */
export function withState(server: GameServer, state: ServerState): GameServer {
  if (server.status.state === state) return server;
  return applyPatch(server, { status: { state, reservedUntil: null }, tenure: null });
}

/** The same for equal templates, in whatever order their fields were written. */
export function templateHash({ spec }: Fleet): string {
  const sorted = (_: string, value: unknown) =>
    isDictionary(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => compareText(a, b))) : value;
  return createHash('sha256')
    .update(JSON.stringify(spec.template ?? {}, sorted))
    .digest('hex')
    .slice(0, 10);
}
