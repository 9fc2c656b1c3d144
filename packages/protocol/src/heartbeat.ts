import type { CandidateState } from '@usher/model';
import { type Dictionary, isDictionary } from '@usher/util';
import { FORMAT } from './calls.ts';
import type { FleetSupply } from './hosts.ts';

export const HEARTBEAT_MS = 250;

export type ByState = Readonly<Record<CandidateState, number>>;

export interface NamespaceCapacity {
  readonly name: string;
  /**
   * The capacity generation for each server state. It changes with any commit that could give a selector for that state
   * a new match, so a router knows when a full cluster is worth asking again.
   */
  readonly rises: ByState;
  /** The number of servers in each fleet. Servers outside any fleet count under the empty name. */
  readonly fleets: readonly (ByState & { readonly name: string })[];
}

export interface Heartbeat {
  readonly v: typeof FORMAT;
  readonly worker: string;
  readonly version: string;
  readonly backend: string;
  /** The epoch of the worker's Redis, which shows whether two workers share one. */
  readonly epoch?: string;
  /** `startedAt` and `sentAt` are by the worker's clock. */
  readonly startedAt: number;
  readonly sentAt: number;
  /** The worker is stopping, and wants no more attempts. */
  readonly leaving?: boolean;
  /** The worker sizes fleets for global fleets, so routers must tell it if there are none any more. */
  readonly keepsSpare?: boolean;
  /** The capacity is omitted when it would not fit in a message. */
  readonly namespaces?: readonly NamespaceCapacity[];
  /** The cluster's Fleet objects. They are omitted whenever the capacity is. */
  readonly fleets?: readonly FleetSupply[];
}

const isByState = (value: unknown): boolean =>
  isDictionary(value) && Number.isFinite(value.Ready) && Number.isFinite(value.Allocated);

const isNamespace = (value: unknown): boolean =>
  isDictionary(value) &&
  typeof value.name === 'string' &&
  isByState(value.rises) &&
  Array.isArray(value.fleets) &&
  value.fleets.every((fleet) => isByState(fleet) && typeof fleet.name === 'string');

const hasTexts = (value: unknown, ...names: string[]): value is Dictionary<unknown> =>
  isDictionary(value) && names.every((name) => typeof value[name] === 'string');

const isHostFault = (value: unknown): boolean =>
  hasTexts(value, 'nodeName', 'state') &&
  (value.lastExit === undefined || hasTexts(value.lastExit, 'server', 'reason', 'time'));

const isFleetSupply = (value: unknown): boolean =>
  hasTexts(value, 'namespace', 'name') &&
  Number.isFinite(value.starting) &&
  [value.freeSlots, value.desired, value.replicas].every((count) => count === undefined || Number.isFinite(count)) &&
  Array.isArray(value.hostFaults) &&
  value.hostFaults.every(isHostFault);

/** Validates a heartbeat. Every router receives every cluster's heartbeats, so a malformed one could break them all. */
export function isHeartbeat(message: unknown): message is Heartbeat {
  return (
    isDictionary(message) &&
    message.v === FORMAT &&
    typeof message.worker === 'string' &&
    /^[\w-]{1,100}$/.test(message.worker) &&
    typeof message.version === 'string' &&
    typeof message.backend === 'string' &&
    (message.epoch === undefined || typeof message.epoch === 'string') &&
    Number.isFinite(message.startedAt) &&
    Number.isFinite(message.sentAt) &&
    (message.fleets === undefined || (Array.isArray(message.fleets) && message.fleets.every(isFleetSupply))) &&
    (message.namespaces === undefined || (Array.isArray(message.namespaces) && message.namespaces.every(isNamespace)))
  );
}
