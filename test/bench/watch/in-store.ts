import { parseFieldSelector, parseLabelSelector } from '@usher/model';
import { MemoryBackend } from '@usher/store';
import { cleanUpTo } from '../../support/clean-up.ts';
import { gameServers } from '../../support/objects.ts';
import { openStore } from '../../support/parts.ts';
import { median } from '../support/figures.ts';

const WATCHERS = 10_000;
const ROUNDS = 41;

/** None matches any change. `N` differs for each watcher. */
const SELECTORS = [
  { labels: 'game=other' },
  { labels: 'match=N' },
  { labels: 'game=arena,match=N' },
  { labels: 'game!=arena,match!=N' },
  { fields: 'status.state=Ready,metadata.name=N' },
];

/** The memory backend makes a change as cheap as it can be, so the watchers' share is as large as it can be. */
async function changer(selector = undefined) {
  const store = await openStore(new MemoryBackend());
  const states = ['Allocated', 'Ready'].map((state) => gameServers('s', 2000, { state, labels: { mode: 'duel' } }));
  await Promise.all(states[1].map((server) => store.create(server)));
  for (let n = 0; selector && n < WATCHERS; n++) {
    const [labels, fields] = [selector.labels, selector.fields].map((text = '') => text.replace('N', `n${n}`));
    const selection = { kind: 'GameServer', labels: parseLabelSelector(labels), fields: parseFieldSelector(fields) };
    await store.watch(selection, { after: store.position });
  }
  return async () => {
    const start = performance.now();
    for (const servers of states) await Promise.all(servers.map((server) => store.update(server)));
    return ((performance.now() - start) * 1000) / states.flat().length;
  };
}

/** What watchers that a change does not concern add to its cost, in a store. */
export async function inStore() {
  const rows = [];
  for (const selector of SELECTORS) {
    const [plain, watched] = [await changer(), await changer(selector)];
    const rounds = [];
    // Taking turns gives both the same share of whatever else the machine is doing.
    for (let round = 0; round < ROUNDS; round++) rounds.push({ plain: await plain(), watched: await watched() });
    rows.push({
      selector: selector.labels ?? selector.fields,
      'µs a change, no watchers': Number(median(rounds.map(({ plain }) => plain)).toFixed(1)),
      [`with ${WATCHERS}`]: Number(median(rounds.map(({ watched }) => watched)).toFixed(1)),
      'added, %': Math.round(median(rounds.map(({ plain, watched }) => watched / plain)) * 100 - 100),
    });
    await cleanUpTo();
  }
  console.table(rows);
}
