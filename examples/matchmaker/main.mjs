// Runs the matchmaker on simulated players. Start `usher dev`, then: node examples/matchmaker/main.mjs
import { parseArgs } from 'node:util';
import { UsherClient } from 'usher/client';
import { findServer, formMatches } from './matchmaker.mjs';

const { values: flags } = parseArgs({
  options: {
    server: { type: 'string', multiple: true, default: ['http://127.0.0.1:8080'] },
    players: { type: 'string', default: '24' },
    'wait-ms': { type: 'string', default: '4000' },
  },
});

/** A real game's client would measure these, by pinging each region. */
function simulatePlayer(number, regions) {
  const home = regions[number % regions.length];
  const ping = (region) => Math.round((region === home ? 15 : 110) + Math.random() * 30);
  return { id: `player-${number}`, latencyMs: Object.fromEntries(regions.map((region) => [region, ping(region)])) };
}

async function start(usher, match) {
  const { placement, why } = await findServer(usher, match, Number(flags['wait-ms']));
  const names = match.players.map(({ id }) => id).join(', ');
  if (!placement) return console.log(`${names}: no server: ${why}`);
  const { allocation, region, worstLatencyMs } = placement;
  const address = `${allocation.address}:${allocation.ports[0]?.port}`;
  console.log(
    `${names}: play on ${allocation.gameServerName} at ${address} in ${region}, at worst ${worstLatencyMs} ms`,
  );
}

const usher = new UsherClient({ servers: flags.server, token: process.env.USHER_TOKEN });
try {
  const { items: clusters } = await usher.list('clusters');
  const regions = [...new Set(clusters.flatMap(({ status }) => status.policies.map(({ region }) => region)))];
  const queue = Array.from({ length: Number(flags.players) }, (_, number) => simulatePlayer(number, regions));
  const { matches, waiting } = formMatches(queue);
  await Promise.all(matches.map((match) => start(usher, match)));
  if (waiting.length > 0) console.log(`${waiting.map(({ id }) => id).join(', ')}: waiting for more players`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await usher.close();
}
