import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cleanUp } from '../../../test/support/clean-up.ts';
import { gameServer } from '../../../test/support/objects.ts';
import { closing, log, recordingLog } from '../../../test/support/parts.ts';
import { tempDir } from '../../../test/support/places.ts';
import { GameProcess } from './processes/game-process.ts';
import { isRunning } from './processes/identity.ts';
import { StateDir } from './state-dir.ts';

const OWNER = { cluster: 'eu', namespace: 'default', fleet: 'arena', nodeName: 'rack' };

function sleeper() {
  const started = GameProcess.start({ program: 'sleep', args: ['600'], env: process.env }, 'inherit');
  cleanUp(() => started.stop(0));
  return started.identity;
}

/** The same pid as an earlier process would have had it. */
const earlier = ({ pid, started }) => ({ pid, started: started.replace(/\d+$/, '1') });

async function folderWith(...processes) {
  const path = tempDir();
  const dir = await StateDir.open(path, OWNER, log);
  for (const process of processes) {
    const base = gameServer('arena-0');
    Object.assign(base.metadata, { uid: randomUUID(), annotations: { 'usher.dev/host': dir.hostName } });
    dir.save({ base, pending: [], process, sdkPorts: { grpcPort: 1, httpPort: 2 } });
  }
  await dir.close();
  return { path, hostName: dir.hostName };
}

test('the next host keeps the name, and adopts no process whose pid has been reused', async () => {
  const running = sleeper();
  const { path, hostName } = await folderWith(running, earlier(running));
  const dir = closing(await StateDir.open(path, OWNER, log));
  expect(dir.hostName).toBe(hostName);
  expect(dir.running.map(({ process }) => process)).toEqual([running]);
});

test('a pid that has been reused is never signalled', async () => {
  const innocent = sleeper();
  const adopted = GameProcess.adopt(earlier(innocent));
  expect(adopted.signal('SIGKILL')).toBe(false);
  await adopted.stop(0);
  expect(isRunning(innocent)).toBe(true);
});

test("a folder is refused while it has another fleet's processes, and otherwise gives a new name", async () => {
  const other = { ...OWNER, fleet: 'lobby' };
  const [busy, idle] = [await folderWith(sleeper()), await folderWith()];
  await expect(StateDir.open(busy.path, other, log)).rejects.toThrow(
    'still running with the fleet "arena", not "lobby"',
  );
  expect(closing(await StateDir.open(idle.path, other, log)).hostName).not.toBe(idle.hostName);
});

test("a host keeps the folder's name only on the system where the earlier host ran, which may still be running", async () => {
  const [here, elsewhere] = [await folderWith(), await folderWith()];
  const file = join(elsewhere.path, 'host.json');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), system: 'another container' }));
  expect(closing(await StateDir.open(here.path, OWNER, log)).hostName).toBe(here.hostName);
  expect(closing(await StateDir.open(elsewhere.path, OWNER, log)).hostName).not.toBe(elsewhere.hostName);
});

function rewriteRecord(path, change) {
  const [name] = readdirSync(join(path, 'servers'));
  const file = join(path, 'servers', name);
  writeFileSync(file, change(readFileSync(file, 'utf8')));
  return file;
}

test.each([
  ['cut short', (text) => text.slice(0, 50)],
  ['without its process', (text) => JSON.stringify({ ...JSON.parse(text), process: undefined })],
])('a record that is %s is set aside with a warning, and the others are adopted', async (_, damage) => {
  const { path } = await folderWith(sleeper(), sleeper());
  const file = rewriteRecord(path, damage);
  const { lines, log } = recordingLog();
  expect(closing(await StateDir.open(path, OWNER, log)).running).toHaveLength(1);
  expect(lines).toMatchObject([{ file: `${file}.damaged` }]);
});

test('a record that an editor saved with a byte-order mark is adopted', async () => {
  const { path } = await folderWith(sleeper());
  rewriteRecord(path, (text) => `\uFEFF${text}\r\n`);
  expect(closing(await StateDir.open(path, OWNER, log)).running).toHaveLength(1);
});

test('a host whose host.json is damaged keeps the name that its running servers know it by', async () => {
  const { path, hostName } = await folderWith(sleeper());
  writeFileSync(join(path, 'host.json'), '');
  expect(closing(await StateDir.open(path, OWNER, log)).hostName).toBe(hostName);
});
