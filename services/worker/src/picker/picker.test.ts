import { byLoad, byPriorities, isCandidate, keyOf, matchesServer } from '@usher/model';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { gameServer, gameServers } from '../../../../test/support/objects.ts';
import { Picker, queriesOf } from './picker.ts';

const ANY = { min: 0, max: 0 };
const server = (names) =>
  fc
    .record({
      name: fc.nat(names).map((n) => `s${n}`),
      namespace: fc.constantFrom('default', 'default', 'default', 'other'),
      state: fc.constantFrom('Ready', 'Ready', 'Ready', 'Allocated', 'Shutdown'),
      nodeName: fc.nat(9).map((n) => `n${n}`),
      labels: fc.dictionary(fc.constantFrom('mode', 'map'), fc.constantFrom('x', 'y')),
      counters: fc.dictionary(fc.constant('rooms'), fc.record({ count: fc.nat(3), capacity: fc.constant(3) })),
      lists: fc.dictionary(
        fc.constant('party'),
        fc.record({ capacity: fc.constant(2), values: fc.subarray(['p', 'q']) }),
      ),
    })
    .map(({ name, ...rest }) => gameServer(name, rest));

const request = fc.record({
  scheduling: fc.constantFrom('Packed', 'Distributed'),
  priorities: fc.subarray([
    { type: 'Counter', key: 'rooms', descending: true },
    { type: 'List', key: 'party', descending: false },
  ]),
  selectors: fc.tuple(
    fc.record({
      state: fc.constantFrom('Ready', 'Ready', 'Allocated'),
      labels: fc.subarray(
        [
          { key: 'mode', operator: 'In', values: ['x', 'y', 'x'] },
          { key: 'map', operator: 'NotIn', values: ['x'] },
          { key: 'map', operator: 'Exists', values: [] },
          { key: 'absent', operator: 'In', values: ['x'] },
        ],
        { maxLength: 1 },
      ),
      counters: fc.subarray([{ name: 'rooms', count: ANY, available: { min: 1, max: 0 } }]),
      lists: fc.subarray([{ name: 'party', contains: 'p', available: ANY }]),
    }),
  ),
});

/** The rule itself, with no index. */
function acceptable(servers, { selector, packed, priorities }) {
  const live = servers.filter(isCandidate);
  const loads = new Map(live.map(({ status }) => [status.nodeName, { Ready: 0, Allocated: 0 }]));
  for (const { status } of live) loads.get(status.nodeName)[status.state]++;
  const matches = live.filter((each) => each.metadata.namespace === 'default' && matchesServer(selector, each));
  if (matches.length === 0) return [undefined];
  if (!packed && priorities.length === 0) return matches;
  const order = byPriorities(priorities);
  return [
    matches.sort(
      (a, b) => (packed && byLoad(loads.get(a.status.nodeName), loads.get(b.status.nodeName))) || order(a, b),
    )[0],
  ];
}

test.each([
  { size: 20, numRuns: 50 },
  { size: 500, numRuns: 30 },
  { size: 9000, numRuns: 4 },
])('among $size servers that keep changing, it picks what a full scan would', ({ size, numRuns }) => {
  const start = fc.sample(server(size), { numRuns: size, seed: size });
  const steps = fc.array(fc.tuple(server(size), fc.boolean()), { minLength: 15, maxLength: 15 });
  const property = fc.property(fc.array(request, { minLength: 3, maxLength: 3 }), steps, (requests, changes) => {
    const [picker, servers] = [new Picker(), new Map()];
    const set = (key, object) => {
      picker.set(key, object);
      if (object) servers.set(key, object);
      else servers.delete(key);
    };
    for (const each of start) set(keyOf(each), each);
    for (const [changed, deleted] of changes) {
      for (const query of requests.flatMap(queriesOf)) {
        const picked = picker.pick('default', query);
        expect(acceptable([...servers.values()], query).includes(picked)).toBe(true);
        if (picked) set(keyOf(picked), { ...picked, status: { ...changed.status, state: 'Allocated' } });
      }
      set(keyOf(changed), deleted ? undefined : changed);
    }
  });
  fc.assert(property, { seed: 1, numRuns });
});

test.each([10, 100])('Distributed reaches every one of %i servers', (count) => {
  const picker = new Picker();
  for (const each of gameServers('s', count)) picker.set(keyOf(each), each);
  const selectors = [{ state: 'Ready', labels: [], counters: [], lists: [] }];
  const [query] = queriesOf({ selectors, scheduling: 'Distributed', priorities: [] });
  expect(new Set(Array.from({ length: count * 50 }, () => picker.pick('default', query))).size).toBe(count);
});
