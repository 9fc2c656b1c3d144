import { loosestLimit, type PlacementOptions, type Target, worstIn } from '@usher/model';

/** Requests that differ only beyond this many tiers are one group. */
const MAX_LATENCY_TIERS = 8;

/** Clusters that share a request by weight. `pinned` marks the one cluster that a request has named. */
export type Tier = readonly (readonly [cluster: string, weight: number, pinned?: true])[];
/** The clusters that a request may use, best first, whatever their health. */
export type Order = readonly Tier[];
/** An Order as JSON. Requests with the same key form one group. */
export type OrderKey = string;

function byPriority(targets: readonly Target[]): Tier[] {
  const priorities = [...new Set(targets.map(({ priority }) => priority))].sort((a, b) => a - b);
  return priorities.map((priority) =>
    targets.filter((target) => target.priority === priority).map(({ cluster, weight }) => [cluster, weight]),
  );
}

/** Uses the loosest latency limit, to which a request skips when the nearer regions are lost. */
function byLatency(targets: readonly Target[], placement: PlacementOptions): Tier[] {
  const { maxMs } = loosestLimit(placement);
  let left = targets
    .map((target) => ({ target, ms: worstIn(target.region, placement.players)?.ms ?? Number.NaN }))
    .filter(({ ms }) => ms <= maxMs);
  const tiers: Tier[] = [];
  while (left.length > 0 && tiers.length < MAX_LATENCY_TIERS) {
    const bound = Math.min(...left.map(({ ms }) => ms)) + placement.toleranceMs;
    tiers.push(...byPriority(left.filter(({ ms }) => ms <= bound).map(({ target }) => target)));
    left = left.filter(({ ms }) => ms > bound);
  }
  return tiers;
}

const policyOrders = new WeakMap<readonly Target[], OrderKey>();

/** Returns the order in which routing would try the targets if all were healthy and none were drained. */
export function orderOf(targets: readonly Target[], placement?: PlacementOptions): OrderKey {
  if (placement?.cluster) {
    const isOffered = targets.some(({ cluster }) => cluster === placement.cluster);
    return JSON.stringify(isOffered ? [[[placement.cluster, 1, true]]] : []);
  }
  if (placement?.players.length) return JSON.stringify(byLatency(targets, placement));
  let key = policyOrders.get(targets);
  if (!key) {
    key = JSON.stringify(byPriority(targets));
    policyOrders.set(targets, key);
  }
  return key;
}

/** Gives the cluster that the requests with this order have named, if they have. */
export function pinnedTo(order: Order): string | undefined {
  const [cluster, , pinned] = order[0]?.[0] ?? [];
  return pinned && cluster;
}

/** The order of demand that only a cluster saw: that cluster, and then the others as the policies have them. */
export function orderFrom(cluster: string, policyOrder: OrderKey): OrderKey {
  const others = readOrder(policyOrder).map((tier) => tier.filter(([name]) => name !== cluster));
  return JSON.stringify([[[cluster, 1]], ...others.filter((tier) => tier.length > 0)]);
}

const isMember = (value: unknown) => Array.isArray(value) && typeof value[0] === 'string' && value[1] > 0;

/** A key that cannot be read gives the empty order. */
export function readOrder(key: OrderKey): Order {
  try {
    const tiers: unknown[][] = JSON.parse(key);
    return tiers.every((tier) => tier.every(isMember)) ? (tiers as Order) : [];
  } catch {
    return [];
  }
}
