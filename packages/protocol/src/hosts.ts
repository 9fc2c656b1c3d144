import type { EditOutcome, GameServer, HostBelief, Labels, NumberedEdit, ServerExit } from '@usher/model';
import type { Dictionary } from '@usher/util';
import type { Entry, Position } from './storage.ts';

// The messages between a host and its cluster's workers.

export const HOST_BEAT_MS = 500;
/** A worker answers a host's watch after this time even if nothing has changed. */
export const HOST_WATCH_MS = 1000;

/** How a host describes itself, in each of its beats. */
export interface HostReport {
  readonly namespace: string;
  readonly fleetName: string;
  readonly nodeName: string;
  readonly address: string;
  readonly labels: Labels;
  readonly slots: number;
  readonly launchHash?: string;
  readonly version: string;
  readonly draining?: boolean;
  readonly crashLooping?: boolean;
  readonly pausedTemplate?: string;
  readonly lastExit?: ServerExit;
  /** The host has stopped its last server, and is exiting. */
  readonly leaving?: boolean;
}

export interface HostWatch extends Pick<HostReport, 'namespace' | 'fleetName' | 'nodeName'> {
  readonly host: string;
  /** By uid, the stored version of each server that the host runs. It is empty for one that is known to be missing. */
  readonly known: Dictionary<string>;
  /** Asks for an answer even if nothing differs. */
  readonly atOnce?: boolean;
  /** The host has yet to send its first beat. */
  readonly starting?: boolean;
}

/** A server that a silent host of the same fleet has left on the node. */
export interface Orphan {
  readonly name: string;
  readonly uid: string;
  readonly held: boolean;
  readonly ports: readonly number[];
}

/** How the host's stored servers differ from those that it knows. */
export interface HostChanges {
  readonly position: Position;
  readonly fleetExists: boolean;
  readonly changed: readonly Entry<GameServer>[];
  /** The uids of known servers that are not stored. */
  readonly missing: readonly string[];
  readonly orphans: readonly Orphan[];
  /** The game ports of every server on the node. They are given only along with a server to start. */
  readonly portsInUse: readonly number[];
}

/** What has happened to one server. Sending it twice does no harm. */
export interface ServerEvents {
  readonly namespace: string;
  readonly host: string;
  readonly name: string;
  readonly uid: string;
  readonly edits?: readonly NumberedEdit[];
  /** Edits are not applied to a stored server that contradicts this. */
  readonly belief?: HostBelief;
  /** The server as its process knows it. It is stored only if the store has lost the server, or its history. */
  readonly copy?: GameServer;
  readonly ended?: 'Shutdown' | 'Unhealthy';
  /** What its process did to become Unhealthy, such as `exited with code 1`. */
  readonly fault?: string;
  /** Its process is gone, or was never started. */
  readonly exited?: boolean;
}

export interface ServerEventsResult {
  readonly position: Position;
  /** Absent if the server is not stored. */
  readonly entry?: Entry<GameServer>;
  /** For the edits that this call applied. */
  readonly outcomes: readonly EditOutcome[];
  /** The server is idle and another has taken its name, so it was not stored again. */
  readonly displaced?: boolean;
}

export interface LogRequest {
  readonly namespace: string;
  readonly name: string;
  /** Asks for the output of the last process that had this name before the present one. */
  readonly previous?: boolean;
  /** Asks for the output of this very server, whether it is the present one or the one before. */
  readonly uid?: string;
  readonly cursor?: string;
}

export interface LogPage {
  readonly text: string;
  /** Asks for what follows this page. */
  readonly cursor: string;
  /** More output is there already. */
  readonly more: boolean;
  /** The process is gone, so no output will be added. */
  readonly ended: boolean;
}

/** What a worker asks a host about its servers' output. */
export type HostLogQuery =
  /** Asks for the newest output of a server of this name, other than that of `except`. */
  | { readonly type: 'find'; readonly name: string; readonly except?: string }
  | { readonly type: 'read'; readonly uid: string; readonly offset: number };

export type HostLogAnswer =
  | { readonly type: 'none' }
  | { readonly type: 'found'; readonly uid: string; readonly writtenAt: number }
  | ({ readonly type: 'page'; readonly offset: number } & Omit<LogPage, 'cursor'>);

/** A host that is silent, or whose game servers keep failing as they start. */
export interface HostFault {
  readonly nodeName: string;
  readonly state: 'silent' | 'crash-looping';
  readonly lastExit?: ServerExit;
}

/** What a fleet's hosts can add to its Ready servers. */
export interface FleetSupply {
  readonly namespace: string;
  readonly name: string;
  /** Servers that are on their way to Ready. */
  readonly starting: number;
  /** How many more servers the hosts that are in service have room for. It is unknown in Kubernetes. */
  readonly freeSlots?: number;
  /** The size that the fleet is asked for. An older worker gives neither this nor `replicas`. */
  readonly desired?: number;
  /** The servers that count towards that size. In Kubernetes, one that is overdue for a node does not. */
  readonly replicas?: number;
  /** The first few of the fleet's faulty hosts. */
  readonly hostFaults: readonly HostFault[];
}
