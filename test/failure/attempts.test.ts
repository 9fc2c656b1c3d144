import { Code } from '@usher/model';
import { sleep } from '@usher/runtime';
import { describe, expect, test, vi } from 'vitest';
import { gameServer } from '../support/objects.ts';
import { simulate } from '../support/simulation/simulation.ts';
import {
  ANY,
  failuresIn,
  federation,
  JOIN,
  outcomesOf,
  SERVED,
  serverOf,
  serversIn,
  startLoad,
  WITH_ROOMS,
} from './federation.ts';

const MANY = { a: 500, b: 500 };
const slowest = (answers) => Math.max(...answers.map(({ ms }) => ms));

describe.each([
  ['an unkeyed request', {}],
  ['a keyed request', { key: 'match-1' }],
])('%s', (_, options) => {
  test('ends at its deadline when every cluster hangs, and nothing stays allocated', async () => {
    const sim = await simulate({ objects: federation() });
    const workers = Object.values(sim.workers).flat();
    for (const worker of workers) worker.freeze();
    const sentAt = performance.now();
    const answer = await sim.router.place(ANY, { ...options, timeoutMs: 1000 });
    expect([answer.code, ...outcomesOf(answer)]).toEqual([Code.DeadlineExceeded, 'a unknown', 'b unknown']);
    expect(performance.now() - sentAt).toBeLessThan(1050);
    for (const worker of workers) worker.thaw();
    await sim.settle();
    expect(await sim.allocated()).toEqual([]);
  });

  test.each([
    ["the worker's reply", (a) => a.nats.catch('up', SERVED)],
    ["Redis's answer to the commit", (a) => a.redis.catch('down', 'commit', 'grant:')],
  ])('gets one server when %s is lost, and the other is undone', async (_, lose) => {
    const sim = await simulate({ objects: federation() });
    const answer = sim.router.place(ANY, options);
    await lose(sim.workers.a[0]);
    expect(await sim.allocated()).toEqual([expect.stringMatching(/^a-/)]);
    expect(outcomesOf(await answer)).toEqual(['a unknown', 'b served']);
    await sim.settle();
    expect(await sim.allocated()).toEqual([serverOf(await answer)]);
  });

  test('gets the server whose reply was lost when there is nowhere else to go', async () => {
    const sim = await simulate({ objects: federation({ a: 3 }) });
    void sim.workers.a[0].nats.catch('up', SERVED);
    const answer = await sim.router.place(ANY, options);
    await sim.settle();
    expect(await sim.allocated()).toEqual([serverOf(answer)]);
  });

  test('is undone when its caller hangs up while the cluster commits, and no other cluster is asked', async () => {
    const sim = await simulate({ objects: federation() });
    const caller = new AbortController();
    void sim.router.place(ANY, { ...options, signal: caller.signal });
    await sim.workers.a[0].redis.catch('down', 'commit', 'grant:');
    expect(await sim.allocated()).toHaveLength(1);
    caller.abort();
    await sim.settle();
    expect([await sim.allocated(), sim.workers.b[0].answers]).toEqual([[], 0]);
  });

  test.each([
    ['attempt', (a) => a.nats.catch('down', '"allocate"')],
    ['commit', (a) => a.redis.catch('up', 'commit', 'grant:')],
  ])('takes no second server when its first %s arrives after its undo', async (_, holdBack) => {
    const sim = await simulate({ objects: federation() });
    const [late, answer] = await Promise.all([holdBack(sim.workers.a[0]), sim.router.place(ANY, options)]);
    await sim.settle();
    late();
    await sim.settle();
    expect(await sim.allocated()).toEqual([serverOf(answer)]);
  });
});

describe('a worker that fails under load', () => {
  test('is passed over at once when it is killed', async () => {
    const sim = await simulate({ objects: federation(MANY) });
    const load = startLoad(() => sim.router.place(ANY));
    await load.served(20, 'a');
    await sim.workers.a[0].nats.catch('up', SERVED);
    sim.workers.a[0].kill();
    await load.served(20, 'b');
    sim.workers.a[0].start();
    await load.served(20, 'a');
    const answers = await load.stop();
    expect(slowest(answers)).toBeLessThan(100);
    await sim.settle();
    expect(await sim.allocated()).toEqual(serversIn(answers));
  });

  test('costs one silence when it freezes, and serves again when it thaws', async () => {
    const sim = await simulate({ objects: federation(MANY) });
    const load = startLoad(() => sim.router.place(ANY), { gapMs: 50 });
    await load.served(20, 'a');
    sim.workers.a[0].freeze();
    const frozenAt = performance.now();
    await sleep(4000);
    expect(sim.router.status('a').health).toBe('silent');
    sim.workers.a[0].thaw();
    await sleep(1000);
    const answers = await load.stop();
    expect(answers.at(-1).reply.cluster).toBe('a');
    expect(slowest(answers)).toBeLessThan(1100);
    expect(slowest(answers.filter(({ sentAt }) => sentAt > frozenAt + 1100))).toBeLessThan(20);
    await sim.settle();
    expect(await sim.allocated()).toEqual(serversIn(answers));
  });

  test.each([
    ['freezes', (worker) => worker.freeze()],
    ['is killed', (worker) => worker.kill()],
    ['loses its Redis', (worker) => worker.redis.refuse()],
    ['gets no answers from its Redis', (worker) => worker.redis.lose('down')],
    ['hears nothing, though it is heard', (worker) => worker.nats.lose('down')],
  ])("leaves the only cluster's requests to the standby when it %s", async (_, fail) => {
    const sim = await simulate({ objects: federation({ a: 300 }), workers: { a: 2 } });
    const [preferred, standby] = sim.workers.a;
    const load = startLoad(() => sim.router.place(ANY));
    await load.served(20);
    expect(standby.answers).toBe(0);
    fail(preferred);
    await load.served(20);
    const answers = await load.stop();
    preferred.thaw();
    await sim.settle();
    expect(failuresIn(answers)).toEqual([]);
    expect(await sim.allocated()).toEqual(serversIn(answers));
  });
});

describe('a capacity hint', () => {
  test('lets a cluster with no Ready server serve a selector for Allocated ones', async () => {
    const running = gameServer('running', { cluster: 'a', state: 'Allocated', ...WITH_ROOMS });
    const sim = await simulate({ objects: [...federation({ a: 0, b: 3 }), running] });
    expect(outcomesOf(await sim.router.place(ANY))).toEqual(['b served']);
    expect(serverOf(await sim.router.place(JOIN))).toBe('running');
  });

  test('does not outlast the write that gives a full cluster a server', async () => {
    const sim = await simulate({ objects: federation({ a: 0, b: 3 }) });
    expect(outcomesOf(await sim.router.place(ANY))).toEqual(['b served']);
    const apply = { items: [gameServer('new')], conditional: false, dryRun: false };
    await sim.router.service.clusters.link('a').call('apply', apply);
    expect(serverOf(await sim.router.place(ANY))).toBe('new');
  });
});

describe('an undo', () => {
  test('of each of two grants on one server, one of them twice, leaves the server as it began', async () => {
    const sim = await simulate({
      objects: [...federation({ a: 0 }), gameServer('s', { cluster: 'a', ...WITH_ROOMS })],
    });
    const before = await sim.servers();
    const [one, two] = [await sim.router.place(JOIN), await sim.router.place(JOIN)];
    const rooms = async () => (await sim.servers())[0].status.counters.rooms.count;
    expect(`${await rooms()}`).toBe('2');
    for (const _ of [1, 2]) expect((await sim.router.release({ id: one.reply.id })).reply.result).toBe('shared');
    expect(`${await rooms()}`).toBe('1');
    await sim.router.release({ id: two.reply.id });
    expect(await sim.servers()).toEqual(before);
  });

  test('that outlasts its grant is reported, not counted as done', async () => {
    const sim = await simulate({ objects: federation(), workerOptions: { grantTtlMs: 5000 } });
    const [a] = sim.workers.a;
    void a.nats.catch('up', SERVED).then(() => a.kill());
    await sim.router.place(ANY);
    await sleep(6000);
    expect(sim.router.status('a')).toMatchObject({ pendingUndos: 1, reports: [] });
    a.start();
    await sim.settle();
    expect(sim.router.status('a').reports).toMatchObject([{ message: 'its grant had expired when the undo arrived' }]);
  });

  test('is not needed for a hang-up that comes after the answer', async () => {
    const sim = await simulate({ objects: federation() });
    const caller = new AbortController();
    const answer = await sim.router.place(ANY, { signal: caller.signal });
    caller.abort();
    await sim.settle();
    expect(await sim.allocated()).toEqual([serverOf(answer)]);
  });
});
test('a worker does no work for an attempt whose deadline passed while it was queued', async () => {
  const sim = await simulate({ objects: federation({ a: 3 }) });
  const [a] = sim.workers.a;
  a.nats.hold('down', '"undo"');
  const [late] = await Promise.all([a.nats.catch('down', '"allocate"'), sim.router.place(ANY, { timeoutMs: 500 })]);
  await sleep(100);
  late();
  await sleep(100);
  expect(a.nats.sent).toContainEqual(expect.stringContaining('"outcome":"busy"'));
  expect(await sim.allocated()).toEqual([]);
});

test('no attempt is sent for a caller who hung up while it was being recorded', async () => {
  const sim = await simulate({ objects: federation() });
  const caller = new AbortController();
  void sim.router.place(ANY, { key: 'k', signal: caller.signal });
  const record = await sim.router.redis.catch('up', 'commit', '"attempt"');
  caller.abort();
  await sleep(10);
  record();
  await sim.settle();
  expect([sim.workers.a[0].answers, sim.workers.b[0].answers]).toEqual([0, 0]);
});

test('a busy cluster is passed over with no mark on its breaker, and alone gives UNAVAILABLE with Retry-After', async () => {
  const sim = await simulate({ objects: federation({ a: 3, b: 5 }) });
  vi.spyOn(sim.storage.a.backend, 'commit').mockImplementation(async (_, groups) => ({
    results: groups.map(() => ({ status: 'busy', reason: 'too many writes are waiting' })),
    head: 0,
  }));
  for (let n = 0; n < 5; n++) expect(outcomesOf(await sim.router.place(ANY))).toEqual(['a busy', 'b served']);
  expect(await sim.router.place({ ...ANY, cluster: 'a' })).toMatchObject({
    code: Code.Unavailable,
    retryAfterMs: 1000,
  });
});
