import { afterAll, beforeAll, describe, test } from 'vitest';
import { CASES, REPLAY, SERVERS } from '../conformance/cases.ts';
import { useControlPlane } from './support/control-plane.ts';
import { startRouterOver } from './support/stack.ts';

const plane = useControlPlane();

describe.each(Object.keys(REPLAY))('Usher on Kubernetes answers as Agones does over %s', (api) => {
  let stack;
  let worker;
  beforeAll(async () => {
    [stack] = await Promise.all([startRouterOver(plane), plane.create(...SERVERS)]);
    worker = await stack.addWorker();
  });
  afterAll(async () => {
    await worker.kill();
    await Promise.all(SERVERS.map((server) => plane.delete(server)));
  });

  test.for(CASES)('$name', (recorded) => REPLAY[api](stack.router, recorded));
});
