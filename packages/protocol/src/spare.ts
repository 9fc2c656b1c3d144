import type { FleetCounts, SpareTarget } from '@usher/model';
import { isDictionary } from '@usher/util';

/** Routers plan, and tell each other and the workers, this often. */
export const PLAN_MS = 1000;

/** For each of the targets that a worker was given, the counts of its fleets in their order. */
export type SpareResult = readonly (readonly FleetCounts[])[];

export const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

export function isFleetCounts(value: unknown): value is FleetCounts {
  if (!isDictionary(value)) return false;
  const { inUse, ready, size, slots = 0, outOfService = 0, allocations = 0, spare = 0, problem = '' } = value;
  return (
    [inUse, ready, size, slots, outOfService, allocations, spare].every(isCount) &&
    typeof problem === 'string' &&
    problem.length < 1000
  );
}

export function isSpareTarget(value: unknown): value is SpareTarget {
  return (
    isDictionary(value) &&
    typeof value.globalFleet === 'string' &&
    typeof value.namespace === 'string' &&
    isCount(value.maxReplicas) &&
    isCount(value.holdMs) &&
    Array.isArray(value.fleets) &&
    value.fleets.every(
      (it) => isDictionary(it) && typeof it.name === 'string' && isCount(it.spare) && isCount(it.claimed),
    )
  );
}
