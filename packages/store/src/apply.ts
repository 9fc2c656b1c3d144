import {
  applyManifest,
  Code,
  keyOf,
  type Located,
  newIdentity,
  present,
  type Resource,
  UsherError,
} from '@usher/model';
import type { Applied } from '@usher/protocol';
import { diff, extend } from '@usher/util';
import { checkCurrent, type Store } from './store.ts';

export interface ApplyMode {
  /** An item that names a resourceVersion fails unless it is the current one. */
  readonly conditional: boolean;
  readonly dryRun: boolean;
}

/** Throws FAILED_PRECONDITION if there is a reason why a store is read-only. */
export function checkWritable(readOnly: string | undefined): void {
  if (readOnly) throw new UsherError(Code.FailedPrecondition, readOnly);
}

async function applyObject(store: Store, item: Located, { conditional, dryRun }: ApplyMode): Promise<Applied> {
  const { clusterName: _, resourceVersion, ...metadata } = item.metadata;
  const key = keyOf(item);
  const named = { kind: item.kind, namespace: metadata.namespace, name: metadata.name };
  const expected = conditional ? resourceVersion : undefined;
  // An object that is deleted and applied again is another object, whatever its manifest says.
  const given: Resource = { ...item, metadata: extend(metadata, newIdentity()) };
  try {
    const transacted = await store.transact({
      decide(draft) {
        if (expected !== undefined && !draft.get(key)) throw new UsherError(Code.Aborted, `${key} has been deleted`);
        if (expected !== undefined) checkCurrent(draft, key, expected);
        const current = draft.get(key);
        const { object, action, note } = applyManifest(current, given, expected !== undefined);
        const showsPatch = dryRun && current && action === 'configured';
        const patch = showsPatch ? diff(present(current, ''), present(object, '')) : undefined;
        const result = { action, note, patch, resourceVersion: draft.versionOf(key) };
        return { result, put: dryRun || action === 'unchanged' ? undefined : object };
      },
    });
    if (transacted.status === 'done') {
      return {
        ...named,
        ...transacted.result,
        resourceVersion: transacted.version ?? transacted.result.resourceVersion,
      };
    }
    const action = transacted.status === 'unknown' ? 'unknown' : 'failed';
    return { ...named, action, note: transacted.reason, code: Code.Unavailable };
  } catch (caught) {
    const { message, code } = UsherError.from(caught);
    return { ...named, action: 'failed', note: message, code };
  }
}

/** Creates or updates checked objects, each on its own, and says what became of each. */
export function applyObjects(store: Store, items: readonly Located[], options: ApplyMode): Promise<Applied[]> {
  return Promise.all(items.map((item) => applyObject(store, item, options)));
}
