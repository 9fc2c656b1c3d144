import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Code } from '@usher/model';
import { expect, test } from 'vitest';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { startNats, startRedis } from '../support/servers.ts';
import { startRouter, startWorker } from '../support/stack.ts';
import { restore } from './dump.ts';
import { ROOMS, record, TAKE_ROOM } from './record.ts';

const pathOf = (file) => join(import.meta.dirname, file);

// A file that has been released is never written again.
if (process.env.RECORD_FORMAT) {
  writeFileSync(pathOf(`${process.env.RECORD_FORMAT}.json`), JSON.stringify(await record(), null, 2), { flag: 'wx' });
}

test.for(readdirSync(import.meta.dirname).filter((file) => file.endsWith('.json')))(
  'the Redis in %s opens whole',
  async (file) => {
    // An undo is given up after a day, so the recorded one is made young again.
    const text = readFileSync(pathOf(file), 'utf8').replaceAll(/(?<=\\"time\\":)\d+/g, `${Date.now()}`);
    const recorded = JSON.parse(text);
    const servers = { nats: await startNats(), redis: await startRedis() };
    await restore(servers.redis, recorded.redis);
    const [router] = await Promise.all([startRouter(servers), startWorker('a', servers), startWorker('b', servers)]);
    await Promise.all([router.ready(), router.hears('a'), router.hears('b')]);
    const { rest } = router;

    for (const [kind, items] of Object.entries(recorded.objects)) expect(await router.list(kind)).toMatchObject(items);
    expect((await router.status('b')).drained).toBe(true);
    await expect.poll(() => router.allocated(), { message: 'the queued undo frees a-1' }).toEqual(['a-0', 'a-2']);

    expect((await rest.allocate(TAKE_ROOM, { key: 'served' })).reply).toEqual(recorded.served);
    expect((await rest.allocate(MULTI_CLUSTER, { key: 'pending' })).reply.gameServerName).toBe('a-2');
    expect((await rest.allocate(MULTI_CLUSTER, { key: 'released' })).code).toBe(Code.FailedPrecondition);
    expect((await rest.release({ key: 'released' })).reply).toMatchObject({ result: 'ready', gameServerName: 'a-2' });
    expect((await rest.release({ key: 'served' })).reply).toMatchObject({ result: 'ready', gameServerName: 'a-0' });
    const [freed] = await router.list('gameservers');
    expect([freed.metadata.labels, freed.status]).toEqual([{ game: 'arena' }, expect.objectContaining(ROOMS)]);
    expect(await router.allocated()).toEqual(['a-2']);
  },
);
