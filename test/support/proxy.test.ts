import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, test } from 'vitest';
import { cleanUp } from './clean-up.ts';
import { startProxy } from './proxy.ts';

async function echoBehindProxy() {
  const received = [];
  const server = createServer((socket) =>
    socket
      .on('data', (bytes) => received.push(`${bytes}`))
      .on('error', () => {})
      .pipe(socket),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close());
  const proxy = await startProxy({ port: server.address().port, url: '' });
  const dial = () => {
    const socket = Object.assign(connect(proxy.port, '127.0.0.1'), { heard: '' });
    return socket.on('data', (bytes) => {
      socket.heard += bytes;
    });
  };
  return { proxy, received, dial };
}

test('the proxy keeps bytes in order when a delay ends', async () => {
  const { proxy, dial } = await echoBehindProxy();
  const socket = dial();
  proxy.delay(100);
  socket.write('one ');
  await proxy.passes('up', 'one');
  await proxy.heal();
  socket.write('two');
  await expect.poll(() => socket.heard).toBe('one two');
});

test('the proxy loses one direction only, and ends that connection when it heals', async () => {
  const { proxy, received, dial } = await echoBehindProxy();
  const socket = dial();
  proxy.lose('down');
  socket.write('one');
  await proxy.passes('down', 'one');
  await Promise.all([once(socket, 'close'), proxy.heal()]);
  expect([received, socket.heard]).toEqual([['one'], '']);
});

test('the proxy refuses connections until it heals', async () => {
  const { proxy, dial } = await echoBehindProxy();
  proxy.refuse();
  expect(await once(dial(), 'error')).toMatchObject([{ code: 'ECONNREFUSED' }]);
  await proxy.heal();
  const socket = dial();
  socket.write('one');
  await expect.poll(() => socket.heard).toBe('one');
});
