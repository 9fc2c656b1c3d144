import { applyObjects } from '@usher/store';
import { describe, expect, test } from 'vitest';
import { openStore, STORAGE } from '../../../test/support/parts.ts';
import { fleetTarget } from './fleets/fleet-target.ts';
import { Scaler } from './scaler.ts';

const arena = { kind: 'fleet', namespace: 'default', name: 'arena' };

describe.each(Object.keys(STORAGE))('a fleet in %s, with two workers', (storage) => {
  async function setUp() {
    const backend = await STORAGE[storage]();
    const stores = [await openStore(backend('eu')), await openStore(backend('eu'))];
    const fleet = { kind: 'Fleet', metadata: { namespace: 'default', name: 'arena' }, spec: { replicas: 2 } };
    await applyObjects(stores[0], [fleet], {});
    return stores.map((store) => new Scaler({ fleet: fleetTarget(store) }));
  }

  test.each(['replicas', 'resourceVersion'])('of ten scales that expect one %s, one succeeds', async (precondition) => {
    const scalers = await setUp();
    const expected = (await scalers[0].read(arena))[precondition];
    const results = await Promise.allSettled(
      Array.from({ length: 10 }, (_, index) =>
        scalers[index % 2].scale({ ...arena, replicas: 10 + index, preconditions: { [precondition]: expected } }),
      ),
    );
    const won = results.flatMap(({ value }) => value ?? []);
    expect(won).toEqual([await scalers[1].read(arena)]);
    for (const { reason } of results.filter(({ status }) => status === 'rejected')) {
      expect(reason).toMatchObject({
        httpStatus: 412,
        details: [{ precondition, expected, actual: won[0][precondition] }],
      });
    }
  });

  test('scales without preconditions all get through their conflicts, each with a version of its own', async () => {
    const scalers = await setUp();
    const results = await Promise.all(
      [3, 4, 5, 6].map((replicas) => scalers[replicas % 2].scale({ ...arena, replicas })),
    );
    expect(new Set(results.map(({ resourceVersion }) => resourceVersion)).size).toBe(4);
  });
});

function contested() {
  const target = {
    writes: 0,
    read: async () => ({ replicas: 2, resourceVersion: '7', progress: { current: 2, settled: true } }),
    write: async () => void target.writes++,
  };
  return { target, scaler: new Scaler({ fleet: target }, { intervalMs: 1, timeoutMs: 50 }) };
}

test('endless conflicts end at the timeout', async () => {
  await expect(contested().scaler.scale({ ...arena, replicas: 3 })).rejects.toThrow(/others kept changing it/);
});

test('a precondition of zero replicas is checked, and its failure writes nothing', async () => {
  const { target, scaler } = contested();
  await expect(scaler.scale({ ...arena, replicas: 3, preconditions: { replicas: 0 } })).rejects.toThrow(
    'expected replicas to be 0, but it is 2',
  );
  expect(target.writes).toBe(0);
});

test('a job outside Kubernetes is refused with the reason', async () => {
  await expect(contested().scaler.scale({ ...arena, kind: 'job', replicas: 1 })).rejects.toThrow(/--kubernetes/);
});
