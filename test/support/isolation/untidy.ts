import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { tempDir } from '../places.ts';

// The fixtures import this module for its tests. Whichever runs second would find what the first has left.

let folder;
let runs = 0;
beforeAll(() => {
  folder = tempDir();
  runs++;
  vi.spyOn(globalThis, 'setImmediate').mockImplementation(() => {});
  vi.useRealTimers();
});

afterAll(() => {
  vi.useFakeTimers();
  vi.stubGlobal('leftBehind', true);
  process.env.LEFT_BEHIND = 'true';
  process.on('left-behind', () => {});
  process.chdir(folder);
});

export function findsNothingLeftBehind() {
  test('a file finds nothing that an earlier file has left', () => {
    expect([runs, existsSync(folder), existsSync(process.cwd())]).toEqual([1, true, true]);
    expect([vi.isFakeTimers(), globalThis.leftBehind, process.env.LEFT_BEHIND]).toEqual([false, undefined, undefined]);
    expect(process.listenerCount('left-behind')).toBe(0);
  });

  test('a fake clock runs, although a timer was mocked when the process first looked at its clock', async () => {
    const fired = vi.fn();
    vi.useFakeTimers();
    setTimeout(fired, 1000);
    await vi.advanceTimersByTimeAsync(1000);
    vi.useRealTimers();
    expect(fired).toHaveBeenCalled();
  }, 5000);

  test("neither a test nor a process that it starts sees the user's settings", () => {
    const inChild = JSON.parse(execFileSync(process.execPath, ['-p', 'JSON.stringify(process.env)']));
    for (const env of [process.env, inChild]) {
      const seen = Object.keys(env).filter((name) => env[name].includes('of-the-user'));
      expect(seen).toEqual(['npm_config_https_proxy']);
      expect([typeof env.KUBECONFIG, existsSync(env.KUBECONFIG)]).toEqual(['string', false]);
    }
  });
}
