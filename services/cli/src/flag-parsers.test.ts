import { expect, test } from 'vitest';
import { duration, keyValues, port } from './flag-parsers.ts';

test('a duration has a unit, and its parts add up', () => {
  expect(['0', '500ms', '3s', '1.5m', '1h30m'].map(duration)).toEqual([0, 500, 3000, 90_000, 5_400_000]);
  for (const text of ['3', '-1s', 's', '1d', '1 s', '999h']) expect(() => duration(text)).toThrow('Give');
});

test('a port is written in plain digits', () => {
  expect(['0', '65535'].map(port)).toEqual([0, 65_535]);
  for (const text of ['', '65536', '0x50', '80.0', '1e3']) expect(() => port(text)).toThrow('from 0 to 65535');
});

test('key=value pairs add up, and one key cannot have two values', () => {
  expect(keyValues('b=1.10, c=', keyValues('a==x'))).toEqual({ a: 'x', b: '1.10', c: '' });
  expect(() => keyValues('a=y', { a: 'x' })).toThrow('"a" has two values');
  for (const text of ['a', '=b', 'a!=b']) expect(() => keyValues(text)).toThrow('Give key=value');
});
