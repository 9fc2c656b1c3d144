import type { Target } from '@usher/model';
import type { Standing } from './destination.ts';
import { type Candidate, type Plan, standingOf, takeNext } from './plan.ts';

/** One cluster's place in a plan, for people. */
export interface Explanation {
  readonly cluster: string;
  readonly region: string;
  readonly priority: number;
  readonly worstLatencyMs?: number;
  readonly worstPlayer?: string;
  readonly leftOut: boolean;
  readonly reason?: string;
}

const REASONS: Record<Standing, string | undefined> = {
  good: undefined,
  empty: 'moved to the end: its heartbeat says that nothing could match',
  silent: 'moved to the end: it is silent',
  open: 'its breaker is open',
};

/** Gives each cluster once: in the order in which they would be tried at present, and then those left out. */
export function explain({ candidates, leftOut, worst }: Plan): Explanation[] {
  const lines = new Map<string, Explanation>();
  const add = ({ cluster, region, priority }: Target, isLeftOut: boolean, reason: string | undefined) => {
    const { ms: worstLatencyMs, player: worstPlayer } = worst.get(region) ?? {};
    if (!lines.has(cluster))
      lines.set(cluster, { cluster, region, priority, worstLatencyMs, worstPlayer, leftOut: isLeftOut, reason });
  };
  const left: Candidate[] = [...candidates];
  for (let next = takeNext(left); next; next = takeNext(left)) add(next.target, false, REASONS[standingOf(next)]);
  for (const { target } of left) add(target, true, REASONS.open);
  for (const { target, reason } of leftOut) add(target, true, reason);
  return [...lines.values()];
}
