// A UDP game server on the Agones SDK, which runs unchanged under Agones or Usher:
//
//   usher dev -- node examples/game-server/server.mjs
//
// It answers each packet with its name, its state and the match's labels. A packet that says EXIT ends the match.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import AgonesSDK from '@google-cloud/agones-sdk';

const sdk = new AgonesSDK();
await sdk.connect();
let server = await sdk.getGameServer();
let hostIsGone = false;

sdk.watchGameServer(
  (update) => {
    if (update.status.state === 'Allocated' && server.status.state !== 'Allocated') {
      console.log(`${update.objectMeta.name}: a match begins`);
    }
    server = update;
  },
  () => {
    // With its host gone, nobody will give this process a match or stop it. A running match is played to its end.
    hostIsGone = true;
    if (server.status.state !== 'Allocated') process.exit(1);
  },
);
setInterval(() => sdk.health(() => {}), 500);
process.on('SIGTERM', () => process.exit(0));

const socket = createSocket('udp4');
socket.on('message', (packet, player) => {
  const text = packet.toString().trim();
  const { name, labelsMap } = server.objectMeta;
  const reply = { server: name, state: server.status.state, labels: Object.fromEntries(labelsMap), echo: text };
  socket.send(`${JSON.stringify(reply)}\n`, player.port, player.address, async () => {
    if (text !== 'EXIT') return;
    if (hostIsGone) process.exit(0);
    await sdk.shutdown();
  });
});
// A server that is announced on loopback has no reason to be reachable from elsewhere.
socket.bind(Number(process.env.PORT ?? 7654), server.status.address === '127.0.0.1' ? '127.0.0.1' : undefined);
await once(socket, 'listening');
await sdk.ready();
