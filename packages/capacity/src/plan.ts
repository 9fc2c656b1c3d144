import type { ClusterBounds } from '@usher/model';
import { apportion, sum, withMargin } from './arithmetic.ts';
import { Flow, type Intake, NEGLIGIBLE, type Site } from './flow.ts';
import { isInForce } from './schedules.ts';
import { type Loss, lossesOf, type Situation } from './situation.ts';
import { placeWaiters } from './waiters.ts';

/** The routers take about this long to believe a change of rate. */
const REACTION_SECONDS = 15;

export type SpareCause =
  | { readonly type: 'minReady' | 'schedule' }
  | { readonly type: 'demand'; readonly rate: number; readonly rematches: number; readonly without?: string };

/** The plan for one fleet in one cluster. */
export interface SparePlan {
  readonly spare: number;
  readonly waiting: number;
  readonly cause: SpareCause;
}

/** By the situation's clusters, and within each by the global fleet's fleets. */
export type CapacityPlan = readonly (readonly SparePlan[])[];

/**
 * A cluster near its limit takes as many matches as end, plus those that would use up its room over the horizon. The
 * horizon is long enough for the next cluster to start servers for the rest.
 */
function intakeOf(share: number, horizon: number): Intake {
  const most = (room: number, ending: number, rate: number, { startupSeconds }: ClusterBounds) =>
    ending + (room - ending * startupSeconds - 3 * Math.sqrt(rate * horizon)) / horizon;
  return ({ cluster, fleet }, bounds, offered) => {
    let [room, ending] = [bounds.maxReplicas, 0];
    for (const each of cluster.fleets) {
      room -= each.inUse;
      ending += each.endingRate;
    }
    const underLimit = share * most(room, ending, offered / share, bounds);
    if (fleet.slotsForNew === undefined) return underLimit;
    return Math.min(underLimit, most(fleet.slotsForNew, fleet.endingRate, offered, bounds));
  };
}

interface Need {
  readonly site: Site;
  spare: number;
  rate: number;
  rematches: number;
  without: Loss | undefined;
}

/** Returns the most that each site needs in any scenario. */
function needsOf(flow: Flow, intake: Intake, losses: readonly Loss[]): Need[] {
  const needs = flow.sites.map((site): Need => ({ site, spare: 0, rate: 0, rematches: 0, without: undefined }));
  for (const loss of [undefined, ...losses]) {
    flow.pour(intake, loss);
    for (const need of needs) {
      const { offered, rematches, fleet } = need.site;
      if (offered <= need.rate + NEGLIGIBLE && rematches === 0) continue;
      const spare = withMargin(offered * fleet.leadSeconds) + Math.ceil(rematches);
      if (spare > need.spare) Object.assign(need, { spare, rate: offered, rematches, without: loss });
    }
  }
  return needs;
}

/** Decides each fleet's spare in each cluster: the servers to keep beyond those in use, starting ones included. */
export function planCapacity(situation: Situation): CapacityPlan {
  const { spec, clusters, time } = situation;
  const weights = spec.fleets.map(({ weight }) => weight);
  const flows = spec.fleets.map((_, index) => new Flow(situation, index));
  const rate = sum(flows, (flow) => flow.rate);
  const leads = clusters.flatMap(({ bounds, fleets }) => (bounds ? fleets.map((each) => each.leadSeconds) : []));
  const horizon = REACTION_SECONDS + Math.max(0, ...leads);
  const losses = rate > 0 || spec.rematchPercent > 0 ? lossesOf(clusters, spec.survive) : [];
  const needs = flows.map((flow) => needsOf(flow, intakeOf(flow.rate / rate, horizon), losses));
  const waiters = placeWaiters(flows, weights);
  const schedules = spec.schedules.filter((schedule) => isInForce(schedule, time));

  return clusters.map(({ name, bounds }, clusterIndex) => {
    if (!bounds) return [];
    const scheduled = schedules.filter(({ cluster = name }) => cluster === name).map(({ minReady }) => minReady);
    const minReady = Math.max(bounds.minReady, ...scheduled);
    return apportion(minReady, weights).map((least, fleetIndex): SparePlan => {
      const { site, spare, rate, rematches, without } = (needs[fleetIndex] as Need[])[clusterIndex] as Need;
      const waiting = waiters.get(site) ?? 0;
      if (spare <= least)
        return { spare: least, waiting, cause: { type: minReady > bounds.minReady ? 'schedule' : 'minReady' } };
      const cause = { type: 'demand', rate, rematches, without: without?.name } as const;
      return { spare: Math.min(spare, bounds.maxReplicas), waiting, cause };
    });
  });
}
