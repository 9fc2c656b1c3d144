import { isSpareTarget } from '@usher/protocol';
import { describe, expect, test } from 'vitest';
import { seeded } from '../chaos/random.ts';
import { World } from './world.ts';

// Servers start in 60 s and matches last about 300 s. A rate of r needs a spare of 60r + 3√(60r).

/** Set CAPACITY_SEEDS to a number to try that many seeds. */
const SEEDS = Array.from({ length: Number(process.env.CAPACITY_SEEDS ?? 1) }, (_, index) => index + 1);

const roomy = (name, more = {}) => ({ name, maxReplicas: 100_000, ...more });
const TWO_REGIONS = { clusters: [roomy('eu'), roomy('us')] };
const EU = { order: ['eu', 'us'], perSecond: 2 };
const US = { order: ['us', 'eu'], perSecond: 1 };
/** What either region needs for the demand of both, and the most that chance adds to it. */
const [FOR_BOTH, FOR_BOTH_AT_MOST] = [180, 340];

describe.each(SEEDS)('with seed %i', (seed) => {
  function settled(spec, traffic, options = {}) {
    const world = new World(seed, spec, options);
    world.traffic = traffic.map((stream) => ({ ...stream }));
    options.prepare?.(world);
    world.settle();
    return world;
  }
  const forecast = (world, name) => world.report(name).without;

  test('a region is lost with no request refused, as was forecast, and its rematches wait for one start-up', () => {
    const world = settled(TWO_REGIONS, [EU, US]);
    expect(forecast(world, 'eu')).toMatchObject({ survivable: true, short: 0, movesTo: [{ cluster: 'us' }] });
    world.kill('eu');
    world.run(300);
    expect(world.refused).toBe(0);
    expect(forecast(world, 'us')).toMatchObject({ survivable: false, reason: expect.stringContaining('no other') });

    const waiting = settled(
      TWO_REGIONS,
      [EU, US].map((stream) => ({ ...stream, waits: true })),
    );
    const lost = waiting.kill('eu');
    waiting.burst(lost, { ...EU, waits: true });
    expect(waiting.run(300, () => waiting.spare('us'))).toBeLessThan(lost + FOR_BOTH_AT_MOST);
    expect(waiting.slowestWait).toBeLessThanOrEqual(62);
  });

  test('rematchPercent keeps servers Ready for the matches of a lost region', () => {
    const world = settled({ ...TWO_REGIONS, rematchPercent: 100 }, [EU, US]);
    world.burst(world.kill('eu'), EU);
    world.run(300);
    expect(world.refused).toBe(0);
  });

  test('a stray request that names a cluster does not make its loss unsurvivable, and a steady load does', () => {
    const world = settled(TWO_REGIONS, [EU, US]);
    const pinned = { order: ['eu'], pinned: true };
    world.burst(1, pinned);
    world.run(10);
    const reason = 'the few requests that name eu as their cluster would fail';
    expect(forecast(world, 'eu')).toMatchObject({ survivable: true, short: 0, reason });
    world.traffic.push({ ...pinned, perSecond: 1 });
    world.run(60);
    expect(forecast(world, 'eu')).toMatchObject({
      survivable: false,
      reason: 'some requests can use no other cluster',
    });
  });

  test('the forecast names the limit that is in the way', () => {
    const world = settled({ clusters: [roomy('eu'), { name: 'us', maxReplicas: 700 }] }, [EU, US]);
    const { survivable, short, reason } = forecast(world, 'eu');
    expect({ survivable, reason }).toEqual({ survivable: false, reason: 'maxReplicas in us is 700' });
    expect(short).toBeGreaterThan(200);
    expect(forecast(world, 'us').survivable).toBe(true);
  });

  test.each([
    ['maxReplicas', { maxReplicas: 500 }, undefined],
    ['slots', {}, 500],
  ])('metal overflows at its %s to a cloud at zero, which returns to zero', (_, bounds, slots) => {
    const spec = { survive: 'None', clusters: [roomy('metal', bounds), roomy('cloud', { minReady: 0 })] };
    const prepare = (world) => Object.assign(world.fleet('metal'), { slots });
    const world = settled(spec, [{ order: ['metal', 'cloud'], perSecond: 0.5 }], { prepare });
    expect(world.fleet('cloud').size).toBe(0);
    const before = world.fleet('metal').allocations;
    world.run(1500, () => (world.traffic[0].perSecond += 2.5 / 1500));
    expect(world.fleet('cloud').matches.length).toBeGreaterThan(300);
    expect(world.refused / (world.fleet('metal').allocations - before)).toBeLessThan(0.01);
    world.traffic[0].perSecond = 0.5;
    world.run(900);
    expect(world.fleet('cloud').size).toBe(0);
  });

  test('a quota that nobody stated sends demand on to the next cluster', () => {
    const spec = { survive: 'None', clusters: [roomy('first'), roomy('second', { minReady: 0 })] };
    const world = settled(spec, [{ order: ['first', 'second'], perSecond: 2 }]);
    world.fleet('first').quota = 300;
    world.run(160);
    world.refused = 0;
    // Matches that end make room under the quota, which must not pass for a recovery.
    const isTrusted = () => Number(!world.report().fleets[0].reason.includes('not starting'));
    expect([world.run(600, isTrusted), world.refused]).toEqual([0, 0]);
    world.fleet('first').quota = Number.POSITIVE_INFINITY;
    world.run(900);
    expect(world.fleet('second').size).toBe(0);
  });

  test('a storm of retries with new keys raises a spare only a few times over', () => {
    const world = settled({ clusters: [roomy('eu')] }, [{ order: ['eu'], perSecond: 1 }]);
    world.traffic.push({ order: ['eu'], perSecond: 200 });
    const during = world.run(30, () => world.spare('eu'));
    world.traffic.pop();
    expect(
      Math.max(
        during,
        world.run(200, () => world.spare('eu')),
      ),
    ).toBeLessThan(600);
    expect(world.spare('eu')).toBeLessThan(150);
  });

  test('a flapping region neither loses requests nor inflates its neighbour', () => {
    const world = settled(TWO_REGIONS, [EU, US]);
    const highest = world.run(600, () => {
      world.clusters.eu.live = world.second % 40 < 20;
      return world.spare('us');
    });
    expect(highest).toBeLessThan(FOR_BOTH_AT_MOST);
    expect(world.refused).toBe(0);
  });

  test('the rematches that a flapping region might cause do not hide a rise in demand', () => {
    const world = settled(TWO_REGIONS, [EU, US]);
    world.run(600, () => {
      world.clusters.eu.live = world.second % 40 > 2;
      world.traffic[1].perSecond += 4 / 600;
    });
    expect(world.spare('us')).toBeGreaterThan(60 * 6);
  });

  const builds = (old, next) => ({
    ...TWO_REGIONS,
    fleets: [
      { name: 'old', weight: old },
      { name: 'new', weight: next },
    ],
  });

  test('a canary that never becomes Ready costs no request, even at full weight', () => {
    const world = settled(builds(100, 0), [EU, US]);
    for (const cluster of ['eu', 'us']) world.fleet(cluster, 'new').broken = true;
    for (const weight of [5, 100]) {
      world.apply(builds(100 - weight, weight));
      expect(world.run(500, () => world.spare('eu', 'new'))).toBeLessThan(FOR_BOTH_AT_MOST);
    }
    expect(world.refused).toBe(0);
  });

  test('servers follow a rollout and a rollback, and the unused build goes to zero', () => {
    const world = settled(builds(100, 0), [EU, US]);
    for (const [weights, unused] of [
      [[0, 100], 'old'],
      [[100, 0], 'new'],
    ]) {
      world.apply(builds(...weights));
      world.run(800);
      expect([world.fleet('eu', unused).size, world.fleet('us', unused).size]).toEqual([0, 0]);
    }
    expect(world.refused).toBe(0);
  });

  test('a build that takes the place of another inherits its demand, and keeps the servers that were made ready', () => {
    const only = (name) => ({ ...TWO_REGIONS, fleets: [{ name }] });
    const world = settled(builds(100, 0), [EU, US], { prepare: (world) => world.apply(only('old')) });
    for (const cluster of ['eu', 'us']) world.fleet(cluster, 'new').resize(250, 0);
    world.apply(only('new'));
    world.run(300);
    expect(world.refused).toBe(0);

    world.apply(only('old'));
    world.fleet('eu', 'old').resize(0, 0);
    world.run(2);
    expect(world.spare('eu', 'old')).toBeGreaterThan(FOR_BOTH - 20);
  });

  test('a build that is added keeps its servers until its demand has been counted', () => {
    const prepare = (world) => world.apply({ ...TWO_REGIONS, fleets: [{ name: 'old' }] });
    const world = settled(builds(100, 0), [EU, US], { prepare });
    world.fleet('eu', 'new').resize(150, 0);
    world.apply(builds(0, 100));
    world.run(60);
    expect(world.fleet('eu', 'new').cancelled).toBeLessThan(20);
  });

  test("two routers that disagree do not cancel each other's servers", () => {
    const traffic = [{ order: ['eu'], perSecond: 2, router: 0 }];
    const prepare = (world) => Object.assign(world, { gossip: false });
    const world = settled({ clusters: [roomy('eu')] }, traffic, { routers: 2, prepare });
    const before = world.fleet('eu').cancelled;
    expect(-world.run(600, () => -world.spare('eu'))).toBeGreaterThan(120);
    expect(world.fleet('eu').cancelled - before).toBeLessThan(1500);
    expect(world.refused).toBe(0);
  });

  test('spares last while all routers are away, and while they start again', () => {
    const world = settled(TWO_REGIONS, [EU, US], { routers: 2 });
    const spare = world.spare('us');
    world.startRouters(0);
    world.run(200);
    world.startRouters(2);
    world.run(14);
    expect(world.spare('us')).toBe(spare);
    expect(-world.run(200, () => -world.spare('us'))).toBeGreaterThan(FOR_BOTH - 20);
    expect(world.refused).toBe(0);
  });

  test('allocations that no router saw count once, like those that a router did see', () => {
    const spec = { clusters: [roomy('eu', { minReady: 200 }), roomy('us')] };
    for (const unseen of [true, false]) {
      const spare = settled(spec, [{ ...EU, unseen }]).spare('us');
      expect(spare).toBeGreaterThan(120);
      expect(spare).toBeLessThan(250);
    }
  });

  test('a drained cluster falls to minReady, and its neighbour takes its demand', () => {
    const world = settled(TWO_REGIONS, [EU, US]);
    world.clusters.eu.drained = true;
    world.run(500);
    expect(world.fleet('eu').size).toBe(1);
    expect(world.refused).toBe(0);
  });

  test("a cluster's wild counts push no fleet past its limit", () => {
    const world = settled(
      {
        clusters: [
          { name: 'eu', maxReplicas: 2000 },
          { name: 'us', maxReplicas: 900 },
        ],
      },
      [EU, US],
    );
    world.clusters.eu.lie = () => ({ inUse: 2 ** 50, ready: 0, size: 0, allocations: world.second * 2 ** 40 });
    expect(world.run(120, () => world.fleet('us').size)).toBe(900);
  });

  test('whatever one cluster counts, the others get valid targets and keep their own spare', () => {
    const clusters = ['eu', 'us'].map((name) => ({ name, maxReplicas: 600 }));
    const world = settled({ clusters, rematchPercent: 50 }, [US]);
    const random = seeded(seed);
    const wild = () => [0, 1, 2 ** 31, Number.MAX_SAFE_INTEGER][random.between(0, 3)];
    world.clusters.eu.lie = () => ({ inUse: wild(), ready: wild(), size: wild(), slots: wild(), allocations: wild() });
    world.run(120, () => {
      expect(isSpareTarget(world.routers[0].targets.get('us'))).toBe(true);
      expect(JSON.stringify(world.report('eu'))).not.toMatch(/null|NaN|Infinity/);
    });
    expect(world.refused).toBe(0);
  });
});

test.each([
  ['before', '2026-03-27T18:45:00Z'],
  ['after', '2026-04-03T17:45:00Z'],
])('a schedule keeps to local time %s the change to summer time', (_, opening) => {
  const schedules = [{ cron: '45 19 * * 5', timeZone: 'Europe/Berlin', duration: '10m', cluster: 'eu', minReady: 300 }];
  const start = new Date(Date.parse(opening) - 100_000).toISOString();
  const world = new World(1, { ...TWO_REGIONS, schedules }, { start });
  const sizesAfter = (seconds) => world.run(seconds) || [world.fleet('eu').size, world.fleet('us').size];
  expect([99, 1, 599, 122].map(sizesAfter)).toEqual([
    [1, 1],
    [300, 1],
    [300, 1],
    [1, 1],
  ]);
});

test('a schedule that spans the change to summer time lasts for its duration', () => {
  const schedules = [{ cron: '55 1 * * 0', timeZone: 'Europe/Berlin', duration: '10m', minReady: 5 }];
  const world = new World(1, { clusters: [roomy('eu')], schedules }, { start: '2026-03-29T00:54:00Z' });
  const sizeAfter = (seconds) => world.run(seconds) || world.fleet('eu').size;
  expect([59, 1, 599, 122].map(sizeAfter)).toEqual([1, 5, 5, 1]);
});
