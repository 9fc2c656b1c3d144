import type { ClusterFleets, FleetView, HostView, Overview } from '../../views.ts';
import { ask } from '../api.ts';
import { byId, type DomChild, html } from '../dom.ts';
import { age, qualified, whole } from '../format.ts';
import { choices, linkTo } from '../location.ts';
import { badge, type Column, empty, link, offer, panel, table } from '../parts.ts';
import { tiersOf } from '../statements/clusters.ts';
import { CONDITIONS, fleetWording, HOST_TONES } from '../statements/wording.ts';
import { LoadingView } from '../view.ts';

const SILENT_HOSTS =
  "A silent host's servers are in neither Allocated nor Ready, but its matches count towards Desired.";

const known = (count: number | undefined) => (count === undefined ? '–' : whole(count));

function fleetColumns(cluster: string): Column<FleetView>[] {
  const servers = ({ name }: FleetView) =>
    linkTo('servers', { cluster, by: 'labels', text: name ? `agones.dev/fleet=${name}` : '!agones.dev/fleet' });
  const nameOf = (fleet: FleetView) => qualified({ ...fleet, name: fleet.name || '(in no fleet)' });
  return [
    { heading: 'Fleet', style: 'name', cell: (fleet) => link(servers(fleet), nameOf(fleet)) },
    { heading: 'State', cell: (fleet) => badge(fleetWording(fleet).tone, fleetWording(fleet).label) },
    { heading: 'Desired', style: 'number', cell: ({ desired }) => known(desired) },
    { heading: 'Allocated', style: 'number', cell: ({ allocated }) => whole(allocated) },
    { heading: 'Ready', style: 'number', cell: ({ ready }) => whole(ready) },
    { heading: 'Starting', style: 'number', cell: ({ starting }) => known(starting) },
    { heading: 'Free slots', style: 'number', cell: ({ freeSlots }) => known(freeSlots) },
  ];
}

function hostColumns(cluster: string, now: number): Column<HostView>[] {
  const since = (time: string) => age(now - Date.parse(time));
  const stateOf = ({ state, silentSince, cordoned }: HostView) => [
    badge(HOST_TONES[state], state, silentSince && ` for ${since(silentSince)}`),
    cordoned && state !== 'cordoned' && [' ', badge('info', 'cordoned')],
  ];
  const exitOf = ({ lastExit }: HostView) =>
    lastExit && `${lastExit.server} ${lastExit.reason}, ${since(lastExit.time)} ago`;
  const servers = ({ nodeName }: HostView) => linkTo('servers', { cluster, by: 'node', text: nodeName });
  return [
    { heading: 'Host', style: 'name', cell: (host) => link(servers(host), host.nodeName) },
    { heading: 'State', cell: stateOf },
    { heading: 'Fleet', cell: ({ namespace, fleetName }) => qualified({ namespace, name: fleetName }) },
    { heading: 'Address', cell: ({ address }) => html('code', {}, address) },
    // A host of the first release does not say how many slots it has.
    {
      heading: 'Slots used',
      style: 'number',
      cell: (host) => `${host.usedSlots}${host.version ? ` of ${host.slots}` : ''}`,
    },
    { heading: 'Last failure', style: 'remark', cell: exitOf },
  ];
}

function contentOf({ name, fleets, forwarded, hosts, moreHosts }: ClusterFleets, now: number): DomChild {
  if (forwarded) return empty('It is behind an Agones allocator, which tells nothing of its fleets.');
  if (!fleets) return empty('No worker is reporting its fleets.');
  const note = (...content: DomChild[]) => html('p', 'footnote', content);
  return [
    fleets.length > 0
      ? table(`Fleets of ${name}`, fleetColumns(name), fleets, qualified)
      : empty('It has no fleet and no server.'),
    hosts
      ? hosts.length > 0 && table(`Hosts of ${name}`, hostColumns(name, now), hosts, qualified)
      : note('Its hosts are missing: no worker answered.'),
    hosts?.some(({ state }) => state === 'silent') && note(SILENT_HOSTS),
    moreHosts && note('Hosts that are not ready come first. ', html('code', {}, 'usher get hosts'), ' lists them all.'),
  ];
}

function fillForm({ clusters }: Overview): void {
  const names = clusters.map(({ name }) => name);
  offer(byId('fleets-cluster'), 'All clusters', names, choices().cluster);
}

function draw(all: readonly ClusterFleets[], overview: Overview): DomChild {
  const order = tiersOf(overview).flatMap(({ clusters }) => clusters.map(({ name }) => name));
  if (all.length === 0) return empty('There is no cluster to show.');
  return all
    .toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name))
    .map((cluster) => {
      const { tone, label } = CONDITIONS[cluster.condition];
      return panel(cluster.name, badge(tone, label), contentOf(cluster, overview.now));
    });
}

export const fleetsView = () =>
  new LoadingView({
    id: 'fleets',
    everyMs: 1500,
    load: ({ namespace, cluster }) => ask<ClusterFleets[]>('dashboard/fleets', { namespace, cluster }),
    draw,
    fillForm,
  });
