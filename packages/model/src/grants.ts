import {
  collect,
  compact,
  type Dictionary,
  extend,
  type Int64,
  isEmpty,
  own,
  quote,
  subtract,
  toInt64,
} from '@usher/util';
import { applyChanges } from './actions.ts';
import type { AllocationState, PriorMetadata } from './objects.ts';
import { type GameServer, LAST_ALLOCATED } from './objects.ts';
import type { Changes } from './request.ts';

/** What one grant changed on its server, so that an undo can reverse it. A stored grant has it under `receipt`. */
export interface UndoRecord extends PriorMetadata {
  /** The `since` of the AllocationState that the grant belongs to. */
  readonly since: string;
  /** The grant's position among the grants of that AllocationState, from 1. */
  readonly number: number;
  readonly counters?: Dictionary<{ readonly added: Int64; readonly capacity: readonly [from: Int64, to: Int64] }>;
  readonly lists?: Dictionary<{
    readonly removed: readonly string[];
    readonly capacity: readonly [from: number, to: number];
  }>;
}

/**
 * Once more grants than this have added the same list value, the value is no longer tracked, and stays until the
 * server's last grant is undone. This bounds the size of a server.
 */
const MAX_ASKERS = 64;

export const newestGrant = (allocation: AllocationState) => allocation.newest ?? { number: 1, stamp: allocation.since };

/** Whether something other than Usher has allocated the server, as a last-allocated stamp that no grant wrote shows. */
export function isForeign({ metadata, tenure: allocation }: GameServer): boolean {
  return (
    !allocation ||
    allocation.foreign === true ||
    metadata.annotations?.[LAST_ALLOCATED] !== newestGrant(allocation).stamp
  );
}

function priorMetadata({ metadata }: GameServer, changes: Changes): PriorMetadata {
  return {
    labels: collect(changes.labels, (key) => own(metadata.labels, key) ?? null),
    annotations: collect(changes.annotations, (key) => own(metadata.annotations, key) ?? null),
  };
}

function undoDetails(before: GameServer, after: GameServer, changes: Changes): Omit<UndoRecord, 'since' | 'number'> {
  return {
    // For the first grant, the AllocationState holds the earlier metadata.
    ...(before.status.state === 'Allocated' && priorMetadata(before, changes)),
    counters: collect(changes.counters, (name) => {
      const [from, to] = [own(before.status.counters, name), own(after.status.counters, name)];
      if (!from || !to) return undefined;
      return { added: toInt64(BigInt(subtract(to.count, from.count))), capacity: [from.capacity, to.capacity] };
    }),
    lists: collect(changes.lists, (name) => {
      const [from, to] = [own(before.status.lists, name), own(after.status.lists, name)];
      if (!from || !to) return undefined;
      const kept = new Set(to.values);
      return { removed: from.values.filter((value) => !kept.has(value)), capacity: [from.capacity, to.capacity] };
    }),
  };
}

function originalsAfter(
  before: GameServer,
  changes: Changes,
  allocation: AllocationState | undefined,
): AllocationState['original'] {
  const { labels, annotations } = priorMetadata(before, changes);
  const stamp = allocation ? undefined : before.metadata.annotations?.[LAST_ALLOCATED];
  const earliest = <T>(replaced?: Dictionary<T>, earlier?: Dictionary<T>) =>
    replaced && earlier ? { ...replaced, ...earlier } : (replaced ?? earlier);
  const original = compact({
    labels: earliest(labels, allocation?.original?.labels),
    annotations: earliest(
      stamp ? { ...annotations, [LAST_ALLOCATED]: stamp } : annotations,
      allocation?.original?.annotations,
    ),
    counters: earliest(
      collect(changes.counters, (name) => own(before.status.counters, name)),
      allocation?.original?.counters,
    ),
    lists: earliest(
      collect(changes.lists, (name) => own(before.status.lists, name)),
      allocation?.original?.lists,
    ),
  });
  return isEmpty(original) ? undefined : original;
}

function wantedAfter(
  before: GameServer,
  after: GameServer,
  changes: Changes,
  number: number,
): AllocationState['wanted'] {
  const earlier = before.status.state === 'Allocated' ? before.tenure?.wanted : undefined;
  return collect({ ...earlier, ...changes.lists }, (name) => {
    const had = new Set(own(before.status.lists, name)?.values);
    const asked = new Set(own(changes.lists, name)?.add);
    const present = Object.fromEntries((own(after.status.lists, name)?.values ?? []).map((value) => [value, true]));
    return collect(present, (value) => {
      const askers = had.has(value) ? own(own(earlier, name), value) : [];
      if (!askers || !asked.has(value)) return askers;
      return askers.length < MAX_ASKERS ? [...askers, number] : undefined;
    });
  });
}

/** Fleets and hosts keep these. A matchmaker that sends back the metadata of an earlier reply must not change them. */
const FLEET_ANNOTATION = /^usher\.dev\/(host|template|launch|withheld|retired|sdk-sequence)$/;

function withoutFleetAnnotations(changes: Changes): { changes: Changes; skipped: string[] } {
  const keys = Object.keys(changes.annotations).filter((key) => FLEET_ANNOTATION.test(key));
  if (keys.length === 0) return { changes, skipped: keys };
  const annotations = Object.fromEntries(Object.entries(changes.annotations).filter(([key]) => !keys.includes(key)));
  const skipped = keys.map((key) => `skipped the annotation ${quote(key)}: only Usher sets it`);
  return { changes: { ...changes, annotations }, skipped };
}

/** Allocates a server to a request. `stamp` becomes its last-allocated time, and must differ from every earlier one. */
export function grantServer(
  before: GameServer,
  asked: Changes,
  stamp: string,
): { server: GameServer; receipt: UndoRecord; warnings: string[] } {
  const { changes, skipped } = withoutFleetAnnotations(asked);
  const { server: after, warnings } = applyChanges(before, changes, stamp);
  const wasAllocated = before.status.state === 'Allocated';
  const earlier = wasAllocated ? before.tenure : undefined;
  const number = earlier ? newestGrant(earlier).number + 1 : 1;
  const allocation = compact<AllocationState>({
    since: earlier?.since ?? stamp,
    live: (earlier?.live ?? 0) + 1,
    newest: earlier && { number, stamp },
    foreign: wasAllocated && isForeign(before) ? true : undefined,
    original: originalsAfter(before, changes, earlier),
    wanted: wantedAfter(before, after, changes, number),
  });
  const receipt = { since: allocation.since, number, ...undoDetails(before, after, changes) };
  return { server: extend(after, { tenure: allocation }), receipt, warnings: [...skipped, ...warnings] };
}
