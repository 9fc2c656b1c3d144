import type { UsherClient } from '@usher/client';
import { hostOf, isHeld } from '@usher/fleet';
import {
  Code,
  isGameServer,
  isPolicy,
  type Located,
  matchesLabels,
  parseLabelSelector,
  UsherError,
} from '@usher/model';
import type { Applied } from '@usher/protocol';
import { deleteEach, kubernetesClusters, MANIFEST_KINDS } from './deletion.ts';
import { count, warn } from './output.ts';
import { describeObject, identify, type ObjectName } from './targets.ts';

/** What an apply was given and what it did, from which a prune takes its scope. */
export interface PruneBasis {
  readonly selector: string;
  readonly cluster?: string;
  readonly namespace?: string;
  /** Every object in the files. None of them is pruned, even if its labels no longer match. */
  readonly manifests: readonly Located[];
  readonly results: readonly Applied[];
}

export interface PrunePlan {
  readonly removable: readonly Located[];
  /** The game servers that would be removable if they were not Allocated or Reserved. */
  readonly inUse: readonly Located[];
  /** The clusters in the scope that could not be listed. */
  readonly unreachable: readonly string[];
}

export interface Pruned extends ObjectName {
  readonly action: 'pruned' | 'kept' | 'not pruned';
  readonly note?: string;
}

/**
 * As kubectl keeps to the namespaces that it has applied to, a prune keeps to those and to the clusters that the files
 * name. Applying one region's files then never empties another region.
 */
function scopeOf({ cluster, namespace, manifests, results }: PruneBasis): (place: Partial<ObjectName>) => boolean {
  const offered = manifests.filter(isPolicy).map(({ spec }) => spec.connectionInfo.clusterName);
  const clusters = new Set([...results.map((result) => result.cluster), ...(cluster ? [cluster] : offered)]);
  const namespaces = new Set([...results.map((result) => result.namespace), namespace]);
  return (place) =>
    (!place.cluster || clusters.has(place.cluster)) && (!place.namespace || namespaces.has(place.namespace));
}

/**
 * The results say which cluster each applied object went to. An object that `-l` skipped has no result, so if it names
 * no cluster, it stands for that name in every cluster.
 */
function namesInFiles({ selector, manifests, results }: PruneBasis): (object: Located) => boolean {
  const requirements = parseLabelSelector(selector);
  const skipped = manifests.filter(({ metadata }) => !matchesLabels(metadata.labels, requirements));
  const names = new Set([...results, ...skipped.map(identify)].map(describeObject));
  return (object) =>
    names.has(describeObject(identify(object))) ||
    names.has(describeObject({ ...identify(object), cluster: undefined }));
}

/** Finds the objects that match the selector and are not in the files. Servers that a host runs are never among them. */
export async function planPrune(client: UsherClient, basis: PruneBasis): Promise<PrunePlan> {
  const [inKubernetes, ...lists] = await Promise.all([
    kubernetesClusters(client),
    ...MANIFEST_KINDS.map((kind) => client.list(kind, { labelSelector: basis.selector })),
  ]);
  const [isInScope, isInFiles] = [scopeOf(basis), namesInFiles(basis)];
  const leftovers = lists
    .flatMap<Located>(({ items }) => items)
    .filter((object) => !isInFiles(object) && !hostOf(object) && !inKubernetes.has(object.metadata.clusterName ?? ''));

  const [outside, ...others] = leftovers.map(identify).filter((place) => !isInScope(place));
  if (outside) {
    const objects = describeObject(outside) + (others.length > 0 ? ` and ${count(others.length, 'other')}` : '');
    warn([`not pruning ${objects}, since neither the files nor --cluster and -n name that cluster and namespace`]);
  }
  const inside = leftovers.filter((object) => isInScope(identify(object)));
  const isInUse = (object: Located) => isGameServer(object) && isHeld(object);
  const unreachable = [...new Set(lists.flatMap((list) => list.unreachable))];
  return {
    removable: inside.filter((object) => !isInUse(object)),
    inUse: inside.filter(isInUse),
    unreachable: unreachable.filter((cluster) => isInScope({ cluster }) && !inKubernetes.has(cluster)),
  };
}

function outcomeOf(error: UsherError | undefined): Pick<Pruned, 'action' | 'note'> {
  if (!error || error.code === Code.NotFound) return { action: 'pruned' };
  if (error.code === Code.Aborted) return { action: 'kept', note: 'it has just changed, and may be in use' };
  return { action: 'not pruned', note: error.message };
}

/** Carries out a plan. A server is deleted only at the version that was seen idle, so one allocated since is kept. */
export async function prune(client: UsherClient, plan: PrunePlan, { dryRun = false }): Promise<Pruned[]> {
  const results: Pruned[] = [];
  const deletions = plan.removable.map((object) => ({
    ...identify(object),
    resourceVersion: isGameServer(object) ? (object as Located).metadata.resourceVersion : undefined,
  }));
  for await (const { deletion, error } of deleteEach(client, deletions, { dryRun })) {
    results.push({ ...deletion, ...outcomeOf(error) });
  }
  const kept = plan.inUse.map((server): Pruned => ({ ...identify(server), action: 'kept', note: 'it is in use' }));
  return [...results, ...kept];
}

export function checkReachable({ unreachable }: PrunePlan): void {
  if (unreachable.length === 0) return;
  const message = `cannot tell what to prune in ${unreachable.join(', ')}, which cannot be reached`;
  throw new UsherError(Code.Unavailable, message);
}
