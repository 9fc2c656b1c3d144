import type { ClusterBounds } from '@usher/model';
import { sum } from './arithmetic.ts';
import type { Tier } from './order.ts';
import { type ClusterState, type FleetState, isOpen, type Loss, type Situation } from './situation.ts';

/** Rates below this are rounding errors. */
export const NEGLIGIBLE = 1e-6;
/** A fleet that Usher does not size is trusted with this multiple of what it serves now. */
const UNSIZED_TRUST = 1.5;

/** One fleet in one cluster, with what the latest scenario has poured into it. */
export class Site {
  /** The rate that reached it, including what it had to pass on. */
  offered = 0;
  taken = 0;
  /** The rate that it takes in the federation as it is now. */
  takenNow = 0;
  /** The servers that it needs for the players of lost matches. */
  rematches = 0;
  state: 'open' | 'full' | 'stalled' | 'closed' = 'closed';
  /** The rate that is offered in the current round, and the part of that which it passes on. */
  arriving = 0;
  passedOn = 0;
  /** The cluster's bounds, if Usher sizes the fleet there. */
  readonly bounds: ClusterBounds | undefined;

  constructor(
    readonly cluster: ClusterState,
    readonly fleet: FleetState,
  ) {
    this.bounds = fleet.sizedBy && cluster.bounds;
  }
}

type Members = readonly { readonly site: Site; readonly weight: number }[];

/** One group on its way down its order. */
export interface Stream {
  readonly tiers: readonly Members[];
  readonly rate: number;
  readonly waiting: number;
  left: number;
  tier: number;
  /** The weight of the open sites of its tier. */
  openWeight: number;
}

/** Returns the highest rate that a sized site can take, given the rate that it is offered. */
export type Intake = (site: Site, bounds: ClusterBounds, offered: number) => number;

/** Moves a stream to its first tier with an open site, and offers its rate there. */
function offer(stream: Stream): void {
  for (; stream.tier < stream.tiers.length; stream.tier++) {
    const members = stream.tiers[stream.tier] as Members;
    let [open, stalled] = [0, 0];
    for (const { site, weight } of members) {
      if (site.state === 'open') open += weight;
      else if (site.state === 'stalled') stalled += weight;
    }
    for (const { site, weight } of members) {
      if (site.state === 'open') site.arriving += (stream.left * weight) / open;
      // A stalled site keeps its share, in case it recovers, while the same demand goes on to the others.
      else if (site.state === 'stalled') site.offered += (stream.left * weight) / (open + stalled);
    }
    stream.openWeight = open;
    if (open > 0) return;
  }
}

/** The demand for one fleet, which can be poured down its orders of clusters in any scenario. */
export class Flow {
  /** In the order of the situation's clusters. */
  readonly sites: readonly Site[];
  readonly streams: readonly Stream[];
  readonly rate: number;
  readonly #rematchShare: number;

  constructor({ spec, clusters, groups }: Situation, fleetIndex: number) {
    this.sites = clusters.map((cluster) => new Site(cluster, cluster.fleets[fleetIndex] as FleetState));
    const byName = new Map(this.sites.map((site) => [site.cluster.name, site]));
    const membersOf = (tier: Tier) =>
      tier.filter(([name]) => byName.has(name)).map(([name, weight]) => ({ site: byName.get(name) as Site, weight }));
    this.streams = groups
      .filter(({ fleet }) => fleet === spec.fleets[fleetIndex]?.name)
      .map(({ order, rate, waiting }) => ({
        tiers: order.map(membersOf),
        rate,
        waiting,
        left: 0,
        tier: 0,
        openWeight: 0,
      }));
    this.rate = sum(this.streams, ({ rate }) => rate);
    this.#rematchShare = spec.rematchPercent / 100;
  }

  /**
   * Pours every group down its order, and leaves the result in the sites and the streams. Pour once without a loss
   * before pouring with one.
   */
  pour(intake: Intake, loss?: Loss): void {
    for (const site of this.sites) {
      const isUsable = isOpen(site.cluster) && !loss?.clusters.includes(site.cluster);
      site.state = !isUsable ? 'closed' : site.bounds && site.fleet.stalled ? 'stalled' : 'open';
      site.offered = site.taken = site.rematches = 0;
    }
    for (const stream of this.streams) {
      stream.left = stream.rate;
      stream.tier = 0;
    }
    // Each round either ends the pouring or fills a site.
    while (this.#round(intake));
    if (loss) this.#shareRematches(loss);
    else {
      for (const site of this.sites) {
        site.takenNow = site.taken;
      }
    }
  }

  /** Says whether any site passed demand on. */
  #round(intake: Intake): boolean {
    for (const stream of this.streams) if (stream.left > NEGLIGIBLE) offer(stream);
    let overflowed = false;
    for (const site of this.sites) {
      site.passedOn = 0;
      if (site.arriving === 0) continue;
      site.offered += site.arriving;
      const most = site.bounds ? intake(site, site.bounds, site.offered) : UNSIZED_TRUST * site.fleet.servedRate;
      const taken = Math.min(site.arriving, Math.max(0, most - site.taken));
      site.taken += taken;
      site.passedOn = 1 - taken / site.arriving;
      site.arriving = 0;
      if (site.passedOn > 0) site.state = 'full';
      overflowed ||= site.passedOn > 0;
    }
    for (const stream of this.streams) {
      const members = stream.tiers[stream.tier];
      if (!members || stream.left <= NEGLIGIBLE) continue;
      let passedOn = 0;
      if (overflowed) for (const { site, weight } of members) passedOn += site.passedOn * weight;
      stream.left *= passedOn / stream.openWeight;
    }
    return overflowed;
  }

  /** The players of lost matches go where the lost clusters' new matches go, or evenly if there are none. */
  #shareRematches(loss: Loss): void {
    if (this.#rematchShare === 0) return;
    const lost = this.sites.filter(({ cluster }) => cluster.live && loss.clusters.includes(cluster));
    const matches = this.#rematchShare * sum(lost, ({ fleet }) => fleet.inUse);
    const heirs = this.sites.filter(({ state, bounds }) => state !== 'closed' && bounds);
    const gainOf = ({ taken, takenNow }: Site) => Math.max(0, taken - takenNow);
    const gained = sum(heirs, gainOf);
    for (const site of heirs)
      site.rematches = matches * (gained > NEGLIGIBLE ? gainOf(site) / gained : 1 / heirs.length);
  }
}
