import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Beacon } from '@usher/beacon';
import { LIMITS } from '@usher/model';
import { formatBytes } from '@usher/util';
import { load } from 'js-yaml';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';
import { formatDuration } from '../../services/cli/src/flag-parsers.ts';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { hostedCluster } from '../support/hosted-cluster.ts';
import { startInProcess } from '../support/in-process.ts';
import { gameServer, policy } from '../support/objects.ts';
import { closing, log } from '../support/parts.ts';
import { readMetrics } from './support.ts';

// `npm run reference` rewrites the generated parts of docs/reference.md from the program.

const read = (path) => readFileSync(join(root, path), 'utf8');
const code = (text) => `\`${text}\``;

/** With its columns aligned, as the formatter would leave it. */
function table(header, body) {
  const rows = [header, ...body].map((cells) => cells.map((cell) => cell.replaceAll('|', '\\|')));
  const widths = header.map((_, column) => Math.max(...rows.map((cells) => cells[column].length)));
  rows.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return rows.map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`).join('\n');
}

const LIMITED = {
  requestBytes: 'An allocation or placement request',
  selectors: 'Selectors in a request',
  priorities: 'Priorities in a request',
  searchSteps: "Steps in a request's search of one cluster",
  players: 'Players in a request',
  keyLength: 'Characters in a request key',
  annotationBytes: "An object's annotations",
  listCapacity: "Values in a game server's list",
  objectBytes: 'An object',
  builds: 'Fleets in a global fleet',
  sizedClusters: 'Clusters in a global fleet',
  schedules: 'Schedules in a global fleet',
  scheduleMs: "A schedule's duration",
  manifestBytes: 'A manifest file, or the body of an apply',
  tokensFileBytes: 'The tokens file',
  requestsInFlight: 'Requests in flight, for each router',
  requestsWaiting: 'Requests waiting for capacity, for each router',
  undecodedBytes: 'Large requests waiting to be decoded, for each router',
  priority: "A request's priority",
  waitMs: 'A wait for capacity',
  watchers: 'Watches, for each router',
  allocationWatchers: 'Watches of allocations, for each router',
  pageItems: 'Items in a page of a list',
  pingBytes: 'A datagram that a beacon answers',
  pingAddresses: 'Ping addresses in a policy',
};

function limits() {
  expect(Object.keys(LIMITED).sort()).toEqual(Object.keys(LIMITS).sort());
  const show = (name, value) => {
    if (name.endsWith('Bytes')) return formatBytes(value);
    return name.endsWith('Ms') ? formatDuration(value) : value.toLocaleString('en-US');
  };
  return table(
    ['What', 'Limit'],
    Object.entries(LIMITS).map(([name, value]) => [LIMITED[name], show(name, value)]),
  );
}

/** Each flag of a command: its cells, and a key that is the same wherever a group of flags is shared. */
function flagsOf(command) {
  return command.options.map((option) => {
    const cells = [
      code(option.flags),
      command.createHelp().optionDescription(option) + (option.mandatory ? ' (required)' : ''),
    ];
    return { command: command.name(), cells, key: `${option.helpGroupHeading ?? command.name()} ${cells}` };
  });
}

function commands() {
  const modules = import.meta.glob(['../../services/cli/src/commands/*.ts', '!**/*.test.ts'], { eager: true });
  const all = Object.values(modules)
    .flatMap(Object.entries)
    .flatMap(([name, create]) => (name.endsWith('Command') ? create() : []));
  const flags = all.flatMap(flagsOf);
  /** By the names of the commands that have them. */
  const groups = new Map();
  for (const [key, cells] of new Map(flags.map((flag) => [flag.key, flag.cells]))) {
    const names = flags.flatMap((flag) => (flag.key === key ? flag.command : [])).join(', ');
    groups.set(names, [...(groups.get(names) ?? []), cells]);
  }
  const tableFor = (names) => (groups.has(names) ? table(['Flag', 'Meaning'], groups.get(names)) : []);
  const own = all.flatMap((command) => [
    `### ${command.name()}`,
    `${code(`usher ${command.name()} ${command.usage()}`)}: ${command.description()}.`,
    tableFor(command.name()),
  ]);
  const shared = [...groups.keys()]
    .filter((names) => names.includes(','))
    .flatMap((names) => [`### Flags of ${names}`, tableFor(names)]);
  return [...own, ...shared].flat().join('\n\n');
}

/** By service, the text of a scrape once every metric has a series. */
const scrapes = {};

beforeAll(async () => {
  const objects = [
    policy('a'),
    policy('b', { priority: 2 }),
    gameServer('a', { cluster: 'a' }),
    gameServer('b', { cluster: 'b', labels: { game: 'duel' } }),
  ];
  const [{ rest, router }, cluster] = await Promise.all([startInProcess(objects), hostedCluster([gameServer('s')])]);
  await rest.allocate({ ...MULTI_CLUSTER, gameServerSelectors: [{ matchLabels: { game: 'duel' } }] });
  await (await cluster.allocate()).undo();
  scrapes.router = await router.metrics.text();
  scrapes.worker = await cluster.worker.metrics.text();
  scrapes.host = await (await cluster.startHost()).metrics.text();
  scrapes.beacon = await closing(await Beacon.open({ host: '127.0.0.1', port: 0, rate: 1, log })).metrics.text();
});

function metrics() {
  const rows = new Map();
  for (const [service, text] of Object.entries(scrapes)) {
    const { series } = readMetrics(text);
    for (const [, name, help, type] of text.matchAll(/^# HELP (usher_\w+) (.*)\n# TYPE \w+ (\w+)/gm)) {
      const { labels = '' } = series.find((each) => [name, `${name}_count`].includes(each.name)) ?? {};
      rows.set(name, [
        code(name),
        rows.has(name) ? 'all' : service,
        type,
        labels.match(/\w+(?==)/g)?.join(', ') ?? '',
        help,
      ]);
    }
  }
  return table(['Metric', 'Service', 'Type', 'Labels', 'Meaning'], [...rows.values()]);
}

test('docs/reference.md says what the program does', async () => {
  const parts = { commands, limits, metrics };
  const current = read('docs/reference.md').replace(
    /(<!-- generated: (\w+) -->\n).*?(<!-- end -->)/gs,
    (_, start, name, end) => `${start}\n${parts[name]()}\n\n${end}`,
  );
  await expect(current).toMatchFileSnapshot(join(root, 'docs/reference.md'));
});

test('the alerts and the Grafana dashboard name only metrics and labels that exist', () => {
  const rules = load(read('deploy/monitoring/alerts.yaml')).groups.flatMap((group) => group.rules);
  const { panels } = JSON.parse(read('deploy/monitoring/grafana-dashboard.json'));
  const text = Object.values(scrapes).join('\n');
  const { series } = readMetrics(text);
  const expressions = [...rules, ...panels.flatMap(({ targets }) => targets)].map(({ expr }) => expr);
  const uses = expressions.flatMap((expr) => [...expr.matchAll(/\b((?:usher|process|nodejs)_\w+)(?:\{(.*?)\})?/g)]);
  expect(uses.length).toBeGreaterThan(expressions.length);
  for (const [use, name, matchers = ''] of uses) {
    const found = series.find((each) => each.name === name);
    expect(Boolean(found) || text.includes(`# TYPE ${name} `), use).toBe(true);
    for (const label of matchers.match(/\w+(?=[=!][~=]?")/g) ?? []) expect(found.labels, use).toContain(`${label}=`);
  }
  for (const { alert } of rules) expect(read('docs/runbook.md')).toContain(code(alert));
});

test('the operating docs name only flags and metrics that exist', () => {
  const reference = read('docs/reference.md');
  for (const page of ['agones', 'command-line', 'deployment', 'fleets', 'hosts', 'runbook', 'security']) {
    const names = read(`docs/${page}.md`).match(/(?<=`|`usher [^`\n]*)(--[a-z-]+|usher_\w+)/g);
    expect(
      names.filter((name) => !new RegExp(`${name}[ \`]`).test(reference)),
      page,
    ).toEqual([]);
  }
});
