// What watchers cost, and how applying and listing grow with the number of servers. It reads /proc, so it needs Linux.
// PARTS=store,growth runs only those parts.
import { cleanUpTo } from '../support/clean-up.ts';
import { growth } from './watch/growth.ts';
import { inRouter } from './watch/in-router.ts';
import { inStore } from './watch/in-store.ts';
import { stalled } from './watch/stalled.ts';

const PARTS = { store: inStore, router: inRouter, growth, stalled };

for (const name of process.env.PARTS?.split(',') ?? Object.keys(PARTS)) {
  if (!PARTS[name]) throw new Error(`the parts are ${Object.keys(PARTS).join(', ')}`);
  console.log(name);
  await PARTS[name]().finally(() => cleanUpTo());
}
