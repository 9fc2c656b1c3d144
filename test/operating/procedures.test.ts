import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { sleep } from '@usher/runtime';
import { expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { cleanUp } from '../support/clean-up.ts';
import { callSdk, gamePorts, seesMatch } from '../support/fleets.ts';
import { tethered } from '../support/hosts.ts';
import { globalFleet, policy } from '../support/objects.ts';
import { tempDir } from '../support/places.ts';
import { eventually, Process, USHER_BIN } from '../support/processes.ts';
import { startStack } from '../support/stack.ts';

// This test runs the blocks of docs/procedures.md in their order, and does by itself the steps that are given in words.

const FLEET = 'agones.dev/fleet';
const MATCH_MS = 2000;

function readBlocks() {
  const page = readFileSync(join(root, 'docs/procedures.md'), 'utf8');
  return [...page.matchAll(/^( *)```(\w+)\n(.*?)^ *```/gms)].map(([, indent, language, body]) => ({
    language,
    text: body.replaceAll(new RegExp(`^${indent}`, 'gm'), ''),
  }));
}

/** An operator's shell, in a folder that has `usher` and the game's two builds. */
async function openShell({ router, nats, redis }) {
  const scriptFor = (command) => `#!/bin/sh\nexec ${command.map((word) => `'${word}'`).join(' ')} "$@"\n`;
  const game = scriptFor((await tethered()).command);
  const scripts = { usher: scriptFor([process.execPath, USHER_BIN]), 'arena-41': game, 'arena-42': game };
  const cwd = tempDir(scripts);
  for (const name of Object.keys(scripts)) chmodSync(join(cwd, name), 0o755);
  const PATH = cwd + delimiter + process.env.PATH;
  const env = { PATH, TMPDIR: cwd, USHER_SERVER: router.url, USHER_NATS: nats.url, USHER_REDIS: redis.url };
  const blocks = readBlocks();
  let functions = '';

  /** Saves the manifests that come before the next shell block, each under the name in its first line. */
  function nextScript() {
    while (blocks[0].language === 'yaml') {
      const { text } = blocks.shift();
      writeFileSync(join(cwd, /^# (\S+)/.exec(text)[1]), text);
    }
    return blocks.shift().text;
  }
  async function run(script) {
    const shell = await new Process('bash', ['-ec', functions + script], { cwd, env }).start();
    expect(await shell.exited(), `${script}\n${shell.output}`).toBe(0);
  }
  const start = (line) =>
    new Process('bash', ['-c', `exec ${line}`], {
      cwd,
      env: { ...env, USHER_PORTS: gamePorts().join('-') },
      ready: /(worker|host) started/,
    }).start();

  functions = nextScript();
  return {
    blocks,
    run,
    start,
    runNext: () => run(nextScript()),
    /** For a block that asks the planner, which has no answer until it has counted demand for a while. */
    runNextUntilItPasses(script = nextScript()) {
      return eventually(() => run(script).then(() => true), script, 90_000);
    },
    startNext: () => Promise.all(nextScript().trim().split('\n').map(start)),
  };
}

/** Plays one match after another, each of which must still answer at its end. */
function playMatches(router) {
  const players = { matches: [], failures: [], stopped: false };
  async function play() {
    const allocation = { ...MULTI_CLUSTER, gameServerSelectors: [{ matchLabels: { [FLEET]: 'arena' } }] };
    const { reply, message } = await router.rest.place({ key: crypto.randomUUID(), allocation, waitMs: 30_000 });
    if (!reply) throw new Error(message);
    await seesMatch(reply.allocation);
    players.matches.push({ cluster: reply.cluster, build: reply.allocation.metadata.labels[FLEET] });
    await sleep(MATCH_MS);
    await seesMatch(reply.allocation);
    await callSdk(reply.allocation, 'POST', '/ready', {});
  }
  const playing = (async () => {
    while (!players.stopped) await play().catch((caught) => players.failures.push(caught.message) && sleep(MATCH_MS));
  })();
  const stop = () => {
    players.stopped = true;
    return playing;
  };
  cleanUp(stop);
  const playAnother = (count = players.matches.length) => eventually(() => players.matches.length > count);
  return Object.assign(players, { stop, playAnother });
}

test('the procedures work as written, and fail no request and no match', async () => {
  const stack = await startStack({ clusters: ['eu', 'us'], objects: [policy('eu'), policy('us')] });
  const { router } = stack;
  const shell = await openShell(stack);
  const host = (cluster, node) =>
    shell.start(`usher host --cluster ${cluster} --fleet arena-41 --node-name ${node} -- ./arena-41`);
  const [patched] = await Promise.all([host('eu', 'eu-1'), host('eu', 'eu-2'), host('us', 'us-1')]);
  await shell.run('for cluster in eu us; do usher apply -f arena-41.yaml --cluster $cluster; done');
  const clusters = ['eu', 'us'].map((name) => ({ name, maxReplicas: 200, startupSeconds: 3 }));
  await router.apply([globalFleet({ fleets: [{ name: 'arena-41' }], clusters })]);
  const players = playMatches(router);
  const serversOn = (query) => router.list('gameservers', query);

  // Add a region.
  const [worker, apHost] = await shell.startNext();
  await router.hears('ap');
  await shell.runNext();
  await shell.runNext();
  await shell.runNext();

  // Rehearse its loss.
  await shell.runNextUntilItPasses();
  // A match that a region grants in its very last moment can begin only when a worker is back.
  await players.playAnother();
  await worker.stop();
  await eventually(async () => (await router.status('ap')).health === 'absent');
  await players.playAnother();
  await shell.runNext();
  await worker.start();
  await router.hears('ap');

  // Remove it for good.
  await shell.runNextUntilItPasses();
  await shell.runNext();
  await eventually(async () => (await serversOn({ cluster: 'ap' })).length === 0);
  expect([await apHost.stop(), await worker.stop()]).toEqual([0, 0]);
  expect(await router.status('ap')).toMatchObject({ drained: false, policies: [], pendingUndos: 0 });

  // Patch a machine.
  await shell.runNext();
  expect(await patched.stop()).toBe(0);
  await patched.start();
  await players.playAnother();
  expect(await serversOn({ cluster: 'eu', fieldSelector: 'status.nodeName=eu-1' })).toEqual([]);
  await shell.runNext();

  // Ship a build.
  await shell.runNext();
  await shell.startNext();
  await shell.runNext();
  await shell.runNext();
  await shell.runNext();
  await players.playAnother();
  await players.stop();

  expect(shell.blocks).toEqual([]);
  expect(players.failures).toEqual([]);
  expect(players.matches.at(-1).build).toBe('arena-42');
  for (const cluster of ['eu', 'us']) {
    await expect.poll(() => serversOn({ cluster, labelSelector: `${FLEET}=arena-41` })).toEqual([]);
  }
}, 360_000);
