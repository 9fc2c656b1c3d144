import { UsherClient } from '@usher/client';
import { sleep } from '@usher/runtime';
import { check, GIVEN_TWICE, LEAKED, TAKEN_BACK, TWO_FOR_A_KEY } from '../../chaos/checker.ts';
import { History } from '../../chaos/history.ts';
import { served } from '../../failure/real.ts';
import { MULTI_CLUSTER } from '../../support/callers.ts';
import { fleet, play } from '../../support/fleets.ts';
import { tethered } from '../../support/hosts.ts';
import { gameServers, policy } from '../../support/objects.ts';
import { eventually } from '../../support/processes.ts';
import { areWhole, primaryOf, SITES, startThreeSites } from '../../support/sites/three-sites.ts';
import { hasCaughtUp } from '../../support/stack.ts';
import { median } from '../support/figures.ts';
import { countFailures, inTurn, slowestOf, steadily } from './load.ts';

/** The load goes on after the site has come back, while its Redis still takes itself for the primary. */
const [BEFORE_MS, LOST_MS, AFTER_MS] = [4000, 12_000, 6000];
/** What docs/three-sites.md recommends. */
const TIMEOUT_MS = 20_000;
const HOSTED_PER_SITE = 3;
const lists = { holders: { capacity: 10, values: [] } };

const WAYS = {
  cut: (site) => site.cutOff(),
  freeze(site) {
    site.freeze();
    return site.thaw;
  },
};

/** Each router is the first choice of two clients. One of them still reaches a site that is cut off, and one does not. */
function clientsOf(sites) {
  return [sites.map(({ router }) => router.url), sites.map((site) => site.urlFromOutside)].flatMap((urls) =>
    urls.map(
      (_, first) =>
        new UsherClient({ servers: [...urls.slice(first), ...urls.slice(0, first)], timeoutMs: TIMEOUT_MS }),
    ),
  );
}

/** Begins a match on a real game server at each site, and gives the way to count those that have ended. */
async function beginMatches([{ router }]) {
  const matches = [];
  for (const site of SITES) {
    const name = `arena-${site}`;
    const hosted = fleet(HOSTED_PER_SITE, { name });
    await router.apply([{ ...hosted, metadata: { ...hosted.metadata, clusterName: site } }]);
    const request = { ...MULTI_CLUSTER, gameServerSelectors: [{ matchLabels: { 'agones.dev/fleet': name } }] };
    await router.apply([policy(site)]);
    for (let n = 1; n < HOSTED_PER_SITE; n++)
      matches.push((await served(router.grpc, `${name}-${n}`, { allocation: request })).reply.allocation);
  }
  const isOver = (match) => play(match).then(({ state }) => state !== 'Allocated', Boolean);
  return async () => (await Promise.all(matches.map(isOver))).filter(Boolean).length;
}

async function drill(sites, lose, namespace) {
  const [{ router }] = sites;
  const objects = SITES.flatMap((cluster) => [
    policy(cluster, { namespace }),
    ...gameServers(cluster, 300, { cluster, namespace, lists }),
  ]);
  await router.apply(objects);
  await Promise.all(sites.map((site) => hasCaughtUp(site.router, objects)));
  await sleep(1000);

  const history = new History();
  const countElections = () => sites.flatMap(({ sentinel }) => sentinel.output.match(/\+try-failover/g) ?? []).length;
  const electionsBefore = countElections();
  const placeWith = (clients, shift) => (n) => {
    const key = `match-${n}`;
    const allocation = { ...MULTI_CLUSTER, namespace, lists: { holders: { addValues: [key] } } };
    return history.record({ request: key, keyed: true, operation: 'place' }, () =>
      clients[(n + shift) % clients.length].place({ allocation, key }).then(
        (reply) => ({ code: 0, reply }),
        ({ code, message }) => ({ code, message }),
      ),
    );
  };
  const [clients, laterClients] = [clientsOf(sites), clientsOf(sites)];
  const loss = async () => {
    await sleep(BEFORE_MS);
    const end = lose();
    await sleep(LOST_MS);
    end();
  };
  const [answers] = await Promise.all([steadily(BEFORE_MS + LOST_MS + AFTER_MS, placeWith(clients, 0)), loss()]);
  await primaryOf(sites);
  const repeats = await inTurn(answers.length, placeWith(laterClients, 1));
  for (const client of [...clients, ...laterClients]) client.close();

  for (const site of sites)
    await eventually(async () => (await site.router.list('clusters')).every(({ status }) => status.pendingUndos === 0));
  const violations = check(history, await router.list('gameservers', { namespace }));
  for (const violation of violations.slice(0, 5)) console.log(violation);
  const count = (...kinds) => violations.filter(({ broken }) => kinds.includes(broken)).length;
  return {
    candidacies: countElections() - electionsBefore,
    calls: answers.length + repeats.length,
    failed: countFailures([...answers, ...repeats]),
    'median before, ms': Math.round(median(answers.slice(0, 40).map(({ ms }) => ms))),
    'slowest, s': slowestOf(answers),
    // A server that is allocated to a key and was not delivered is that key's second.
    'keys with two': count(TWO_FOR_A_KEY, LEAKED),
    'taken back': count(TAKEN_BACK, GIVEN_TWICE),
  };
}

/** Loses every site in each way. The primary's site goes next whenever it has not had its turn. */
export async function loseEachSite(ways, bin) {
  const sites = await startThreeSites({ game: await tethered(), bin });
  const countEnded = await beginMatches(sites);
  const rows = {};
  for (const way of ways) {
    for (const left = new Set(sites); left.size > 0; ) {
      await areWhole(sites);
      const primary = await primaryOf(sites);
      const [site] = left.has(primary) ? [primary] : left;
      left.delete(site);
      const row = await drill(sites, () => WAYS[way](site), `${way}-${site.name}`);
      row['taken back'] += await countEnded();
      rows[`${way} ${site.name}${site === primary ? ', the primary' : ''}`] = row;
    }
  }
  return rows;
}
