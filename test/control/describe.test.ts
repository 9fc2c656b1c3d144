import { beforeAll, expect, test } from 'vitest';
import { fleet } from '../support/fleets.ts';
import { fleetAt, gameArgs, tethered } from '../support/hosts.ts';
import { gameServer, globalFleet, policy } from '../support/objects.ts';
import { runUsher } from '../support/processes.ts';
import { startDev } from '../support/stack.ts';

const autoscaler = {
  kind: 'FleetAutoscaler',
  metadata: { name: 'keep-one' },
  spec: { fleetName: 'arena', policy: { type: 'Buffer', buffer: { bufferSize: 1, maxReplicas: 1 } } },
};
const shared = {
  cluster: 'eu',
  labels: { game: 'duel' },
  lists: { players: { capacity: 4, values: ['\u001b[2Jana'] } },
};

let dev;
beforeAll(async () => {
  const objects = [
    fleet(1),
    autoscaler,
    policy('eu', { weight: 0 }),
    globalFleet(
      {
        fleets: [
          { name: 'a', weight: 3 },
          { name: 'b', weight: 1 },
        ],
      },
      { name: 'split' },
    ),
    gameServer('duel-1', shared),
    gameServer('duel-2', { cluster: 'eu' }),
    gameServer('joined', { labels: { game: 'joined' }, counters: { rooms: { count: 2, capacity: 8 } } }),
  ];
  dev = await startDev(objects, gameArgs(await tethered()));
  await dev.hears('eu');
  await fleetAt(dev, 'arena', 'local').reach(['Ready']);
});

const run = (line, input = '') => runUsher([...line.split(' '), '--server', dev.url], { input });

test.each([
  ['gs/duel-1', [/^Cluster: +eu$/m, /^State: +Ready$/m, /^Lists: +players: 1 of 4 \(\\u001b\[2Jana\)$/m]],
  [
    'fleet arena',
    [/^Servers: +1 Ready$/m, /^Sized by: +fleetautoscaler\/keep-one$/m, /^Hosts:\n {2}NAME .*\n.* ready /m],
  ],
  ['fas', [/^Fleet: +arena\nType: +Buffer\nBuffer: +1$/m]],
  ['hosts', [/^Slots: +1 used/m, /^Servers:\n {2}NAME .*\n {2}arena-0 +Ready /m]],
  ['policy eu', [/^Weight: +0, so it is never chosen$/m, /^Cluster status:\n.*\n {2}eu +eu +\w+ +closed/m]],
  ['gf split', [/^Builds: +a: weight 3 \(75%\)\n +b: weight 1 \(25%\)$/m]],
  ['cluster eu', [/^Drained: +no$/m, /^Workers:\n.*\n.* preferred /m]],
])('describe %s shows the object and what belongs to it', async (target, patterns) => {
  const { code, stdout, stderr } = await run(`describe ${target}`);
  expect([code, stderr]).toEqual([0, '']);
  for (const pattern of patterns) expect(stdout).toMatch(pattern);
});

test('describe takes the beginning of a name, and both it and get show what exists before they fail', async () => {
  const [prefix, several, got] = await Promise.all(
    ['describe gs duel-', 'describe gs/duel-2 gs/duel', 'get gs duel-1 duel-2 duel -o name'].map((line) => run(line)),
  );
  expect(prefix.stdout.match(/(?<=^Name: +)\S+/gm)).toEqual(['duel-1', 'duel-2']);
  const stderr = 'usher: gameservers "duel" not found in namespace default\n';
  expect(several).toEqual({ code: 1, stdout: expect.stringMatching(/^Name: +duel-2\n/), stderr });
  expect(got).toEqual({ code: 1, stdout: 'gameserver/duel-1\ngameserver/duel-2\n', stderr });
});

test('a join does not restart the time for which a server has been Allocated, and its export applies unchanged', async () => {
  const allocate = (gameServerState) =>
    dev.rest.allocate({ gameServerSelectors: [{ matchLabels: { game: 'joined' }, gameServerState }] });
  const annotations = async () => (await dev.rest.send('GET', '/v1/gameservers/joined')).reply.metadata.annotations;
  await allocate('READY');
  const began = (await annotations())['agones.dev/last-allocated'];
  await allocate('ALLOCATED');
  expect((await annotations())['agones.dev/last-allocated']).not.toBe(began);

  const [described, wide, exported] = await Promise.all(
    ['describe gs joined', 'get gs joined -o wide', 'get gs joined -o yaml'].map((line) => run(line)),
  );
  expect(described.stdout).toContain(`Allocated since:  ${began} (`);
  expect(wide.stdout).toMatch(/ AGE +ALLOCATED-FOR +COUNTERS .*\njoined .* \d+s +\d+s +rooms=2\/8 /);
  expect((await run('apply -f -', exported.stdout)).stdout).toMatch(/ unchanged\n$/);
});
