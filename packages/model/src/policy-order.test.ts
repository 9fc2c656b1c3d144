import fc from 'fast-check';
import { expect, test } from 'vitest';
import { policy } from '../../../test/support/objects.ts';
import { drawOrder, targetsOf } from './index.ts';

test('a cluster counts once, at its best priority, with the mean weight of its policies there', () => {
  const policies = [
    policy('a', { name: 'worse', priority: 2, weight: 1000 }),
    policy('a', { name: 'heavy', weight: 90 }),
    policy('a', { name: 'light', weight: 10 }),
    policy('never', { weight: 0 }),
  ];
  expect(targetsOf(policies, 'local')).toMatchObject([{ cluster: 'a', priority: 1, weight: 50 }]);
});

test('each order within a priority is as likely as drawing by weight, one cluster after another, makes it', () => {
  const weights = { a: 60, b: 30, c: 10 };
  const policies = Object.entries(weights).map(([name, weight]) => policy(name, { weight }));
  const targets = targetsOf([policy('z', { priority: 2, weight: 1e6 }), ...policies], 'local');
  const draws = 20_000;
  const numbers = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), { seed: 1, numRuns: draws * targets.length });
  const counts = {};
  for (let draw = 0; draw < draws; draw++) {
    const order = [...drawOrder(targets, () => numbers.pop() / 2 ** 30)].map(({ cluster }) => cluster).join('');
    counts[order] = (counts[order] ?? 0) + 1;
  }
  expect(Object.keys(counts).sort()).toEqual(['abcz', 'acbz', 'bacz', 'bcaz', 'cabz', 'cbaz']);
  for (const [[first, second], count] of Object.entries(counts)) {
    const chance = (weights[first] / 100) * (weights[second] / (100 - weights[first]));
    expect(Math.abs(count / draws - chance)).toBeLessThan(0.01);
  }
});
