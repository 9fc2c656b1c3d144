import { LIMITS } from '@usher/model';
import { afterEach, expect, test, vi } from 'vitest';
import { Clock } from '../clock.ts';
import { Admission } from './admission.ts';

afterEach(() => vi.unstubAllGlobals());

/** A router on which starting a request holds the event loop for `startMs`, so that timers run late. */
function blockingRouter() {
  const timers = [];
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  const later = (run, ms = 0) => timers.push({ run, at: now + ms });
  const every = (run, ms) => later(() => every(run, ms) && run(), ms);
  vi.stubGlobal('setTimeout', later).stubGlobal('setImmediate', later).stubGlobal('setInterval', every);

  const clock = new Clock();
  const admission = new Admission({ clock, countAhead: () => 0, onRefusal: () => {} });
  const ends = [];
  function send({ namespace = 'a', bytes = 100, startMs = 0, timeoutMs = 1000, priority = 0, onEnd = () => {} }) {
    const sentAt = now;
    const end = (how, leftMs) => {
      ends.push({ namespace, priority, how, leftMs, waitedMs: now - sentAt });
      later(onEnd, 1);
    };
    const start = (leftMs) => {
      end('started', leftMs);
      now += startMs;
    };
    admission.admit({ namespace, priority, bytes, timeoutMs, start, refuse: () => end('refused') });
  }
  const keepSending = (request) => send({ ...request, onEnd: () => keepSending(request) });
  function run(ms) {
    for (const until = now + ms; now < until; now++) {
      for (const timer of timers.splice(0)) {
        if (timer.at <= now) timer.run();
        else timers.push(timer);
      }
    }
  }
  const those = (how, namespace = 'a') => ends.filter((end) => end.how === how && end.namespace === namespace);
  return { clock, send, keepSending, every, run, those };
}

const LARGE = { bytes: 400_000, startMs: 200, timeoutMs: 30_000 };

test('callers of large requests get half of the time, and plain requests beside them are all served', () => {
  const { keepSending, send, every, run, those, clock } = blockingRouter();
  for (let callers = 0; callers < 4; callers++) keepSending(LARGE);
  every(() => send({ namespace: 'plain', timeoutMs: 500 }), 5);
  run(8000);
  expect(those('started').length).toBeGreaterThanOrEqual(19);
  expect(those('started').length).toBeLessThanOrEqual(21);
  expect(those('started', 'plain').length).toBeGreaterThan(600);
  expect(those('refused', 'plain')).toEqual([]);
  expect(clock.lagMs).toBeLessThan(10);
});

test('a lone large request starts at once, and so do a few that are quick to decode', () => {
  const { send, run, those } = blockingRouter();
  send(LARGE);
  run(1000);
  for (let count = 0; count < 4; count++) send({ ...LARGE, startMs: 1 });
  expect(those('started').map(({ waitedMs }) => waitedMs)).toEqual(Array(5).fill(0));
});

test('a large request is told how long it has waited, or is refused if it cannot wait', () => {
  const { send, run, those } = blockingRouter();
  send({ ...LARGE, namespace: 'first' });
  run(25);
  send({ ...LARGE, timeoutMs: 300 });
  send({ ...LARGE, timeoutMs: 5000 });
  run(1000);
  const [[refused], [started]] = [those('refused'), those('started')];
  expect(refused.waitedMs).toBeLessThan(150);
  expect(started.waitedMs).toBeGreaterThan(150);
  expect(started.leftMs).toBeLessThanOrEqual(5000 - started.waitedMs);
});

test("large requests take turns by namespace, and a namespace's highest priority goes first", () => {
  const { send, run, those } = blockingRouter();
  for (let count = 0; count < 10; count++) send(LARGE);
  run(10);
  send({ ...LARGE, namespace: 'b' });
  send({ ...LARGE, priority: 1 });
  run(1000);
  expect(those('started').map(({ priority }) => priority)).toEqual([0, 1, 0]);
  expect(those('started', 'b')).toHaveLength(1);
});

test('the bytes that wait are bounded, with room for another namespace, and the room comes back', () => {
  const { send, run, those } = blockingRouter();
  const flood = () => {
    send({ ...LARGE, startMs: 1000 });
    for (let count = 0; count < 200; count++) send({ ...LARGE, bytes: LIMITS.requestBytes, startMs: 0 });
    run(100);
  };
  const fitting = LIMITS.undecodedBytes / LIMITS.requestBytes;
  flood();
  send({ ...LARGE, namespace: 'b' });
  run(3000);
  expect([those('started').length, those('started', 'b').length]).toEqual([1 + fitting, 1]);
  flood();
  run(3000);
  expect([those('started').length, those('refused').length]).toEqual([2 * (1 + fitting), 2 * (200 - fitting)]);
});

test('a stall of the router during a decode is not taken for the cost of the request', () => {
  const { send, run, those, clock } = blockingRouter();
  const placement = { bytes: 4500, startMs: 0, timeoutMs: 5000 };
  send({ ...placement, namespace: 'stalled', startMs: 1500 });
  run(100);
  for (let count = 0; count < 10; count++) send(placement);
  run(100);
  expect([those('started').length, those('refused').length]).toEqual([10, 0]);
  expect(clock.lagMs).toBeGreaterThan(50);
});
