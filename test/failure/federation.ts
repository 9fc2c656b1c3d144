import { sleep } from '@usher/runtime';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { cleanUp } from '../support/clean-up.ts';
import { gameServers, policy } from '../support/objects.ts';
import { eventually } from '../support/processes.ts';

/** Clusters in order of priority, each with that many Ready servers. */
export function federation(sizes = { a: 3, b: 3 }) {
  return Object.entries(sizes).flatMap(([cluster, size], index) => [
    policy(cluster, { priority: index + 1 }),
    ...gameServers(cluster, size, { cluster }),
  ]);
}

export const ANY = { allocation: MULTI_CLUSTER };

export const WITH_ROOMS = { counters: { rooms: { count: 0, capacity: 1000 } } };

/** Takes a room on a running server, or else on a Ready one. */
export const JOIN = {
  allocation: {
    ...MULTI_CLUSTER,
    gameServerSelectors: ['ALLOCATED', 'READY'].map((gameServerState) => ({
      gameServerState,
      counters: { rooms: { minAvailable: 1 } },
    })),
    counters: { rooms: { action: 'Increment', amount: 1 } },
  },
};

/** What a worker's reply holds when it has granted a server. */
export const SERVED = '"outcome":"served"';

export const serverOf = ({ reply, message }) => reply?.allocation.gameServerName ?? `no server: ${message}`;

export const outcomesOf = ({ reply, details }) =>
  (reply?.attempts ?? details).map(({ cluster, outcome }) => `${cluster} ${outcome}`);

/** Calls without a break until it is stopped. Each answer also has `sentAt` and `ms`. */
export function startLoad(call, { callers = 4, gapMs = 10 } = {}) {
  const answers = [];
  let [running, sent] = [true, 0];
  cleanUp(() => {
    running = false;
  });
  const loops = Array.from({ length: callers }, async () => {
    while (running) {
      const sentAt = performance.now();
      answers.push({ ...(await call(sent++)), sentAt, ms: performance.now() - sentAt });
      await sleep(gapMs);
    }
  });
  return {
    answers,
    /** Waits for that many more answers, from this cluster if one is named. */
    async served(count, cluster = undefined) {
      const from = performance.now();
      const counts = ({ sentAt, reply }) => sentAt >= from && (!cluster || reply?.cluster === cluster);
      await eventually(
        () => answers.filter(counts).length >= count,
        () => `${count} answers from ${cluster ?? 'anywhere'}; the last was ${serverOf(answers.at(-1))}`,
      );
    },
    async stop() {
      running = false;
      await Promise.all(loops);
      return answers;
    },
  };
}

export const failuresIn = (answers) => answers.filter(({ code }) => code !== 0).map(({ message }) => message);

/** Sorted, to compare with the Allocated servers. */
export const serversIn = (answers) => answers.map(serverOf).sort();

export const KEY = { key: 'match-1' };
