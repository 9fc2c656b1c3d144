import type { ClusterFacts } from './facts.ts';
import type { Scope } from './scope.ts';
import type { ClusterCondition, ClusterView, FleetView } from './views.ts';

export const namespacesOf = ({ policies, fleets, reports }: ClusterFacts): string[] =>
  [...policies, ...fleets, ...reports].map(({ namespace }) => namespace);

function conditionOf({ health, drained, breaker }: ClusterFacts, fleets?: readonly FleetView[]): ClusterCondition {
  if (health !== 'healthy') return health;
  if (drained) return 'drained';
  if (breaker !== 'closed') return 'open';
  if (!fleets || fleets.some(({ ready }) => ready > 0)) return 'serving';
  return fleets.length > 0 && fleets.every(({ condition }) => condition === 'resting') ? 'resting' : 'full';
}

function viewOf(facts: ClusterFacts, scope: Scope): ClusterView {
  const { name, breaker, drained, fault, workers, endpoints, policies, pendingUndos, reports } = facts;
  const fleets = facts.isReported
    ? facts.fleets
        .filter(({ namespace }) => scope.counts(namespace, name))
        .map((fleet) => (scope.lists(fleet.namespace, name) ? fleet : { ...fleet, hostFaults: [] }))
    : undefined;
  return {
    name,
    condition: conditionOf(facts, fleets),
    breaker,
    drained,
    // The attempt that failed last may have been another namespace's, and its fault may name that one's servers.
    fault: scope.unconfined ? fault : undefined,
    workers: workers.length,
    endpoints: endpoints.map((endpoint) => endpoint.breaker),
    fleets,
    policies: policies
      .filter(({ namespace }) => scope.has(namespace))
      .map(({ namespace, priority, weight }) => ({ namespace, priority, weight }))
      .sort((a, b) => Number(a.weight === 0) - Number(b.weight === 0) || a.priority - b.priority),
    pendingUndos,
    reports: reports.filter(({ namespace }) => scope.has(namespace)),
  };
}

/** Describes the clusters that the scope has to do with. Where it has no policy, that includes the local cluster. */
export function clusterViews(all: readonly ClusterFacts[], scope: Scope, localCluster: string): ClusterView[] {
  const belongs = (facts: ClusterFacts) =>
    scope.isEverything ||
    (facts.name === localCluster && !scope.hasPolicies) ||
    namespacesOf(facts).some((namespace) => scope.has(namespace));
  return all.filter(belongs).map((facts) => viewOf(facts, scope));
}
