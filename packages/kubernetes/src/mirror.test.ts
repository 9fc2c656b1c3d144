import { ChangeLog } from '@usher/store';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Mirror } from './mirror.ts';
import { fromApi } from './translation.ts';

const KEY = 'GameServer/default/a';

const server = (version, uid = 'first') => ({
  kind: 'GameServer',
  metadata: { name: 'a', namespace: 'default', uid, resourceVersion: String(version) },
  status: { state: 'Ready' },
});
const listOf = (object) => new Map(object && [[KEY, fromApi(object)]]);

test('an object only moves forward, however the watch, lists and single answers interleave', () => {
  const steps = fc.array(fc.constantFrom('change', 'delete', 'watch', 'ask', 'list', 'answer'), { maxLength: 60 });
  const property = fc.property(steps, fc.infiniteStream(fc.nat()), (script, picks) => {
    const log = new ChangeLog();
    const [mirror, start, history, answers] = [new Mirror(log), log.position, [], []];
    let [version, current, pendingList] = [8, undefined, undefined];
    mirror.listed(listOf(), String(version));
    const nextEvent = () => history.find(([, { metadata }]) => +metadata.resourceVersion > +mirror.version);
    const act = {
      change() {
        current = server(++version, current?.metadata.uid ?? `born-${version}`);
        history.push(['MODIFIED', current]);
      },
      delete() {
        if (current) history.push(['DELETED', server(++version, current.metadata.uid)]);
        current = undefined;
      },
      watch() {
        if (pendingList) mirror.listed(...pendingList);
        else if (nextEvent()) mirror.watched(...nextEvent());
        pendingList = undefined;
      },
      list() {
        pendingList = [listOf(current), String(version)];
      },
      ask() {
        const [asked, found] = [mirror.entries.get(KEY), current];
        answers.push(() => (found ? mirror.fetched(found) : asked && mirror.foundMissing(asked)));
      },
      answer: () => answers.splice(picks.next().value % answers.length, 1)[0]?.(),
    };
    for (const step of script) act[step]();
    while (pendingList || nextEvent()) act.watch();
    while (answers.length > 0) act.answer();

    expect(mirror.entries.get(KEY)?.version).toBe(current?.metadata.resourceVersion);
    const versions = log.after(start).changes.flatMap((change) => (change.object ? Number(change.version) : []));
    expect(versions).toEqual([...new Set(versions)].sort((a, b) => a - b));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('a list from an etcd that was restored replaces what is newer than it', () => {
  const mirror = new Mirror(new ChangeLog());
  mirror.listed(listOf(server(90)), '100');
  mirror.listed(listOf(server(40)), '50');
  mirror.watched('MODIFIED', server(51));
  expect(mirror.entries.get(KEY).version).toBe('51');
});
