import { ClusterLink } from '@usher/bus';
import { keyOf, parseFieldSelector, parseLabelSelector } from '@usher/model';
import { Worker } from '@usher/worker';
import { describe, expect, test } from 'vitest';
import { gameServer, gameServers } from '../../../test/support/objects.ts';
import { closing, log, NETWORKS, openStore, STORAGE } from '../../../test/support/parts.ts';
import { readEvents, summary } from '../../../test/support/watchers.ts';
import { RemoteBackend } from './index.ts';

/** Each gives a function that opens one more backend on the same data. Their logs are short, so that tests outrun them. */
const BACKENDS = {
  memory: () => STORAGE.memory({ logCapacity: 100 }),
  redis: () => STORAGE.redis({ logBytes: 20_000 }),
  'remote, over the memory bus to memory': () => remote(NETWORKS.memory, BACKENDS.memory),
  'remote, over NATS to Redis': () => remote(NETWORKS.nats, BACKENDS.redis),
};

async function remote(network, storage) {
  const [connect, open] = await Promise.all([network(), storage()]);
  closing(new Worker({ cluster: 'a', bus: await connect(), store: await openStore(open('a')), log }));
  const bus = await connect();
  return () => new RemoteBackend(new ClusterLink(bus, 'a'));
}

const names = (entries) => entries.map(({ object }) => object.metadata.name);
const KEY = 'GameServer/default/a';

/** A run on another build of Redis has nothing to add for the other backends. */
const KINDS = process.env.TEST_REDIS_SERVER ? ['redis'] : Object.keys(BACKENDS);

describe.each(KINDS)('a store whose backend is %s', (kind) => {
  async function stores() {
    const open = await BACKENDS[kind]();
    return { open: () => open('a'), one: await openStore(open('a')), two: await openStore(open('a')) };
  }

  test('creates, updates and deletes under conditions that other stores also meet', async () => {
    const { one, two } = await stores();
    const first = await one.create(gameServer('a'));
    await expect(two.create(gameServer('a'))).rejects.toThrow(/already exists/);
    const second = await two.update(gameServer('a', { state: 'Reserved' }), first);
    await expect(one.update(gameServer('a'), first)).rejects.toThrow(/has changed/);
    await expect(one.delete(KEY, first)).rejects.toThrow(/has changed/);
    expect(one.get(KEY)).toEqual({ key: KEY, version: second, object: gameServer('a', { state: 'Reserved' }) });
    await one.delete(KEY, second);
    await expect(two.update(gameServer('a'))).rejects.toThrow(/does not exist/);
    expect(two.get(KEY)).toBeUndefined();
  });

  test('keeps int64 values, empty lists and any text exactly', async () => {
    const { open, one } = await stores();
    const object = gameServer('a', {
      address: '"\\\n\0 é 🎮',
      counters: { big: { count: '9223372036854775806', capacity: '9223372036854775807' } },
      lists: { none: { capacity: 1, values: [] } },
    });
    await one.create(object);
    expect((await openStore(open())).get(KEY).object).toEqual(object);
  });

  test('lists by selector in pages, and looks up by index', async () => {
    const { one } = await stores();
    const fleet = { 'agones.dev/fleet': 'f' };
    await Promise.all(
      [
        gameServer('c', { labels: fleet }),
        gameServer('a', { labels: fleet, nodeName: 'n' }),
        gameServer('ab', { state: 'Allocated' }),
        gameServer('d', { labels: fleet, namespace: 'other' }),
      ].map((object) => one.create(object)),
    );
    await one.sync();
    const selection = { kind: 'GameServer', labels: [{ key: 'agones.dev/fleet', operator: 'Exists', values: [] }] };
    const page = one.list(selection, { limit: 2 });
    expect(names(page.entries)).toEqual(['a', 'c']);
    expect(one.list(selection, { limit: 2, cursor: page.cursor })).toMatchObject({ entries: [{}], cursor: undefined });
    const is = (key, value) => ({ key, operator: 'In', values: [value] });
    const fields = [is('metadata.namespace', 'default'), is('metadata.name', 'a')];
    expect(names(one.list({ kind: 'GameServer', fields }).entries)).toEqual(['a']);

    expect(names(one.getByIndex('fleet', 'default/f')).sort()).toEqual(['a', 'c']);
    expect(names(one.getByIndex('node', 'n'))).toEqual(['a']);
    expect(names(one.getByIndex('state', 'Allocated'))).toEqual(['ab']);
    await one.update(gameServer('a', { state: 'Allocated' }));
    await one.delete('GameServer/default/ab');
    expect(names(one.getByIndex('state', 'Allocated'))).toEqual(['a']);
    expect(names(one.getByIndex('node', 'n'))).toEqual([]);
  });

  test('makes one event for each change, with the old and the new object', async () => {
    const { one, two } = await stores();
    const events = [];
    two.follow(({ before, after }) => events.push([before?.object.status.state, after?.object.status.state]));
    await one.create(gameServer('a'));
    await one.update(gameServer('a', { state: 'Allocated' }));
    await one.delete(KEY);
    await expect
      .poll(() => events)
      .toEqual([
        [undefined, 'Ready'],
        ['Ready', 'Allocated'],
        ['Allocated', undefined],
      ]);
  });

  test('projects each change for each watcher, and counts the watchers', async () => {
    const { one, two } = await stores();
    await one.create(gameServer('a'));
    const selections = [
      { kind: 'GameServer', fields: parseFieldSelector('metadata.namespace=default,metadata.name=a') },
      { fields: parseFieldSelector('status.state=Ready') },
      { labels: parseLabelSelector('mode in (duel,team)') },
      { kind: 'Fleet' },
    ];
    const watchers = await Promise.all(selections.map((selection) => two.watch(selection)));
    expect(two.watcherCount).toBe(4);
    await one.update(gameServer('a', { state: 'Allocated', labels: { mode: 'duel' } }));
    await one.create(gameServer('b'));
    await one.delete(KEY);
    await two.sync();
    expect(await Promise.all(watchers.map(async (watcher) => (await readEvents(watcher)).map(summary)))).toEqual([
      ['ADDED a Ready', 'MODIFIED a Allocated', 'DELETED a Allocated'],
      ['ADDED a Ready', 'DELETED a Ready', 'ADDED b Ready'],
      ['ADDED a Allocated', 'DELETED a Allocated'],
      [],
    ]);
    for (const watcher of watchers) watcher.stop();
    expect(two.watcherCount).toBe(0);
  });

  test('a watch resumed on another store gives what the first would have, until the log is trimmed', async () => {
    const { one, two } = await stores();
    const selection = { labels: parseLabelSelector('!hidden') };
    const first = await one.watch(selection);
    await one.create(gameServer('a', { labels: { mode: 'duel' } }));
    await readEvents(first);
    const after = first.position;
    await one.update(gameServer('a', { state: 'Allocated' }));
    await one.update(gameServer('a', { labels: { hidden: 'yes' } }));
    await one.update(gameServer('a'));
    const resumed = await two.watch(selection, { after });
    await one.delete(KEY);
    await Promise.all([one.sync(), two.sync()]);
    const read = async (watcher) =>
      (await readEvents(watcher)).map(({ type, entry, before }) => ({ type, entry, old: before?.object }));
    const events = await read(first);
    expect(events.map(({ type }) => type)).toEqual(['MODIFIED', 'DELETED', 'ADDED', 'DELETED']);
    expect(await read(resumed)).toEqual(events);
    expect(resumed.position).toEqual(first.position);

    for (const prefix of 'stu') await Promise.all(gameServers(prefix, 100).map((each) => one.create(each)));
    const ahead = { ...after, sequence: after.sequence + 1e6 };
    for (const position of [after, ahead, { ...one.position, epoch: 'another' }]) {
      await expect(two.watch(selection, { after: position })).rejects.toMatchObject({ httpStatus: 410 });
    }
    expect(two.watcherCount).toBe(1);
  });

  test('loses no update when two stores race on one object', async () => {
    const { one, two } = await stores();
    await one.create({ ...gameServer('a'), count: 0 });
    await two.sync();
    const add = (store) =>
      store.write((draft) => ({
        result: draft.get(KEY).count,
        put: { ...draft.get(KEY), count: draft.get(KEY).count + 1 },
      }));
    const seen = await Promise.all(Array.from({ length: 100 }, (_, n) => add(n % 2 ? one : two)));
    expect(new Set(seen.map(({ result }) => result)).size).toBe(100);
    await one.sync();
    expect(one.get(KEY).object.count).toBe(100);
  });

  test('writes an object and a record together or not at all', async () => {
    const { one, two } = await stores();
    const claim = (store, name) =>
      store.transact({
        record: { key: 'claim', assume: null },
        decide: (_, record) =>
          record ? { result: record } : { result: name, put: gameServer(name), record: { value: name, ttlMs: 60_000 } },
      });
    const endings = await Promise.all([claim(one, 'a'), claim(two, 'b'), claim(one, 'c')]);
    await one.sync();
    const winners = names(one.list().entries);
    expect(winners).toHaveLength(1);
    expect(endings.map(({ result }) => result)).toEqual([...winners, ...winners, ...winners]);
  });

  test("does not commit what it decided from another transaction's write that then conflicts", async () => {
    const { one, two } = await stores();
    const version = await one.create(gameServer('a', { state: 'Allocated' }));
    await two.sync();
    const bury = (draft) => {
      const result = draft.get(KEY) ? 'undone' : 'gone';
      return { result, record: { value: result, ttlMs: 60_000 } };
    };
    await two.update(gameServer('a', { state: 'Allocated', labels: { changed: 'yes' } }));
    const [deletion, undo] = await Promise.allSettled([
      one.delete(KEY, version),
      one.transact({ record: { key: 'grant', assume: null }, decide: bury }),
    ]);
    expect(deletion.reason.message).toMatch(/has changed/);
    expect(undo.value.result).toBe('undone');
    expect(await one.backend.read(['grant'])).toEqual(['undone']);
  });

  test('a group commits only if the objects and records that it read are unchanged', async () => {
    const { one } = await stores();
    const expected = await one.create(gameServer('a'));
    await one.transact({ record: { key: 'r' }, decide: () => ({ record: { value: 'x', ttlMs: 60_000 } }) });
    const group = (name, reads) => ({
      write: { key: `GameServer/default/${name}`, object: gameServer(name) },
      records: [],
      ...reads,
    });
    const { results } = await one.backend.commit(one.position.epoch, [
      group('b', { objectReads: [{ key: KEY, expected: '1' }] }),
      group('c', { objectReads: [{ key: KEY }] }),
      group('d', { recordReads: [{ key: 'none' }, { key: 'r', expected: 'y' }] }),
      group('e', { objectReads: [{ key: KEY, expected }], recordReads: [{ key: 'r', expected: 'x' }] }),
    ]);
    expect(results.map(({ status }) => status)).toEqual(['conflict', 'conflict', 'conflict', 'done']);
    expect(results[2].records).toEqual([{ key: 'r', value: 'x' }]);
    await one.sync();
    expect(names(one.list().entries)).toEqual(['a', 'e']);
    expect(await one.backend.read(['r'])).toEqual(['x']);
  });

  test('a record expires', async () => {
    const { one } = await stores();
    const set = (key, ttlMs) => one.transact({ record: { key }, decide: () => ({ record: { value: 'x', ttlMs } }) });
    await Promise.all([set('short', 20), set('long', 60_000)]);
    await expect.poll(() => one.backend.read(['short', 'long'])).toEqual([undefined, 'x']);
  });

  test('a commit fails under another epoch, and a group fails once it is late', async () => {
    const { one } = await stores();
    const group = { write: { key: KEY, object: gameServer('a') }, records: [] };
    expect(await one.backend.commit('another', [group])).toBe('expired');
    const late = await one.backend.commit(one.position.epoch, [{ ...group, notAfter: Date.now() - 1000 }]);
    expect(late.results).toEqual([{ status: 'late' }]);
    expect(await one.transact({ deadline: Date.now() - 1, decide: () => ({ put: gameServer('a') }) })).toMatchObject({
      status: 'busy',
    });
    await one.sync();
    expect(one.get(KEY)).toBeUndefined();
  });

  test('a reader that the log has left behind takes a new snapshot', async () => {
    const { open, one } = await stores();
    await one.create(gameServer('a'));
    let paused = Promise.resolve();
    const backend = open();
    const slow = new Proxy(backend, {
      get: (_, name) =>
        typeof backend[name] === 'function' ? (...args) => paused.then(() => backend[name](...args)) : backend[name],
    });
    const reader = await openStore(slow);
    const start = reader.position;
    let resume = () => {};
    paused = new Promise((resolve) => {
      resume = resolve;
    });
    const objects = gameServers('s', 1500);
    for (let at = 0; at < objects.length; at += 100)
      await Promise.all(objects.slice(at, at + 100).map((each) => one.create(each)));
    await one.delete(KEY);
    expect(await backend.changesAfter(start)).toBe('expired');
    resume();
    await reader.sync();
    expect(reader.list().entries.map(({ key }) => key)).toEqual(objects.map(keyOf).sort());
  });
});

test('a long search lets writes through, and still gives each match once', async () => {
  const store = await openStore((await STORAGE.memory())('a'));
  const servers = Array.from({ length: 20_000 }, (_, index) =>
    gameServer(`s-${index + 100_000}`, { labels: { rare: `${index % 1000 === 999}` } }),
  );
  await Promise.all(servers.map((server) => store.create(server)));
  const search = store.listInTurns({ labels: parseLabelSelector('rare=true') }, {});
  const removal = Promise.all(servers.slice(1000, 1999).map((server) => store.delete(keyOf(server))));
  expect(await Promise.race([search, removal.then(() => 'written')])).toBe('written');
  expect(names((await search).entries)).toEqual(
    Array.from({ length: 20 }, (_, index) => `s-${100_999 + index * 1000}`),
  );
});
