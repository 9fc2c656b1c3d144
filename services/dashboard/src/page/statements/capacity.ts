import type { CapacityReport, LossForecast } from '@usher/model';
import type { ClusterView, SplitView } from '../../views.ts';
import { amount, counted, listed, servedIn, sum } from '../format.ts';
import type { Tone } from './wording.ts';

export interface LossAnswer {
  readonly tone: Tone;
  readonly answer: string;
  readonly why: string;
}

export const isOutOfReach = ({ condition }: Pick<ClusterView, 'condition'>) =>
  condition === 'silent' || condition === 'absent' || condition === 'failing';

/** Answers "can we lose this region?". */
export function answerLoss(
  { name, survivable, movesTo, short, reason }: LossForecast,
  { planned, fleets }: Pick<CapacityReport, 'planned' | 'fleets'>,
  clusters: readonly Pick<ClusterView, 'name' | 'condition'>[],
): LossAnswer {
  if (!planned)
    return { tone: 'plain', answer: 'Not known yet', why: 'The router counts demand for 15 s before it plans.' };
  const shortage = `${short > 0 ? `${counted(short, 'server')} short: ` : ''}${reason}`;
  const members = clusters.filter((each) =>
    fleets.some(({ cluster, region }) => cluster === each.name && region === name),
  );
  if (members.length > 0 && members.every(isOutOfReach)) {
    const why = survivable ? 'The others can take its new matches.' : `The others are ${shortage}.`;
    return { tone: survivable ? 'info' : 'bad', answer: 'Lost already', why };
  }
  if (!survivable) return { tone: 'bad', answer: 'No', why: `${shortage}.` };
  const moves = movesTo.map(
    ({ cluster, perSecond }) => `${cluster} (${amount(Number(perSecond.toPrecision(2)))} a second)`,
  );
  const why =
    moves.length > 0
      ? `Its new matches would go to ${listed(moves)}.`
      : 'No new matches go there now, so none would move.';
  return { tone: 'good', answer: 'Yes', why: reason ? `${why} But ${reason}.` : why };
}

/** Gives each build the share that its weight asks for, and the share that it has of the latest matches, if any. */
export function sharesOf({ builds, current }: Pick<SplitView, 'builds' | 'current'>) {
  const [weights, served] = [sum(builds, ({ weight }) => weight), servedIn(current)];
  return builds.map((build) => ({
    ...build,
    wanted: weights > 0 ? build.weight / weights : 0,
    actual: served > 0 ? servedIn(current, (name) => name === build.name) / served : undefined,
  }));
}
