import { HOST_STATES, type HostResource, type Requirement } from '@usher/model';
import type { Scope } from './scope.ts';
import type { ClusterReader } from './sources.ts';
import type { ClusterFleets, ClusterView, HostView } from './views.ts';

const CALL_MS = 3000;
/** The most hosts to list of each group. */
const MAX_HOSTS = 50;
/** Each group is asked for on its own, so that a dead host is listed however many healthy ones come before it. */
const FAULTS = ['silent', 'crash-looping'];
const HOST_GROUPS = [FAULTS, HOST_STATES.filter((state) => state !== 'ready' && !FAULTS.includes(state)), ['ready']];

const oneOf = (key: string, values: readonly string[]): Requirement => ({ key, operator: 'In', values });

/** Adds a cluster's hosts to its fleets. Only its worker can list them. */
export async function listFleets(clusters: ClusterReader, view: ClusterView, scope: Scope): Promise<ClusterFleets> {
  const { name, condition, fleets, endpoints, workers } = view;
  const known = { name, condition, fleets, forwarded: endpoints.length > 0 && workers === 0, moreHosts: false };
  if (!fleets) return known;
  const namespaces = scope.listedIn(name);
  const within = namespaces ? [oneOf('metadata.namespace', namespaces)] : [];
  function listHosts(states: readonly string[]) {
    const selection = { kind: 'Host', fields: [oneOf('status.state', states), ...within] };
    return clusters.link(name).call('list', { selection, limit: MAX_HOSTS }, CALL_MS);
  }

  const pages = await Promise.all(HOST_GROUPS.map(listHosts)).catch(() => undefined);
  if (!pages) return known;
  const hosts = pages
    .flatMap(({ entries }) => entries.map(({ object }) => object as HostResource))
    .map(({ metadata, status }): HostView => ({ ...status, namespace: metadata.namespace, name: metadata.name }));
  return { ...known, hosts, moreHosts: pages.some(({ cursor }) => cursor !== undefined) };
}
