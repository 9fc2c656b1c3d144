import { applyPatch, collect, compact, type Dictionary, diff, extend, isEmpty, own } from '@usher/util';
import { isAutoscaler, isFleet } from './fleets.ts';
import { type GameServer, isGameServer, LAST_ALLOCATED, type Resource } from './objects.ts';

/**
 * Merges a manifest into an Allocated server. The server keeps its state, counters and lists, and the metadata that its
 * allocations set.
 */
function keepMatch(current: GameServer, given: GameServer): GameServer {
  const { metadata, status, tenure: allocation } = current;
  const held = <T>(names: object | undefined, values: Dictionary<T> | undefined) =>
    collect(names, (name) => own(values, name));
  return applyPatch(given, {
    metadata: compact({
      labels: held(allocation?.original?.labels, metadata.labels),
      annotations: held({ ...allocation?.original?.annotations, [LAST_ALLOCATED]: null }, metadata.annotations),
    }),
    status: compact({ state: status.state, counters: status.counters, lists: status.lists }),
  });
}

/** Keeps the stored status of a fleet or autoscaler, and a fleet's stored size unless the manifest gives one. */
function keepManaged(current: Resource | undefined, given: Resource): Resource {
  if (!isFleet(given) && !isAutoscaler(given)) return given;
  const stored = isFleet(current) || isAutoscaler(current) ? current : undefined;
  const size = isFleet(given) && { replicas: given.spec.replicas ?? (isFleet(stored) ? stored.spec.replicas : 0) };
  return compact({ ...given, spec: { ...given.spec, ...size }, status: stored?.status });
}

export interface ApplyResult {
  readonly object: Resource;
  readonly action: 'created' | 'configured' | 'unchanged';
  /** Says which part of the manifest was not applied. */
  readonly note?: string;
}

/**
 * Returns the object that results from applying a manifest to the stored one. `informed` means that the manifest names
 * the current version, so its author has seen any allocation and may end it.
 */
export function applyManifest(current: Resource | undefined, given: Resource, informed: boolean): ApplyResult {
  const adopted = keepManaged(current, given);
  if (!current) return { object: adopted, action: 'created' };
  const { uid, creationTimestamp } = current.metadata;
  let object: Resource = { ...adopted, metadata: extend(given.metadata, compact({ uid, creationTimestamp })) };
  let note: string | undefined;

  if (isGameServer(current) && isGameServer(object) && current.tenure && current.status.state === 'Allocated') {
    const ends = object.status.state !== 'Allocated';
    if (!informed && ends) note = 'it stays Allocated';
    if (!informed) object = keepMatch(current, object);
    if (!informed || !ends) object = { ...object, tenure: current.tenure } as GameServer;
  }
  return { object, action: isEmpty(diff(current, object)) ? 'unchanged' : 'configured', note };
}
