import { apportion, sum } from './arithmetic.ts';
import type { Flow, Site, Stream } from './flow.ts';
import { type ClusterState, isOpen } from './situation.ts';

/** Gives each waiting request a server in the first live cluster of its order that has room. */
export function placeWaiters(flows: readonly Flow[], weights: readonly number[]): Map<Site, number> {
  const placed = new Map<Site, number>();
  const placedIn = new Map<ClusterState, number>();

  function roomAt(site: Site): number {
    const { cluster, fleet, bounds } = site;
    if (!bounds || !isOpen(cluster)) return 0;
    const underLimit = bounds.maxReplicas - sum(cluster.fleets, ({ inUse }) => inUse) - (placedIn.get(cluster) ?? 0);
    return Math.min(underLimit, (fleet.slotsForNew ?? Number.POSITIVE_INFINITY) - (placed.get(site) ?? 0));
  }

  /** Returns how many requests found no place that can be relied on. */
  function place(tiers: Stream['tiers'], waiting: number): number {
    let left = waiting;
    for (const tier of tiers) {
      for (let members = tier.filter(({ site }) => roomAt(site) > 0); left > 0 && members.length > 0; ) {
        const shares = apportion(
          left,
          members.map(({ weight }) => weight),
        );
        for (const [index, { site }] of members.entries()) {
          const servers = Math.min(shares[index] ?? 0, roomAt(site));
          placed.set(site, (placed.get(site) ?? 0) + servers);
          if (site.fleet.stalled) continue;
          placedIn.set(site.cluster, (placedIn.get(site.cluster) ?? 0) + servers);
          left -= servers;
        }
        members = members.filter(({ site }) => !site.fleet.stalled && roomAt(site) > 0);
      }
    }
    return left;
  }

  const heaviestFirst = flows.map((flow, index) => ({ flow, weight: weights[index] ?? 0 }));
  heaviestFirst.sort((a, b) => b.weight - a.weight);
  for (const flow of flows) {
    for (const { tiers, waiting } of flow.streams) {
      let left = waiting > 0 ? place(tiers, waiting) : 0;
      // A request whose build cannot start anywhere will take another build.
      for (const { flow: other } of heaviestFirst) {
        if (left === 0 || other === flow) continue;
        const twinOf = (site: Site) => other.sites[flow.sites.indexOf(site)] as Site;
        left = place(
          tiers.map((tier) => tier.map(({ site, weight }) => ({ site: twinOf(site), weight }))),
          left,
        );
      }
    }
  }
  return placed;
}
