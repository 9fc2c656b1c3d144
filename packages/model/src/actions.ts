import { clamp, type Dictionary, extend, isEmpty, own, quote, toInt64 } from '@usher/util';
import { LIMITS } from './limits.ts';
import { type Counter, type GameServer, LAST_ALLOCATED, type List } from './objects.ts';
import type { Changes, CounterAction, ListAction } from './request.ts';

type ReportSkipped = (problem: string) => void;

function actOnCounter(counter: Counter, { action, amount = 0, capacity }: CounterAction, warn: ReportSkipped): Counter {
  const limit = BigInt(capacity ?? counter.capacity);
  let count = capacity === undefined ? BigInt(counter.count) : clamp(BigInt(counter.count), limit);
  if (action === 'Increment') count = clamp(count + BigInt(amount), limit);
  else if (action === 'Decrement') count = clamp(count - BigInt(amount), limit);
  else if (action !== undefined) warn(`${quote(action)} is not Increment or Decrement`);
  return { count: toInt64(count), capacity: toInt64(limit) };
}

function actOnList(list: List, action: ListAction, warn: ReportSkipped): List {
  let { capacity, values } = list;
  if (Number(action.capacity) > LIMITS.listCapacity) {
    warn(`capacity ${action.capacity} is above ${LIMITS.listCapacity}`);
  } else if (action.capacity !== undefined) {
    capacity = Number(action.capacity);
    values = values.slice(0, capacity);
  }
  if (action.add.length > 0) values = [...new Set([...values, ...action.add])].slice(0, capacity);
  const deleted = new Set(action.delete);
  return { capacity, values: values.filter((value) => !deleted.has(value)) };
}

/** Returns the server as Allocated, with a request's changes applied, and a warning for each skipped action. */
export function applyChanges(
  server: GameServer,
  changes: Changes,
  stamp: string,
): { server: GameServer; warnings: string[] } {
  const warnings: string[] = [];
  function actOnEach<T, A>(
    noun: string,
    items: Dictionary<T> | undefined,
    actions: Dictionary<A>,
    act: (item: T, action: A, warn: ReportSkipped) => T,
  ): Dictionary<T> | undefined {
    const changed: [string, T][] = [];
    for (const [name, action] of Object.entries(actions)) {
      const warn: ReportSkipped = (problem) => warnings.push(`skipped action on ${noun} ${quote(name)}: ${problem}`);
      const item = own(items, name);
      if (item) changed.push([name, act(item, action, warn)]);
      else warn(`the server has no such ${noun}`);
    }
    return changed.length > 0 ? { ...items, ...Object.fromEntries(changed) } : items;
  }

  const { metadata, status } = server;
  const counters = actOnEach('counter', status.counters, changes.counters, actOnCounter);
  const lists = actOnEach('list', status.lists, changes.lists, actOnList);
  const labels = isEmpty(changes.labels) ? undefined : extend(metadata.labels, changes.labels);
  const annotations = extend(metadata.annotations, extend(changes.annotations, { [LAST_ALLOCATED]: stamp }));
  return {
    server: {
      ...server,
      metadata: extend(metadata, labels ? { labels, annotations } : { annotations }),
      status: { ...status, state: 'Allocated', ...(counters && { counters }), ...(lists && { lists }) },
    },
    warnings,
  };
}
