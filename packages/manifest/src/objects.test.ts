import { expect, test } from 'vitest';
import { z } from 'zod';
import { checkObject, OBJECT_SCHEMAS } from './objects.ts';

const server = (rest) => ({ kind: 'GameServer', metadata: { name: 'a' }, status: { state: 'Ready' }, ...rest });

test('in parsed JSON a number is not label text, since its digits are already lost', () => {
  expect(() => checkObject(server({ metadata: { name: 'a', labels: { version: 1.1 } } }))).toThrow(
    'metadata.labels.version: must be text',
  );
});

test('in parsed JSON a count past 2^53 must be in quotes', () => {
  const status = { state: 'Ready', counters: { rooms: { capacity: 2 ** 60 } } };
  expect(() => checkObject(server({ status }))).toThrow('status.counters.rooms.capacity: must be a whole number');
});

test("a server starts with its spec's counters, and checking it again changes nothing", () => {
  const checked = checkObject(server({ spec: { counters: { constructor: { capacity: '4' } } } }));
  expect(checked.status.counters).toEqual({ constructor: { count: 0, capacity: 4 } });
  expect(checkObject(checked)).toEqual(checked);
});

test('each kind has a JSON Schema that names its required fields', () => {
  for (const schema of Object.values(OBJECT_SCHEMAS)) {
    expect(z.toJSONSchema(schema, { io: 'input' }).required).toEqual(expect.arrayContaining(['kind', 'metadata']));
  }
});
