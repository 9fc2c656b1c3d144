import type { Caller } from '@usher/api';
import { VERSION } from '@usher/runtime';
import { Activity } from './activity.ts';
import { clusterViews, namespacesOf } from './cluster-views.ts';
import { ClusterWatch } from './cluster-watch.ts';
import { listFleets } from './fleet-list.ts';
import { Peers } from './peers.ts';
import { timelineOf } from './rates.ts';
import { Recorder } from './recorder.ts';
import { Scope } from './scope.ts';
import type { DashboardSources, Plan } from './sources.ts';
import { splitOf } from './splits.ts';
import type { ClusterFleets, ClusterView, Overview, SplitView } from './views.ts';

/** A forecast is the costliest part of an overview, so all open pages share one for this long. */
const FORECAST_MS = 3000;
const MAX_SPLITS = 50;

interface Query {
  readonly namespace?: string;
}

/** Follows a router's requests, its peers and its clusters from the moment it is created, and answers the page. */
export class Dashboard {
  readonly #sources: DashboardSources;
  readonly #activity = new Activity();
  readonly #clusters: ClusterWatch;
  readonly #peers: Peers;
  readonly #forecasts = new WeakMap<Plan, { readonly at: number; readonly unsurvivable: readonly string[] }>();

  constructor(sources: DashboardSources) {
    this.#sources = sources;
    this.#clusters = new ClusterWatch(sources);
    this.#peers = new Peers(sources, this.#activity);
    const recorder = new Recorder({ activity: this.#activity, policies: sources.policies, clusters: this.#clusters });
    sources.requests.onAnswer((call, outcome) => recorder.answered(call, outcome));
    sources.refusals.onRefusal(recorder);
  }

  overview(caller: Caller, { namespace, minutes }: Query & { minutes: number }): Overview {
    const { localCluster, policies, readiness, demo } = this.#sources;
    const scope = new Scope(caller, namespace, policies);
    const all = this.#clusters.refresh();
    const now = Date.now();
    const clusters = clusterViews(all, scope, localCluster);
    const changes = this.#clusters.history.read(scope, new Set(clusters.map(({ name }) => name)));
    const sinceOf = ({ name, condition }: ClusterView) =>
      changes.find(({ cluster, type }) => cluster === name && type === condition)?.time;
    const namespaces = new Set([...all.flatMap(namespacesOf), ...this.#activity.namespaces()]);
    return {
      now,
      version: VERSION,
      localCluster,
      routers: this.#peers.routers,
      problems: Object.entries(readiness().problems).flatMap(([part, problem]) =>
        problem ? `${part}: ${problem}` : [],
      ),
      namespaces: [...namespaces].filter((name) => caller.sees(name)).sort(),
      clusters: clusters.map((cluster) => ({ ...cluster, since: sinceOf(cluster) })),
      unsurvivable: [...new Set(this.#plansIn(scope).flatMap((plan) => this.#unsurvivable(plan)))].sort(),
      changes,
      ...timelineOf(this.#activity.spans(scope, minutes, this.#peers.completeUntil(now))),
      requests: this.#activity.requests(scope),
      demo: demo?.view(),
    };
  }

  fleets(caller: Caller, { namespace, cluster }: Query & { cluster?: string }): Promise<ClusterFleets[]> {
    const { localCluster, policies, clusters } = this.#sources;
    const scope = new Scope(caller, namespace, policies);
    const views = clusterViews(this.#clusters.refresh(), scope, localCluster);
    const chosen = views.filter(({ name }) => !cluster || name === cluster);
    return Promise.all(chosen.map((view) => listFleets(clusters, view, scope)));
  }

  /** Describes the first global fleets that have several builds, and counts the rest. */
  splits(caller: Caller, { namespace, minutes }: Query & { minutes: number }): { splits: SplitView[]; more: number } {
    const { localCluster, policies } = this.#sources;
    const scope = new Scope(caller, namespace, policies);
    const spans = this.#activity.spans(scope, minutes, this.#peers.completeUntil(Date.now()));
    const split = this.#plansIn(scope).filter(({ globalFleet }) => globalFleet.spec.fleets.length > 1);
    const splits = split.slice(0, MAX_SPLITS).map(({ globalFleet }) => {
      const own = globalFleet.metadata.namespace;
      const offered = policies.targets(own, []);
      const targets = offered.length > 0 ? offered : [{ cluster: localCluster, namespace: own }];
      return splitOf(globalFleet, spans, targets, this.#clusters);
    });
    return { splits, more: split.length - splits.length };
  }

  #plansIn(scope: Scope): Plan[] {
    return this.#sources.plans().filter(({ globalFleet }) => scope.has(globalFleet.metadata.namespace));
  }

  #unsurvivable(plan: Plan): readonly string[] {
    const { survive, clusters } = plan.globalFleet.spec;
    if (!plan.planned || clusters.length === 0) return [];
    const known = this.#forecasts.get(plan);
    if (known && performance.now() - known.at < FORECAST_MS) return known.unsurvivable;
    const unsurvivable = plan.forecast(survive).flatMap(({ name, survivable }) => (survivable ? [] : name));
    this.#forecasts.set(plan, { at: performance.now(), unsurvivable });
    return unsurvivable;
  }
}
