import { beforeAll, describe, test } from 'vitest';
import { startDev, startStack } from '../support/stack.ts';
import { CASES, REPLAY, SERVERS } from './cases.ts';

const STACKS = {
  'in memory': () => startDev(SERVERS),
  'on NATS and Redis': async () => (await startStack({ clusters: ['local'], objects: SERVERS })).router,
};

describe.each(Object.keys(STACKS))('Usher %s', (stack) => {
  describe.each(Object.keys(REPLAY))('answers as Agones does over %s', (api) => {
    let router;
    beforeAll(async () => {
      router = await STACKS[stack]();
    });

    test.for(CASES)('$name', (recorded) => REPLAY[api](router, recorded));
  });
});
