import { ANYONE } from '@usher/api';
import { expect, test } from 'vitest';
import { ChangeHistory, changesBetween } from './changes.ts';
import { clusterViews } from './cluster-views.ts';
import { factsOf } from './facts.ts';
import { Scope } from './scope.ts';

const ALL = new Scope(ANYONE, undefined, { all: () => [] });
const PLACE = { namespace: 'default', name: 'arena' };

/** The facts of a cluster with one fleet that Usher keeps. */
function facts({
  ready = 1,
  spare = undefined,
  health = 'healthy',
  drained = false,
  earlier = undefined,
  ...fleet
} = {}) {
  const status = {
    ...{ health, drained, breaker: 'closed', endpoints: [], policies: [], reports: [] },
    workers: [{ preferred: health === 'healthy' }],
    capacity: [{ namespace: 'default', fleet: 'arena', ready, allocated: 0 }],
    fleets: [{ ...PLACE, starting: 0, freeSlots: 1, desired: 4, replicas: 4, hostFaults: [], ...fleet }],
  };
  return factsOf(
    { metadata: { name: 'eu' }, status },
    [{ namespace: 'default', fleets: [{ name: 'arena', spare }] }],
    earlier,
  );
}

/** The types of the changes along a series of states. */
function changesAlong(...states) {
  let before;
  return states.flatMap((state, index) => {
    const after = facts({ ...state, earlier: before });
    const changes = index === 0 ? [] : changesBetween('eu', before, after);
    before = after;
    return changes.map(({ type }) => type);
  });
}

test.each([
  [{}, 'serving', 'serving'],
  [{ replicas: 1 }, 'serving', 'serving'],
  [{ replicas: 1, freeSlots: 0 }, 'short', 'serving'],
  [{ ready: 0 }, 'out', 'full'],
  [{ ready: 0, desired: undefined, replicas: undefined, freeSlots: 0 }, 'out', 'full'],
  [{ ready: 0, desired: 0, replicas: 0 }, 'resting', 'resting'],
  [{ ready: 0, spare: 0 }, 'resting', 'resting'],
])('a fleet with %j is %s, and its cluster %s', (state, fleet, condition) => {
  expect(clusterViews([facts(state)], ALL, 'eu')).toMatchObject([{ condition, fleets: [{ condition: fleet }] }]);
});

test.each([{ health: 'silent' }, { ready: 0 }])('a drain is a change of its own in a cluster with %j', (state) => {
  expect(changesAlong(state, { ...state, drained: true }, state)).toEqual(['drained', 'undrained']);
});

test('the drain of a cluster that the router knows by nothing else is a change', () => {
  const drained = facts({ drained: true });
  const changes = [...changesBetween('eu', undefined, drained), ...changesBetween('eu', drained, undefined)];
  expect(changes.map(({ type }) => type)).toEqual(['drained', 'undrained']);
});

test('a silence is not taken for a change of fleets or hosts, and does not hide one', () => {
  const dead = { hostFaults: [{ nodeName: 'rack-2', state: 'silent' }] };
  expect(changesAlong(dead, { health: 'silent', ready: 0 }, dead)).toEqual(['silent', 'healthy']);
  expect(changesAlong({}, { health: 'silent' }, dead, {})).toEqual(['silent', 'healthy', 'host-silent', 'host-back']);
});

test('a fleet that keeps running out pushes no other change out of the history, or out of view', () => {
  const history = new ChangeHistory();
  const place = { cluster: 'eu', namespace: 'default', fleet: 'arena' };
  history.add({ ...place, time: 0, type: 'host-silent', node: 'rack-2' });
  for (let time = 1; time < 1000; time++) history.add({ ...place, time, type: time % 2 ? 'out' : 'ready' });
  const changes = history.read(ALL, new Set());
  expect(changes.map(({ type }) => type)).toEqual(['out', 'ready', 'host-silent']);
});
