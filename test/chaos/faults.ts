import { sleep } from '@usher/runtime';
import { FAR_MS, throttle } from '../strain/rig.ts';
import { seeded } from './random.ts';

// Each fault begins when it is called, and gives the way to end it.

const ending = (how) => async (node, onDeath) => {
  await node[how]();
  onDeath();
  return () => node.start();
};

const PROCESS_FAULTS = {
  kill: ending('kill'),
  restart: ending('stop'),
  freeze(node) {
    node.freeze();
    return () => node.thaw();
  },
};

/** What follows the loss of a region. None of these loses a message, so they should waste next to nothing. */
const STRAINS = {
  distance(worker) {
    worker.nats.delay(FAR_MS);
    return () => worker.nats.heal();
  },
  pause: PROCESS_FAULTS.freeze,
  /** The round's rush of requests comes meanwhile. A simulated router has no core to share. */
  async overload(router) {
    const limit = router.pid && (await throttle(router, 0.2));
    return () => limit?.stop();
  },
};

/** These take out a whole site: its NATS, its Redis servers, its sentinel, its router and its worker. */
const SITE_FAULTS = {
  'cut off': (site) => site.cutOff(),
  freeze: PROCESS_FAULTS.freeze,
};

export const isStrain = ({ kind }) => kind in STRAINS;

const LINK_FAULTS = {
  'short delay': (link) => link.delay(60),
  'long delay': (link) => link.delay(1200),
  'loss to': (link) => link.lose('up'),
  'loss from': (link) => link.lose('down'),
  cut: (link) => link.cut(),
  refusal: (link) => link.refuse(),
};

/**
 * Picks faults for different nodes. Some end before a worker counts as silent or a lease is over, and some after.
 * A node that has links to `nats` and `redis` may have its fault on one of them.
 */
export function pickFaults(seed, nodes, withinMs) {
  const random = seeded(`${seed} faults`);
  return random.some(Object.keys(nodes), random.between(3, 4)).map((node) => {
    const link = nodes[node].nats && random.chance(0.55) ? random.pick(['nats', 'redis']) : undefined;
    const kind = random.pick(Object.keys(link ? LINK_FAULTS : PROCESS_FAULTS));
    return { node, link, kind, atMs: random.between(100, withinMs), forMs: random.pick([100, 700, 1400, 2600]) };
  });
}

/** Cluster a is far throughout, one router is stopped for longer than many callers wait, and the other is overloaded. */
export function pickStrains(seed, nodes, withinMs) {
  const random = seeded(`${seed} strains`);
  const named = (prefix) => Object.keys(nodes).filter((name) => name.startsWith(prefix));
  const [paused, overloaded] = random.some(named('router-'), 2);
  return [
    ...named('worker-a').map((node) => ({ node, kind: 'distance', atMs: 0, forMs: 3 * withinMs })),
    { node: paused, kind: 'pause', atMs: random.between(100, withinMs), forMs: random.pick([700, 1500]) },
    { node: overloaded, kind: 'overload', atMs: random.between(100, withinMs), forMs: 2000 },
  ];
}

/** The site comes back during the failover, just after it, or once its Redis has long been replaced. */
export function pickSiteLoss(seed, sites, primary) {
  const random = seeded(`${seed} site`);
  const kinds = Object.keys(SITE_FAULTS);
  const node = random.chance(0.75) ? primary : random.pick(sites);
  return [
    {
      node,
      kind: kinds[(seed + 1) % 2],
      atMs: random.between(1000, 2000),
      forMs: random.pick([1700, 2200, 3000, 5000, 8000]),
    },
  ];
}

export const describeFault = ({ node, link, kind, atMs, forMs }) =>
  `${node}: ${kind}${link ? ` (${link})` : ''} at ${atMs} ms for ${forMs} ms`;

/** Ends when every fault has come and gone. */
export async function runFaults(faults, nodes, history) {
  async function begin({ node, link, kind }) {
    if (!link)
      return (PROCESS_FAULTS[kind] ?? STRAINS[kind] ?? SITE_FAULTS[kind])(nodes[node], () => history.recordDeath(node));
    LINK_FAULTS[kind](nodes[node][link]);
    return () => nodes[node][link].heal();
  }
  await Promise.all(
    faults.map(async (fault) => {
      await sleep(fault.atMs);
      const end = await begin(fault);
      await sleep(fault.forMs);
      await end();
    }),
  );
}
