import type { ClusterBounds, LossForecast } from '@usher/model';
import { sum } from './arithmetic.ts';
import { Flow, type Intake, NEGLIGIBLE, type Site } from './flow.ts';
import { pinnedTo } from './order.ts';
import { isOpen, type Loss, type Situation } from './situation.ts';

/** Fewer requests a second than this that name one cluster, such as an operator's checks, are not part of its load. */
const STRAY_RATE = 0.2;

interface Shortage {
  readonly servers: number;
  readonly reason: string;
}

/** Leaves out the stray requests. They can use no other cluster, so a single one would make that loss unsurvivable. */
function withoutStrays(situation: Situation): { situation: Situation; strayClusters: Set<string> } {
  const rates = new Map<string, number>();
  for (const { order, rate } of situation.groups) {
    const cluster = pinnedTo(order);
    if (cluster && rate > 0) rates.set(cluster, (rates.get(cluster) ?? 0) + rate);
  }
  const strayClusters = new Set([...rates].flatMap(([cluster, rate]) => (rate < STRAY_RATE ? cluster : [])));
  const groups = situation.groups.filter(({ order }) => !strayClusters.has(pinnedTo(order) ?? ''));
  return { situation: { ...situation, groups }, strayClusters };
}

function obstacleAt({ cluster: { name }, fleet, bounds, state }: Site): string {
  if (state === 'stalled') return `servers in ${name} are not starting`;
  if (!bounds) return `Usher does not size the fleet in ${name}`;
  const { slots = Number.POSITIVE_INFINITY } = fleet;
  if (slots < bounds.maxReplicas) return `the hosts in ${name} have ${slots} slots`;
  return `maxReplicas in ${name} is ${bounds.maxReplicas}`;
}

/** The demand that no cluster would have room for, once the lost matches have all begun elsewhere. */
function lackOfRoom({ streams }: Flow, serverSeconds: number): Shortage[] {
  const unserved = streams.filter(({ left }) => left > NEGLIGIBLE);
  return unserved.flatMap(({ left, tiers }) => {
    const tried = tiers.flat().filter(({ site }) => site.state !== 'closed');
    const reasons =
      tried.length > 0 ? tried.map(({ site }) => obstacleAt(site)) : ['some requests can use no other cluster'];
    return reasons.map((reason) => ({ servers: (left * serverSeconds) / reasons.length, reason }));
  });
}

/** The matches that would arrive before new servers could start, and would find none. The margin is not required. */
function lackOfSpare({ sites }: Flow): Shortage[] {
  const shortages: Shortage[] = [];
  for (const { cluster, fleet, bounds, taken, takenNow, rematches } of sites) {
    const spare = fleet.ready + fleet.starting;
    const needed = Math.round(taken * fleet.leadSeconds + rematches);
    if (!bounds || needed <= spare) continue;
    const isAtLimit = sum(cluster.fleets, (each) => each.inUse + each.ready + each.starting) >= bounds.maxReplicas;
    const limit = isAtLimit ? `, since its maxReplicas is ${bounds.maxReplicas}` : '';
    const anyway = taken - takenNow + rematches <= NEGLIGIBLE ? ' even without this loss' : '';
    const reason = `${cluster.name} has ${spare} spare servers and needs ${needed}${anyway}${limit}`;
    shortages.push({ servers: needed - spare, reason });
  }
  return shortages;
}

/** Says of each loss whether the other clusters could take its demand, both at once and for good. */
export function forecastLosses(observed: Situation, losses: readonly Loss[]): LossForecast[] {
  const { situation, strayClusters } = withoutStrays(observed);
  const { spec, clusters } = situation;
  const flows = spec.fleets.map((_, index) => new Flow(situation, index));
  const rate = sum(flows, (flow) => flow.rate);
  const inUse = sum(clusters, ({ live, fleets }) => (live ? sum(fleets, (fleet) => fleet.inUse) : 0));
  // By Little's law, this is the length of a match.
  const matchSeconds = rate > 0 ? inUse / rate : 0;
  const intakeOf =
    (flow: Flow): Intake =>
    ({ fleet }, { maxReplicas }: ClusterBounds) =>
      Math.min((maxReplicas * flow.rate) / rate, fleet.slots ?? maxReplicas) / (matchSeconds + fleet.leadSeconds);
  const longestLead = Math.max(0, ...spec.clusters.map(({ startupSeconds }) => startupSeconds));
  for (const flow of flows) flow.pour(intakeOf(flow));

  const gainAt = (cluster: number) =>
    sum(flows, ({ sites }) => (sites[cluster]?.taken ?? 0) - (sites[cluster]?.takenNow ?? 0));

  return losses.map((loss) => {
    for (const flow of flows) flow.pour(intakeOf(flow), loss);
    const shortages = flows.flatMap((flow) => [...lackOfRoom(flow, matchSeconds + longestLead), ...lackOfSpare(flow)]);
    if (!clusters.some((cluster) => isOpen(cluster) && !loss.clusters.includes(cluster))) {
      shortages.push({ servers: 0, reason: 'no other cluster is in service' });
    }
    const movesTo = clusters
      .map(({ name: cluster }, index) => ({ cluster, gain: gainAt(index) }))
      .filter(({ gain }) => gain > NEGLIGIBLE)
      .map(({ cluster, gain }) => ({ cluster, perSecond: Number(gain.toPrecision(3)) }));
    const remarks = loss.clusters
      .filter(({ name }) => strayClusters.has(name))
      .map(({ name }) => `the few requests that name ${name} as their cluster would fail`);
    return {
      name: loss.name,
      survivable: shortages.length === 0,
      movesTo,
      short: Math.ceil(sum(shortages, ({ servers }) => servers)),
      reason: [...new Set(shortages.map(({ reason }) => reason)), ...remarks].join('; ') || undefined,
    };
  });
}
