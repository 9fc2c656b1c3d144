import type { UsherClient } from '@usher/client';
import { Code, findKind, type Located, UsherError } from '@usher/model';
import type { ObjectName } from './targets.ts';

const AT_ONCE = 16;

/** The kinds that manifests hold. Each comes before what it sends requests to or sizes, and is deleted before that. */
export const MANIFEST_KINDS = ['policies', 'globalfleets', 'fleetautoscalers', 'fleets', 'gameservers'] as const;

const DELETABLE_KINDS = [...MANIFEST_KINDS, 'hosts'] as const;

export const isDeletable = (plural: string) => DELETABLE_KINDS.some((kind) => kind === plural);

export interface Deletion extends ObjectName {
  /** The object is deleted only if it is still at this version. */
  readonly resourceVersion?: string;
}

/** Returns the clusters whose objects belong to Kubernetes. A token that is confined to a namespace cannot ask. */
export async function kubernetesClusters(client: UsherClient): Promise<Set<string>> {
  const { items } = await client.list('clusters').catch((caught) => {
    if (UsherError.from(caught).code === Code.PermissionDenied) return { items: [] };
    throw caught;
  });
  const found = items.filter(({ status }) => status.workers.some(({ backend }) => backend === 'kubernetes'));
  return new Set(found.map(({ metadata }) => metadata.name));
}

/**
 * Deletes objects kind by kind, and yields each with its error, if it has one. A failure does not stop the others. A
 * dry run checks that each object exists, and does not belong to Kubernetes.
 */
export async function* deleteEach(
  client: UsherClient,
  deletions: readonly Deletion[],
  { dryRun = false }: { dryRun?: boolean },
): AsyncGenerator<{ deletion: Deletion; error?: UsherError }> {
  const inKubernetes = dryRun ? await kubernetesClusters(client) : undefined;
  function checkOwned({ metadata: { clusterName = '' } }: Located): void {
    if (!inKubernetes?.has(clusterName)) return;
    const message = `cluster ${clusterName} is a Kubernetes cluster: delete its objects with kubectl`;
    throw new UsherError(Code.FailedPrecondition, message);
  }

  for (const kind of DELETABLE_KINDS) {
    const remove = ({ name, cluster, namespace, resourceVersion }: Deletion) =>
      dryRun
        ? client.get(kind, name, { cluster, namespace }).then(checkOwned)
        : client.delete(kind, name, { cluster, namespace, resourceVersion });
    const waiting = deletions.filter((deletion) => findKind(deletion.kind)?.plural === kind);
    while (waiting.length > 0) {
      yield* await Promise.all(
        waiting.splice(0, AT_ONCE).map((deletion) =>
          remove(deletion).then(
            () => ({ deletion }),
            (caught) => ({ deletion, error: UsherError.from(caught) }),
          ),
        ),
      );
    }
  }
}
