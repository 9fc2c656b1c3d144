// What watchers cost, and how applying and listing grow with the number of servers. It reads /proc, so it needs Linux.
// Run with: npm run build && node test/bench/run.mjs watch [store|router|growth|stalled]...
import { cleanUpTo } from '../support/clean-up.ts';
import { growth } from './watch/growth.ts';
import { inRouter } from './watch/in-router.ts';
import { inStore } from './watch/in-store.ts';
import { stalled } from './watch/stalled.ts';

const PARTS = { store: inStore, router: inRouter, growth, stalled };

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  if (!PARTS[name]) throw new Error(`the parts are ${Object.keys(PARTS).join(', ')}`);
  console.log(name);
  await PARTS[name]().finally(() => cleanUpTo());
}
