import { Code, LIMITS } from '@usher/model';
import { sleep } from '@usher/runtime';
import { describe, expect, test, vi } from 'vitest';
import { Admission } from '../../services/router/src/api/admission.ts';
import { Clock } from '../../services/router/src/clock.ts';
import { ANY, failuresIn, federation, outcomesOf } from '../failure/federation.ts';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { startInProcess } from '../support/in-process.ts';
import { gameServers, policy } from '../support/objects.ts';
import { offer } from './rig.ts';
import { clustersIn, simulateStrain } from './simulated.ts';

const OTHER = { allocation: { ...MULTI_CLUSTER, namespace: 'other' } };

/** To the router, it is as if its process had been stopped for this long. */
function stall(ms) {
  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + ms);
}

describe('after a stall of its own, a router', () => {
  test('refuses the requests whose time may have passed in the socket, and serves those that allow more', async () => {
    const { router, wasted } = await simulateStrain({ a: 5, b: 5 });
    stall(1500);
    const answers = await Promise.all([1000, 10_000].map((timeoutMs) => router.place(ANY, { timeoutMs })));
    expect(answers[0]).toMatchObject({ code: Code.Unavailable, message: expect.stringContaining('overloaded') });
    expect(router.service.readiness()).toMatchObject({ ready: true, problems: { overload: expect.any(String) } });
    expect([outcomesOf(answers[1]), await wasted(answers)]).toEqual([['a served'], 0]);
    expect(router.service.readiness().problems.overload).toBeUndefined();
  });

  test('reads the answers that were waiting, and blames no cluster', async () => {
    const { router, a, wasted } = await simulateStrain({ a: 20, b: 20 });
    const deliver = a.nats.hold('up', '"outcome"');
    const placed = Array.from({ length: 10 }, () => router.place(ANY, { timeoutMs: 4000 }));
    await sleep(10);
    stall(2500);
    await sleep(40);
    deliver();
    const answers = await Promise.all(placed);
    expect([clustersIn(answers), router.status('a').breaker, await wasted(answers)]).toEqual([{ a: 10 }, 'closed', 0]);
  });

  test('does not count the deadlines that it missed against a cluster', async () => {
    const { router, a } = await simulateStrain({ a: 20, b: 20 });
    const deliver = a.nats.hold('up', '"outcome"');
    const placed = Array.from({ length: 10 }, () => router.place(ANY, { timeoutMs: 1000 }));
    await sleep(300);
    stall(1500);
    expect(failuresIn(await Promise.all(placed))).toHaveLength(10);
    deliver();
    expect(router.status('a').breaker).toBe('closed');
  });
});

describe('a router that lags, with many requests started and not yet answered', () => {
  const REFUSED = { code: Code.Unavailable, message: expect.stringContaining('overloaded') };

  /** These patient requests are held up at cluster a. `probe` sends one more, lets them all go on, and gives its answer. */
  async function withBacklog(lagMs, requests = Array(300).fill(ANY)) {
    const { sim, router, a, wasted } = await simulateStrain({ a: 310 });
    await sim.apply([
      policy('a', { namespace: 'other' }),
      ...gameServers('o', 70, { cluster: 'a', namespace: 'other' }),
    ]);
    const deliver = a.nats.hold('up', '"outcome"');
    const backlog = requests.map((request) => router.place(request, { timeoutMs: 30_000 }));
    await sleep(20);
    vi.spyOn(Admission.prototype, 'lagMs', 'get').mockReturnValue(lagMs);
    async function probe(...call) {
      const answer = router.place(...call);
      await sleep(5);
      deliver();
      const answers = await Promise.all([answer, ...backlog]);
      expect(await wasted(answers)).toBe(0);
      return answers[0];
    }
    return { router, probe };
  }

  test('refuses a request that would be served too late behind them, and serves it once they are gone', async () => {
    const { router, probe } = await withBacklog(75);
    expect(await probe(ANY, { timeoutMs: 1000 })).toMatchObject(REFUSED);
    expect(await router.place(ANY, { timeoutMs: 1000 })).toMatchObject({ code: 0 });
  });

  test.each([
    ['allows more time', ANY, 1500],
    ['has a higher priority', { ...ANY, priority: 1 }, 1000],
    ['is of another namespace', OTHER, 1000],
  ])('serves a request that %s', async (_, request, timeoutMs) => {
    const { probe } = await withBacklog(75);
    expect(await probe(request, { timeoutMs })).toMatchObject({ code: 0 });
  });

  test.each([
    [0, { code: 0 }],
    [70, REFUSED],
  ])(
    'with 70 of its own ahead, counts the %d of another namespace that take turns with them',
    async (count, answer) => {
      const { probe } = await withBacklog(75, [...Array(70).fill(ANY), ...Array(count).fill(OTHER)]);
      expect(await probe(ANY, { timeoutMs: 1000 })).toMatchObject(answer);
    },
  );

  test('does not count them if it hardly lags, since it is then the cluster that holds them up', async () => {
    const { probe } = await withBacklog(20);
    expect(await probe(ANY, { timeoutMs: 280 })).toMatchObject({ code: 0 });
  });

  test('does not count those that wait for capacity', async () => {
    const { router } = await simulateStrain({ a: 1 });
    const none = { allocation: { ...MULTI_CLUSTER, gameServerSelectors: [{ matchLabels: { map: 'none' } }] } };
    for (let count = 0; count < 300; count++) void router.place({ ...none, waitMs: 5000 });
    await sleep(500);
    expect(router.service.waitingRoom.waiters.size).toBe(300);
    vi.spyOn(Admission.prototype, 'lagMs', 'get').mockReturnValue(75);
    expect(await router.place(ANY, { timeoutMs: 1000 })).toMatchObject({ code: 0 });
  });
});

test('when every breaker is open one request in half a second still tries', async () => {
  const { router, a } = await simulateStrain({ a: 500 });
  a.redis.refuse();
  await Promise.all(Array.from({ length: 3 }, () => router.place(ANY)));
  expect(router.status('a').breaker).toBe('open');
  const answers = await offer(() => router.place(ANY), { perSecond: 100, seconds: 0.9 });
  expect(answers.filter((answer) => !outcomesOf(answer).includes('a open'))).toHaveLength(1);
});

test('a trickle that is served closes the breaker before its rest is over', async () => {
  const { sim, router } = await simulateStrain({ a: 500 });
  const refused = { status: 'unreachable', reason: 'it is refusing' };
  const failing = vi
    .spyOn(sim.storage.a.backend, 'commit')
    .mockImplementation(async (_, groups) => ({ results: groups.map(() => refused), head: 0 }));
  await Promise.all(Array.from({ length: 3 }, () => router.place(ANY)));
  failing.mockRestore();
  await sleep(600);
  expect(router.status('a').breaker).toBe('open');
  expect(outcomesOf(await router.place(ANY))).toEqual(['a served']);
  expect(router.status('a').breaker).toBe('closed');
});

describe('a namespace at the limit leaves room for another', () => {
  test('among the requests that wait', async () => {
    vi.spyOn(LIMITS, 'requestsWaiting', 'get').mockReturnValue(10);
    const { sim, router } = await simulateStrain({ a: 0 });
    await sim.apply([policy('a', { namespace: 'other' })]);
    const wait = (request) => router.place({ ...request, waitMs: 1000 });
    const flood = Array.from({ length: 12 }, () => wait(ANY));
    await sleep(100);
    const codes = async (answers) => (await Promise.all(answers)).map(({ code }) => code);
    const [full, refused] = [Code.ResourceExhausted, Code.Unavailable];
    expect(await codes(Array.from({ length: 6 }, () => wait(OTHER)))).toEqual([...Array(5).fill(full), refused]);
    expect(await codes(flood)).toEqual([...Array(10).fill(full), refused, refused]);
  });

  test('among the requests in flight', async () => {
    vi.spyOn(LIMITS, 'requestsInFlight', 'get').mockReturnValue(10);
    const { sim, router, a } = await simulateStrain({ a: 20 });
    await sim.apply([
      policy('b', { namespace: 'other' }),
      ...gameServers('b', 1, { cluster: 'b', namespace: 'other' }),
    ]);
    a.nats.hold('down', '"allocate"');
    for (let count = 0; count < 10; count++) void router.place(ANY);
    await sleep(10);
    expect(await router.place(ANY)).toMatchObject({ code: Code.Unavailable });
    expect(await router.place(OTHER)).toMatchObject({ code: 0 });
  });
});

describe.each(['rest', 'grpc'])('over %s, a router that is behind', (api) => {
  test('refuses a request before decoding it, says when to come back, and still takes a release', async () => {
    const front = await startInProcess(federation({ a: 1 }));
    const { headers } = await front[api].allocate(MULTI_CLUSTER);
    const { admission } = front.router;
    const admit = admission.admit.bind(admission);
    vi.spyOn(admission, 'admit').mockImplementation((arrival) => {
      stall(60_000);
      admit(arrival);
      performance.now.mockRestore();
    });
    const refusal = await front[api].allocate(Buffer.from([0xff]), { timeoutMs: 30_000 });
    expect(refusal).toMatchObject({ code: Code.Unavailable, headers: { 'retry-after': '1' } });
    if (api === 'grpc') expect(Number(refusal.headers['grpc-retry-pushback-ms'])).toBeGreaterThan(500);
    expect(await front[api].release({ id: headers['usher-allocation-id'] })).toMatchObject({
      reply: { result: 'ready' },
    });
    const metrics = await front.router.metrics.text();
    expect(metrics).toContain('usher_shed_requests_total 1');
    expect(metrics).toContain('usher_wasted_servers_total{cluster="a",reason="no_answer"} 0');
  });

  test.each(['allocate', 'place'])('knows the namespace of a call to %s without decoding it', async (operation) => {
    const front = await startInProcess(federation({ a: 1 }));
    const admit = vi.spyOn(front.router.admission, 'admit');
    const metadata = { annotations: { note: 'x'.repeat(300) } };
    for (const allocation of [{ namespace: 'ranked', metadata }, { metadata }]) {
      await front[api][operation](operation === 'place' ? { allocation } : allocation);
    }
    expect(admit.mock.calls.map(([{ namespace }]) => namespace)).toEqual(['ranked', 'default']);
  });
});

describe('a router that has begun to shed gRPC calls', () => {
  /** Every request seems to have spent 20 s in its socket, and one has been refused for it. */
  async function shedding() {
    const front = await startInProcess(federation({ a: 2 }));
    vi.spyOn(Clock.prototype, 'unreadMs', 'get').mockReturnValue(20_000);
    const first = await front.grpc.allocate(MULTI_CLUSTER, { timeoutMs: 10_000 });
    return { front, first, admit: vi.spyOn(front.router.admission, 'admit') };
  }

  test('refuses the next ones in the same words, without setting up a call', async () => {
    const { front, first, admit } = await shedding();
    const refusals = [
      await front.grpc.allocate(MULTI_CLUSTER, { timeoutMs: 10_000 }),
      await front.grpc.place(ANY, { timeoutMs: 10_000 }),
    ];
    for (const refusal of refusals) {
      expect(refusal).toMatchObject({
        code: Code.Unavailable,
        message: first.message,
        headers: { 'retry-after': '1' },
      });
      expect(Number(refusal.headers['grpc-retry-pushback-ms'])).toBeGreaterThan(500);
    }
    expect(admit).not.toHaveBeenCalled();
    expect(await front.router.metrics.text()).toContain('usher_shed_requests_total 3');
  });

  test('passes on whole the calls that have the time, however many frames they take', async () => {
    const { front } = await shedding();
    for (const note of ['short', 'x'.repeat(100_000)]) {
      const request = { ...MULTI_CLUSTER, metadata: { annotations: { note } } };
      const answer = await front.grpc.allocate(request, { timeoutMs: 60_000 });
      expect(answer.reply.metadata.annotations.note).toBe(note);
    }
  });
});
