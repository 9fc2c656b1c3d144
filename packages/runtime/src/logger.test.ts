import { expect, onTestFinished, test, vi } from 'vitest';
import { createLog, throttledWarn } from './logger.ts';

test("users' text stays one line of text on a terminal", () => {
  const { isTTY } = process.stdout;
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  process.stdout.isTTY = true;
  createLog().warn({ note: 'a\nb\u001b[2J\u009b' }, 'c\rd');
  const written = write.mock.calls.flat();
  process.stdout.isTTY = isTTY;
  write.mockRestore();
  expect(written).toEqual([expect.stringMatching(/ warn {2}c\\u000dd note="a\\nb\\u001b\[2J\\u009b"\n$/)]);
});

test('a topic is warned of once in ten seconds, with a count of what was left out', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const lines = [];
  const warn = throttledWarn(createLog('info', { write: (line) => lines.push(JSON.parse(line)) }));
  for (let second = 0; second <= 10; second++) {
    warn('a', { second }, 'failed');
    vi.advanceTimersByTime(1000);
  }
  expect(lines).toMatchObject([{ second: 0 }, { second: 10, suppressed: 9 }]);
});
