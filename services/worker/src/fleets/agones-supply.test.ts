import { beforeEach, expect, test, vi } from 'vitest';
import { AgonesSupply } from './agones-supply.ts';

const fleet = (replicas) => ({ kind: 'Fleet', metadata: { namespace: 'games', name: 'arena' }, spec: { replicas } });
const server = (state) => ({
  kind: 'GameServer',
  metadata: { namespace: 'games', name: 'any', labels: { 'agones.dev/fleet': 'arena' } },
  status: { state },
});

let fleets;
const change = (was, is) => fleets.take({ before: was && { object: was }, after: is && { object: is } });
const missing = () => fleets.supply().map(({ desired, replicas }) => desired - replicas);

beforeEach(() => {
  vi.useFakeTimers();
  fleets = new AgonesSupply();
  change(undefined, fleet(4));
  for (const state of ['Allocated', 'Ready', 'Scheduled']) change(undefined, server(state));
});

test('a server that gets no node in ten seconds is missing, until it gets one', () => {
  change(undefined, server('Starting'));
  expect(missing()).toEqual([0]);
  vi.advanceTimersByTime(10_000);
  expect(fleets.supply()).toMatchObject([{ name: 'arena', desired: 4, replicas: 3, starting: 1 }]);
  change(server('Starting'), server('Scheduled'));
  expect(fleets.supply()).toMatchObject([{ replicas: 4, starting: 2 }]);
});

test('a fleet that keeps growing stays short of the servers that are overdue', () => {
  vi.advanceTimersByTime(10_000);
  change(fleet(4), fleet(9));
  expect(missing()).toEqual([1]);
});

test('a busy fleet, which always waits for a replacement, is not short', () => {
  for (let second = 0; second < 60; second++) {
    change(server('Allocated'), server('Shutdown'));
    vi.advanceTimersByTime(1000);
    expect(missing()).toEqual([0]);
    change(server('Starting'), server('Allocated'));
  }
});

test('a deleted fleet is not reported, whatever servers it has left', () => {
  change(fleet(4), undefined);
  expect(fleets.supply()).toEqual([]);
});
