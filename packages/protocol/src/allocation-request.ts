import { type DescMessage, fromBinary, type MessageShape } from '@bufbuild/protobuf';
import {
  type AllocationRequest,
  type Changes,
  checkAnnotations,
  checkLabels,
  checkSyntax,
  DEFAULT_NAMESPACE,
  equals,
  FieldError,
  type FieldPath,
  LIMITS,
  type Range,
  type Requirement,
  type ServerSelector,
  SYNTAX,
  within,
} from '@usher/model';
import { compact, formatBytes, type Int64, messageOf, toInt64 } from '@usher/util';
import type * as wire from './generated/allocation/allocation_pb.ts';

const ANY_READY: ServerSelector = { state: 'Ready', labels: [], counters: [], lists: [] };

/** Protobuf maps have no order, so they are sorted to give equal requests equal JSON. */
const sorted = <T>(map: Record<string, T>) =>
  Object.keys(map)
    .sort()
    .map((key) => [key, map[key] as T] as const);

function choose<const T>(choices: readonly T[], number: number, path: FieldPath): T {
  const choice = choices[number];
  if (choice === undefined) throw new FieldError(path, `${number} is not one of ${choices.join(', ')}`);
  return choice;
}

function readAmount(value: bigint, path: FieldPath): Int64 {
  if (value < 0n) throw new FieldError(path, 'must not be negative');
  return toInt64(value);
}

const readOptional = (value: bigint | undefined, path: FieldPath) =>
  value === undefined ? undefined : readAmount(value, path);

function readRange(min: bigint, max: bigint, path: FieldPath, quantity: string): Range {
  const range = {
    min: readAmount(min, [...path, `min${quantity}`]),
    max: readAmount(max, [...path, `max${quantity}`]),
  };
  if (max !== 0n && max < min) throw new FieldError([...path, `max${quantity}`], `must not be below min${quantity}`);
  return range;
}

function readLabels(labels: Record<string, string>, path: FieldPath): Requirement[] {
  checkLabels(labels, path);
  return sorted(labels).map(([key, value]) => equals(key, value));
}

function readExpression({ key, operator: number, values }: wire.LabelMatchExpressions): Requirement {
  checkSyntax(SYNTAX.labelKey, key, ['key']);
  const operator = choose(['In', 'NotIn', 'Exists', 'DoesNotExist'], number, ['operator']);
  const needsValues = operator === 'In' || operator === 'NotIn';
  if (needsValues !== values.length > 0) {
    throw new FieldError(['values'], `${operator} ${needsValues ? 'needs at least one value' : 'takes no values'}`);
  }
  for (const [index, value] of values.entries()) checkSyntax(SYNTAX.labelValue, value, ['values', index]);
  return { key, operator, values };
}

function readPlayers({ minAvailable, maxAvailable }: wire.PlayerSelector): Range | undefined {
  if (maxAvailable < minAvailable) throw new FieldError(['players', 'maxAvailable'], 'must not be below minAvailable');
  return maxAvailable === 0n ? undefined : { min: toInt64(minAvailable), max: toInt64(maxAvailable) };
}

function readSelector(selector: wire.GameServerSelector): ServerSelector {
  return {
    state: choose(['Ready', 'Allocated'], selector.gameServerState, ['gameServerState']),
    labels: [
      ...readLabels(selector.matchLabels, ['matchLabels']),
      ...selector.matchExpressions.map((each, index) =>
        within(['matchExpressions', index], () => readExpression(each)),
      ),
    ],
    players: selector.players && readPlayers(selector.players),
    counters: sorted(selector.counters).map(([name, { minCount, maxCount, minAvailable, maxAvailable }]) => ({
      name,
      count: readRange(minCount, maxCount, ['counters', name], 'Count'),
      available: readRange(minAvailable, maxAvailable, ['counters', name], 'Available'),
    })),
    lists: sorted(selector.lists).map(([name, { containsValue, minAvailable, maxAvailable }]) => ({
      name,
      contains: containsValue,
      available: readRange(minAvailable, maxAvailable, ['lists', name], 'Available'),
    })),
  };
}

/** Reads each item of a repeated field, and refuses more than `limit` items. */
export function readEach<W, T>(items: readonly W[], field: string, limit: number, read: (item: W) => T): T[] {
  if (items.length > limit) throw new FieldError([field], `more than the limit of ${limit}`);
  return items.map((item, index) => within([field, index], () => read(item)));
}

/** Validates all three selector fields, as Agones does, although `gameServerSelectors` overrides the other two. */
function readSelectors(request: wire.AllocationRequest): ServerSelector[] {
  const { gameServerSelectors, preferredGameServerSelectors: preferences, requiredGameServerSelector: last } = request;
  const selectors = readEach(gameServerSelectors, 'gameServerSelectors', LIMITS.selectors, readSelector);
  const preferred = readEach(preferences, 'preferredGameServerSelectors', LIMITS.selectors, readSelector);
  const required = last ? within(['requiredGameServerSelector'], () => readSelector(last)) : ANY_READY;
  return selectors.length > 0 ? selectors : [...preferred, required];
}

function readChanges({ metadata, metaPatch, counters, lists }: wire.AllocationRequest): Changes {
  const field = metadata ? 'metadata' : 'metaPatch';
  const { labels = {}, annotations = {} } = metadata ?? metaPatch ?? {};
  checkLabels(labels, [field, 'labels']);
  checkAnnotations(annotations, [field, 'annotations']);
  const counterActions = sorted(counters).map(([name, { action, amount, capacity }]) => {
    if ((action === undefined) !== (amount === undefined)) {
      throw new FieldError(['counters', name], 'action and amount must be given together');
    }
    const read = (value: bigint | undefined, member: string) => readOptional(value, ['counters', name, member]);
    return [name, compact({ action, amount: read(amount, 'amount'), capacity: read(capacity, 'capacity') })] as const;
  });
  const listActions = sorted(lists).map(([name, action]) => {
    const capacity = readOptional(action.capacity, ['lists', name, 'capacity']);
    return [name, { add: action.addValues, delete: action.deleteValues, capacity }] as const;
  });
  return {
    labels: Object.fromEntries(sorted(labels)),
    annotations: Object.fromEntries(sorted(annotations)),
    counters: Object.fromEntries(counterActions),
    lists: Object.fromEntries(listActions),
  };
}

/** Validates a request and converts it to the model's form. An error names the field. */
export function readAllocationRequest(request: wire.AllocationRequest): AllocationRequest {
  const { enabled, policySelector } = request.multiClusterSetting ?? {};
  return {
    namespace: checkSyntax(SYNTAX.namespace, request.namespace || DEFAULT_NAMESPACE, ['namespace']),
    policySelector: enabled
      ? readLabels(policySelector?.matchLabels ?? {}, ['multiClusterSetting', 'policySelector', 'matchLabels'])
      : undefined,
    selectors: readSelectors(request),
    scheduling: choose(['Packed', 'Distributed'], request.scheduling, ['scheduling']),
    priorities: readEach(request.priorities, 'priorities', LIMITS.priorities, ({ type, key, order }) => {
      if (key === '') throw new FieldError(['key'], 'must name a counter or list');
      const descending = choose(['Ascending', 'Descending'], order, ['order']) === 'Descending';
      return { type: choose(['Counter', 'List'], type, ['type']), key, descending };
    }),
    changes: readChanges(request),
  };
}

export function checkRequestSize(bytes: number): void {
  if (bytes > LIMITS.requestBytes) {
    throw new FieldError([], `the request is larger than the limit of ${formatBytes(LIMITS.requestBytes)}`);
  }
}

export function decodeRequest<S extends DescMessage>(schema: S, bytes: Uint8Array): MessageShape<S> {
  checkRequestSize(bytes.length);
  try {
    return fromBinary(schema, bytes);
  } catch (caught) {
    throw new FieldError([], `the request is not a valid ${schema.typeName}: ${messageOf(caught)}`);
  }
}
