import type { ApplyOptions, UsherClient } from '@usher/client';
import { Code, isControlObject, type Located, UsherError } from '@usher/model';
import type { Applied } from '@usher/protocol';
import { jsonBytes } from '@usher/util';
import { count } from './output.ts';
import { describeObject, identify } from './targets.ts';

// A batch is small enough that a router can serve allocations between batches.
const BATCH_OBJECTS = 1000;
const BATCH_BYTES = 2 * 1024 * 1024;

export const isApplied = ({ action }: Applied) => action !== 'failed' && action !== 'unknown';

function* batches(objects: readonly Located[]): Generator<Located[]> {
  let [batch, bytes]: [Located[], number] = [[], 0];
  for (const object of objects) {
    batch.push(object);
    bytes += jsonBytes(object);
    if (batch.length < BATCH_OBJECTS && bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function missed(object: Located, action: 'failed' | 'unknown', { note, code }: Partial<Applied>): Applied {
  return { ...identify(object), action, note, code };
}

const clusterOf = (object: Located) =>
  isControlObject(object) ? 'the control store' : (object.metadata.clusterName ?? '');

const isOutage = (code: number | undefined) => code === Code.Unavailable || code === Code.DeadlineExceeded;

/**
 * Applies objects in batches, and returns each object's result. It throws only if the first batch is refused or lost as
 * a whole. Once a cluster proves unreachable, its remaining objects are not sent, since each batch would wait for it
 * again.
 */
export async function applyInBatches(
  client: UsherClient,
  objects: readonly Located[],
  options: ApplyOptions & { onProgress?(done: number): void },
): Promise<Applied[]> {
  const results = new Map<Located, Applied>();
  const outages = new Map<string, Applied>();
  let stopped: Partial<Applied> = {};
  let done = 0;
  for (const batch of batches(objects)) {
    const sent = batch.filter((object) => !outages.has(clusterOf(object)));
    let answers: readonly Applied[] = [];
    try {
      if (sent.length > 0) answers = await client.apply(sent, options);
    } catch (caught) {
      const { code, message, details } = UsherError.from(caught);
      const isItemized = details.length === sent.length && details.every((entry) => 'action' in entry);
      if (!isItemized && done === 0) throw caught;
      if (!isItemized) stopped = { note: message, code };
      answers = isItemized
        ? (details as Applied[])
        : sent.map((object) => missed(object, isOutage(code) ? 'unknown' : 'failed', stopped));
    }
    for (const [index, object] of sent.entries()) {
      const answer = answers[index] as Applied;
      results.set(object, answer);
      if (isOutage(answer.code)) outages.set(clusterOf(object), answer);
    }
    if (stopped.note) break;
    done += batch.length;
    options.onProgress?.(done);
  }
  return objects.map(
    (object) => results.get(object) ?? missed(object, 'failed', outages.get(clusterOf(object)) ?? stopped),
  );
}

export const warningsOf = (results: readonly Applied[]): string[] =>
  results.flatMap((result) => result.warnings?.map((warning) => `${describeObject(result)}: ${warning}`) ?? []);

/** Throws unless every object was applied. */
export function checkApplied(results: readonly Applied[]): void {
  const missed = results.filter((result) => !isApplied(result));
  if (!missed[0]) return;
  const share = `${missed.length} of ${count(results.length, 'object')}`;
  const advice = missed.some(({ code }) => isOutage(code)) ? '. It is safe to run this again' : '';
  throw new UsherError(Code.Aborted, `${share} not applied: ${missed[0].note}${advice}`);
}
