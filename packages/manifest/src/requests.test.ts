import { expect, test } from 'vitest';
import { readPlayers, readRequest } from './requests.ts';

const read = (text) => readRequest(Buffer.from(text), 'r.yaml');

const MANIFEST = `apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
metadata: {generateName: match-, namespace: games}
spec:
  multiClusterSetting: {enabled: true}
  selectors:
    - matchLabels: {version: 1.10}
      gameServerState: Allocated
      counters: {rooms: {minAvailable: 9007199254740993}}
  metadata: {labels: {ranked: true}}
`;

const allocation = {
  namespace: 'games',
  multiClusterSetting: { enabled: true },
  gameServerSelectors: [
    {
      matchLabels: { version: '1.10' },
      gameServerState: 'ALLOCATED',
      counters: { rooms: { minAvailable: '9007199254740993' } },
    },
  ],
  metadata: { labels: { ranked: 'true' } },
};

test('a GameServerAllocation manifest and a request give the same proto3 JSON', () => {
  expect(read(MANIFEST)).toEqual({ allocation });
  expect(read(JSON.stringify(allocation))).toEqual({ allocation });
});

test("a manifest's required and preferred selectors get the request's names", () => {
  const spec = '{required: {matchLabels: {a: b}}, preferred: [{matchLabels: {c: d}}]}';
  expect(read(`kind: GameServerAllocation\nspec: ${spec}`).allocation).toEqual({
    requiredGameServerSelector: { matchLabels: { a: 'b' } },
    preferredGameServerSelectors: [{ matchLabels: { c: 'd' } }],
  });
});

test('a place request keeps a tolerance of 0', () => {
  const request = { allocation: {}, players: [{ id: '7', latencyMs: { eu: 20.5 } }], latencyToleranceMs: 0 };
  expect(read('allocation: {}\nplayers: [{id: 7, latencyMs: {eu: 20.5}}]\nlatencyToleranceMs: 0')).toEqual(request);
});

test('players are read from a list, alone or under a name', () => {
  for (const text of ['- {id: a, latencyMs: {eu: "20"}}', 'players: [{id: a, latency_ms: {eu: 20}}]']) {
    expect(readPlayers(Buffer.from(text), 'p')).toEqual([{ id: 'a', latencyMs: { eu: 20 } }]);
  }
  expect(() => readPlayers(Buffer.from('players: []\nwaitMs: 5'), 'p')).toThrow('p:2: waitMs: unknown field');
});

test.each([
  [
    MANIFEST.replace('matchLabels', 'matchLabel'),
    ':7: spec.selectors[0].matchLabel: unknown field; did you mean matchLabels?',
  ],
  [MANIFEST.replace('selectors', 'selector'), ':6: spec.selector: unknown field; did you mean selectors?'],
  [
    MANIFEST.replace('9007199254740993', '-1'),
    ':9: spec.selectors[0].counters.rooms.minAvailable: must not be negative',
  ],
  [MANIFEST.replace('GameServerAllocation', 'Fleet'), ':2: kind: "Fleet" is not a request'],
  [`${MANIFEST}---\n${MANIFEST}`, ':12: a second document starts here'],
  ['multiClusterSettings: {}', ':1: multiClusterSettings: unknown field; did you mean multiClusterSetting?'],
  [
    'allocation:\n  counters:\n    a: {ammount: 1}',
    ':3: allocation.counters.a.ammount: unknown field; did you mean amount?',
  ],
  ['allocation:\n  namespace: A', ':2: allocation.namespace: "A" is not a valid namespace'],
  ['# nothing', 'r.yaml: the file is empty'],
  [`namespace: ${'x'.repeat(600_000)}`, 'the request is larger than the limit of 512 KiB'],
])('a fault is named with its line and its field as written: %#', (text, message) => {
  expect(() => read(text)).toThrow(message);
});
