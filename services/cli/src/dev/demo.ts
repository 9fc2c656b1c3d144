import { newHost, newServer } from '@usher/fleet';
import {
  DEFAULT_NAMESPACE,
  FLEET_LABEL,
  type Fleet,
  type GameServer,
  type GlobalFleet,
  type Located,
  type Policy,
  REGION_LABEL,
} from '@usher/model';
import { type SimulatedHostOptions, simulatedHostName } from './simulated-host.ts';

// The addresses are from the ranges set aside for documentation. Each region's `minReady` is a little under what
// the demo's traffic needs, so that the demo works before the plan has measured that traffic.
const REGIONS = [
  { name: 'eu', priority: 1, weight: 100, network: '192.0.2', minReady: 51 },
  { name: 'us', priority: 2, weight: 75, network: '198.51.100', minReady: 39 },
  { name: 'ap', priority: 2, weight: 25, network: '203.0.113', minReady: 15 },
] as const;
type Region = (typeof REGIONS)[number];

const GAME = 'arena';
/** The first build has all the matches until the second is rolled out. */
export const DEMO_BUILDS = ['arena-v1', 'arena-v2'] as const;
const NODES = 3;
const SLOTS = 100;
const STARTUP_SECONDS = 3;
const MATCH_MS = 30_000;
/** The matches of demo traffic are short, so that the fleets soon reach their size. */
const QUICK_MATCH_MS = 10_000;
const PLAYERS = 400;
const HOSTED_REPLICAS = 2;
const LABELS = { game: GAME };
const ROOM = { counters: { rooms: { count: 0, capacity: 4 } }, lists: { players: { capacity: 16, values: [] } } };

export const DEMO_LOCAL_CLUSTER = REGIONS[0].name;

export function demoSummary(hosted: boolean): string {
  const servers = hosted
    ? `a fleet "${GAME}" of ${HOSTED_REPLICAS} game servers`
    : `simulated servers that start in ${STARTUP_SECONDS} s, and whose matches last ${QUICK_MATCH_MS / 1000} to ${MATCH_MS / 1000} s`;
  return `${REGIONS.map(({ name }) => name).join(', ')}, each with ${servers}`;
}

/** Returns the request for a match of demo traffic. Its players are near enough to every region for policies to decide. */
export function demoRequest(match: number) {
  const latencyMs = Object.fromEntries(REGIONS.map(({ name, priority }) => [name, 15 + 10 * priority]));
  return {
    key: `match-${match}`,
    players: [0, 1].map((seat) => ({ id: `player-${((2 * (match - 1) + seat) % PLAYERS) + 1}`, latencyMs })),
    allocation: {
      multiClusterSetting: { enabled: true },
      gameServerSelectors: [{ matchLabels: { [FLEET_LABEL]: GAME } }],
      metadata: { labels: { match: 'quick' } },
    },
  };
}

function policyOf({ name, priority, weight }: Region): Policy {
  return {
    apiVersion: 'multicluster.agones.dev/v1',
    kind: 'GameServerAllocationPolicy',
    metadata: { name, namespace: DEFAULT_NAMESPACE, labels: { [REGION_LABEL]: name } },
    spec: { priority, weight, connectionInfo: { clusterName: name } },
  } as Policy;
}

function fleetOf({ name: clusterName }: Region, name: string, replicas: number): Located<Fleet> {
  return {
    apiVersion: 'agones.dev/v1',
    kind: 'Fleet',
    metadata: { name, namespace: DEFAULT_NAMESPACE, clusterName },
    spec: { replicas, template: { metadata: { labels: LABELS }, spec: ROOM } },
  };
}

/** Each of a region's nodes has a host for each build. */
function hostsOf({ name, network }: Region, fleetName: (typeof DEMO_BUILDS)[number]): SimulatedHostOptions[] {
  return Array.from({ length: NODES }, (_, index) => ({
    cluster: name,
    namespace: DEFAULT_NAMESPACE,
    fleetName,
    nodeName: `${name}-node-${index + 1}`,
    address: `${network}.${index + 1}`,
    slots: SLOTS,
    firstPort: 7000 + 1000 * DEMO_BUILDS.indexOf(fleetName),
    startupMs: STARTUP_SECONDS * 1000,
    matchMs: ({ metadata }) => (metadata.labels?.match === 'quick' ? QUICK_MATCH_MS : MATCH_MS),
  }));
}

export const demoHosts = (): SimulatedHostOptions[] =>
  REGIONS.flatMap((region) => DEMO_BUILDS.flatMap((build) => hostsOf(region, build)));

/** A region starts with its first build's servers Ready, so that the first request need not wait. */
function simulatedObjects(region: Region): Located[] {
  const [first, second] = DEMO_BUILDS;
  const fleet = fleetOf(region, first, region.minReady);
  const perNode = region.minReady / NODES;
  const servers = hostsOf(region, first).flatMap((host, node) =>
    Array.from({ length: perNode }, (_, slot): Located<GameServer> => {
      const name = `${GAME}-${region.name}-${String(node * perNode + slot + 1).padStart(3, '0')}`;
      const { metadata, status, ...server } = newServer(
        fleet,
        newHost({ ...host, name: simulatedHostName(host) }),
        name,
      );
      const ports = [{ name: 'default', port: host.firstPort + slot }];
      return {
        ...server,
        metadata: { ...metadata, clusterName: region.name },
        status: { ...status, state: 'Ready', ports },
      };
    }),
  );
  return [fleet, fleetOf(region, second, 0), ...servers];
}

/** `percent` is the second build's share of new matches. */
export function demoGlobalFleet(percent = 0): GlobalFleet {
  const [first, second] = DEMO_BUILDS;
  // The extra second allows for the time that it takes to notice that a region is gone.
  const bounds = { maxReplicas: NODES * SLOTS, startupSeconds: STARTUP_SECONDS + 1 };
  return {
    apiVersion: 'usher.dev/v1',
    kind: 'GlobalFleet',
    metadata: { name: GAME, namespace: DEFAULT_NAMESPACE },
    spec: {
      fleets: [
        { name: first, weight: 100 - percent },
        { name: second, weight: percent },
      ],
      survive: 'Region',
      rematchPercent: 0,
      clusters: REGIONS.map(({ name, minReady }) => ({ name, minReady, ...bounds })),
      schedules: [],
    },
  };
}

/** Returns the demo's objects. With `hosted`, each region has one small fleet, for real processes to run. */
export function demoObjects(hosted = false): Located[] {
  const policies = REGIONS.map(policyOf);
  if (hosted) return [...policies, ...REGIONS.map((region) => fleetOf(region, GAME, HOSTED_REPLICAS))];
  return [...policies, demoGlobalFleet(), ...REGIONS.flatMap(simulatedObjects)];
}
