// What waiting requests cost the clusters, and how soon one is served when a server becomes Ready.
import { SUBJECTS } from '@usher/protocol';
import { sleep } from '@usher/runtime';
import { cleanUpTo } from '../support/clean-up.ts';
import { gameServer, policy } from '../support/objects.ts';
import { connectBus } from '../support/parts.ts';
import { eventually } from '../support/processes.ts';
import { startStack } from '../support/stack.ts';
import { cpuMs, median, report, rounded } from './support/figures.ts';
import { ARENA } from './support/generator.ts';

const WAITING = 5000;
const QUIET_MS = 10_000;
const SERVERS = 50;

try {
  // With servers of another game, no heartbeat says that nothing could match.
  const others = ['a', 'b'].map((cluster) => gameServer('other', { cluster, labels: { game: 'chess' } }));
  const { router, nats } = await startStack({ objects: [policy('a'), policy('b', { priority: 2 }), ...others] });
  let attempts = 0;
  (await connectBus(nats.url)).subscribe(SUBJECTS.worker('*', '*'), (message) => {
    attempts += JSON.stringify(message).split('"method":"allocate"').length - 1;
  });

  let onAnswer = ({ message }) => console.log(`a request ended early: ${message}`);
  for (let sent = 0; sent < WAITING; sent++) {
    void router.grpc.place({ allocation: ARENA, waitMs: 600_000 }).then((answer) => onAnswer(answer));
  }
  const isWaiting = new RegExp(`^usher_\\w*waiting\\w* ${WAITING}$`, 'm');
  await eventually(async () => isWaiting.test((await router.rest.send('GET', '/metrics')).reply), 'all to be waiting');
  const [onArrival, cpuBefore] = [attempts, cpuMs(router)];
  await sleep(QUIET_MS);
  const [whileWaiting, cpuShare] = [attempts - onArrival, (cpuMs(router) - cpuBefore) / QUIET_MS];

  const times = [];
  for (let index = 0; index < SERVERS; index++) {
    const started = performance.now();
    const answered = new Promise((resolve) => {
      onAnswer = resolve;
    });
    await router.apply([gameServer(`arena-${index}`, { cluster: index % 2 ? 'a' : 'b' })]);
    const { code, message } = await answered;
    if (code !== 0) throw new Error(message);
    times.push(performance.now() - started);
    await sleep(100);
  }
  onAnswer = () => {};
  report(`${WAITING} waiting requests, two clusters`, {
    'attempts sent as they arrive': onArrival,
    [`attempts sent in the next ${QUIET_MS / 1000} s`]: whileWaiting,
    "the router's share of a core meanwhile, %": rounded(cpuShare * 100),
    'attempts for each server that appears': rounded((attempts - onArrival - whileWaiting) / SERVERS),
    'ms from applying a server to its placement, median': rounded(median(times)),
    'the same, worst': rounded(Math.max(...times)),
  });
} finally {
  await cleanUpTo();
}
