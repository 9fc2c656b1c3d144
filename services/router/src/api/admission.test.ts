import { LIMITS } from '@usher/model';
import { expect, test, vi } from 'vitest';
import { Admission } from './admission.ts';

/**
 * An event loop on which starting a request takes `startMs`. `turn` lets requests arrive, by `namespace` or
 * `namespace@priority`, and then ends the turn.
 */
function slowRouter({ lagMs = 0, startMs = 1 } = {}) {
  const admission = new Admission({ clock: { unreadMs: 0, lagMs }, countAhead: () => 0, onRefusal: () => {} });
  const ends = [];
  let [now, endOfTurn] = [0, []];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  vi.spyOn(globalThis, 'setImmediate').mockImplementation((run) => endOfTurn.push(run));
  function turn(arrivals = {}, timeoutMs = 1000, isHttp1 = false) {
    for (const [name, count] of Object.entries(arrivals)) {
      const [namespace, priority = 0] = name.split('@');
      for (let index = 0; index < count; index++) {
        const arrivedAt = now;
        const end = (how, leftMs) => ends.push({ name, how, leftMs, waitedMs: now - arrivedAt });
        const start = (leftMs) => {
          end('started', leftMs);
          now += startMs;
        };
        admission.admit({
          namespace,
          priority: Number(priority),
          bytes: 100,
          timeoutMs,
          isHttp1,
          start,
          refuse: () => end('refused'),
        });
      }
    }
    const due = endOfTurn;
    endOfTurn = [];
    for (const run of due) run();
  }
  const drain = () => {
    while (admission.queued > 0) turn();
  };
  const those = (how, name = 'a') => ends.filter((end) => end.how === how && end.name === name);
  return { admission, turn, drain, those };
}

test('a burst whose callers have the time is served whole, each request with the time that it has left', () => {
  const { turn, drain, those } = slowRouter();
  turn({ a: 2000 }, 10_000);
  drain();
  expect(those('started')).toHaveLength(2000);
  expect(those('started').at(-1).leftMs).toBeLessThan(8100);
});

test('HTTP/1 requests start in the turn after they were read, and no more of them are queued than of others', () => {
  const { turn, drain, those } = slowRouter({ startMs: 0 });
  turn({ a: LIMITS.requestsInFlight + 7 }, 10_000, true);
  expect([those('started').length, those('refused').length]).toEqual([0, 7]);
  drain();
  expect(those('started')).toHaveLength(LIMITS.requestsInFlight);
});

test('under a lasting flood the router stays busy, no request waits long, and another namespace is served', () => {
  const { turn, drain, those } = slowRouter();
  for (let turns = 0; turns < 200; turns++) turn({ a: 60, b: 2 });
  drain();
  expect(those('started').length).toBeGreaterThan(1500);
  expect(those('refused').length).toBeGreaterThan(5000);
  expect(Math.max(...[...those('started'), ...those('refused')].map(({ waitedMs }) => waitedMs))).toBeLessThan(270);
  expect(those('started', 'b')).toHaveLength(400);
});

test('a router that has been slow refuses a rush that it would serve too late, but not a lone request', () => {
  const { turn, those } = slowRouter({ lagMs: 200 });
  turn({ a: 1 });
  expect(those('started')).toHaveLength(1);
  turn({ a: 200 });
  expect(those('refused').length).toBeGreaterThan(150);
});

test('the more of their time the lag takes, the fewer requests start in a turn, but always one', () => {
  const startedInOneTurn = (lagMs, timeoutMs) => {
    const { turn, drain, those } = slowRouter({ lagMs, startMs: 0 });
    turn({ warm: 30 }, 30_000);
    drain();
    turn({ a: 40 }, timeoutMs);
    return those('started').length;
  };
  expect([0, 50, 100, 160].map((lagMs) => startedInOneTurn(lagMs, 1000))).toEqual([32, 16, 6, 1]);
  expect(startedInOneTurn(100, 20_000)).toBeGreaterThan(29);
});

test('a router that lags looks for early refusals, but reports a problem only once it has refused', () => {
  const { admission, turn, drain } = slowRouter({ lagMs: 100 });
  turn({ a: 30 }, 30_000);
  drain();
  expect([admission.isBehind, admission.problem]).toEqual([true, undefined]);
  turn({ a: 1 }, 200);
  expect(admission.problem).toMatch(/cannot keep up/);
});

test('under a flood, only the lowest priority is refused while the higher ones fit', () => {
  const { turn, drain, those } = slowRouter();
  for (let turns = 0; turns < 200; turns++) turn({ a: 60, 'a@1': 4, 'a@9': 2 });
  drain();
  expect([those('started', 'a@1').length, those('started', 'a@9').length]).toEqual([800, 400]);
  expect(those('started').length).toBeGreaterThan(500);
  expect(those('refused').length).toBeGreaterThan(5000);
});

test('a flood of a high priority keeps no lower request waiting long, and does not crowd out another namespace', () => {
  const { turn, drain, those } = slowRouter();
  for (let turns = 0; turns < 200; turns++) turn({ 'a@9': 60, a: 5, b: 2 });
  drain();
  expect(those('refused').length).toBeGreaterThan(950);
  expect(Math.max(...those('refused').map(({ waitedMs }) => waitedMs))).toBeLessThan(300);
  expect(those('started', 'b')).toHaveLength(400);
});

test('as the lag grows, a lower priority is refused before a higher one, but only in the same namespace', () => {
  const { turn, drain, those } = slowRouter({ lagMs: 130 });
  turn({ warm: 30 });
  drain();
  turn({ 'a@1': 5, a: 5, b: 5 });
  drain();
  expect(['a@1', 'a', 'b'].map((name) => those('started', name).length)).toEqual([5, 0, 5]);
});
