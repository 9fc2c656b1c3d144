import fc from 'fast-check';
import { expect, test } from 'vitest';
import { gameServer } from '../../../test/support/objects.ts';
import { FLEET_LABEL, grantServer, LAST_ALLOCATED, reverseGrant } from './index.ts';

const READY = gameServer('one', {
  counters: { rooms: { count: 2, capacity: 10 } },
  lists: { players: { capacity: 4, values: ['host'] } },
});

let stamps = 0;
const grant = (server, changes = {}) =>
  grantServer(server, { labels: {}, annotations: {}, counters: {}, lists: {}, ...changes }, `stamp-${stamps++}`);
const takeRooms = (amount) => ({ counters: { rooms: { action: 'Increment', amount } } });
const join = (...add) => ({ lists: { players: { add, delete: [] } } });
const stored = (value) => JSON.parse(JSON.stringify(value));

const small = fc.integer({ min: 0, max: 12 });
const names = fc.array(fc.constantFrom('host', 'ann', 'bo', 'constructor'), { maxLength: 3 });
const words = fc.dictionary(fc.constantFrom('game', 'match', 'constructor'), fc.constantFrom('x', 'y'));
const anyChanges = fc.record({
  labels: words,
  annotations: words,
  counters: fc.dictionary(
    fc.constantFrom('rooms', 'missing'),
    fc.record(
      { action: fc.constantFrom('Increment', 'Decrement'), amount: small, capacity: small },
      { requiredKeys: ['amount'] },
    ),
  ),
  lists: fc.dictionary(
    fc.constant('players'),
    fc.record({ add: names, delete: names, capacity: small }, { requiredKeys: ['add', 'delete'] }),
  ),
});

test('reversing every grant, in any order, leaves the server as it began, and only the last one frees it', () => {
  const steps = fc.array(fc.tuple(anyChanges, fc.nat()), { minLength: 1, maxLength: 6 });
  const property = fc.property(steps, (all) => {
    let server = READY;
    const receipts = all.map(([changes, place]) => {
      const granted = stored(grant(server, changes));
      server = granted.server;
      return { receipt: granted.receipt, place };
    });
    const reversals = receipts
      .sort((a, b) => a.place - b.place)
      .map(({ receipt }) => {
        const reversed = stored(reverseGrant(server, receipt));
        server = reversed.server;
        return reversed.reversal;
      });
    expect(reversals).toEqual([...Array(all.length - 1).fill('shared'), 'ready']);
    expect(server).toEqual(READY);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a grant gives back what it really added, not what it asked for', () => {
  const first = grant(READY, takeRooms(5));
  const clamped = grant(first.server, takeRooms(100));
  expect(reverseGrant(clamped.server, clamped.receipt).server.status.counters.rooms.count).toBe(7);
});

test('a list value stays while another live grant has asked for it', () => {
  const first = grant(READY, join('ann', 'bo', 'host'));
  const second = grant(first.server, join('bo'));
  expect(reverseGrant(second.server, first.receipt).server.status.lists.players.values).toEqual(['host', 'bo']);
});

test("a fleet's server is shut down rather than reused", () => {
  const { server, receipt } = grant(gameServer('one', { labels: { [FLEET_LABEL]: 'arena' } }));
  expect(reverseGrant(server, receipt)).toMatchObject({
    reversal: 'shutdown',
    server: { status: { state: 'Shutdown' } },
  });
});

test('a server that someone else has also given out is never taken back, even after a later grant of ours', () => {
  const first = grant(READY);
  const metadata = { ...first.server.metadata, annotations: { [LAST_ALLOCATED]: 'written by the SDK' } };
  const second = grant({ ...first.server, metadata });
  const { server } = reverseGrant(reverseGrant(second.server, second.receipt).server, first.receipt);
  expect(server.status.state).toBe('Allocated');
});

test('a server that was registered as Allocated stays so', () => {
  const { server, receipt } = grant(gameServer('one', { state: 'Allocated' }));
  expect(reverseGrant(server, receipt)).toMatchObject({
    reversal: 'shared',
    server: { status: { state: 'Allocated' } },
  });
});

test('a server that has been deleted, recycled or given out anew is left alone', () => {
  const { server, receipt } = grant(READY);
  const recycled = { ...server, status: READY.status };
  for (const now of [undefined, recycled, grant(recycled).server]) {
    expect(reverseGrant(now, receipt)).toEqual({ reversal: 'gone' });
  }
});
