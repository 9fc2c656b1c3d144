import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyPatch, diff } from './index.ts';

const { object } = fc.letrec((part) => ({
  object: fc.dictionary(fc.constantFrom('a', 'b', 'constructor', '__proto__'), part('value')),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, '', 'x', false),
    fc.array(fc.nat(2), { maxLength: 2 }),
    part('object'),
  ),
}));

const canonical = (value) =>
  JSON.stringify(value, (_, part) =>
    part?.constructor === Array || typeof part !== 'object' ? part : Object.entries(part).sort(),
  );

test('the difference between two objects, sent as JSON, turns one into the other', () => {
  const property = fc.property(object, object, (from, to) => {
    expect(canonical(applyPatch(from, JSON.parse(JSON.stringify(diff(from, to)))))).toBe(canonical(to));
    expect(diff(to, JSON.parse(JSON.stringify(to)))).toEqual({});
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
