// The example game server over the REST SDK. It also tells tests about itself, in the annotation agones.dev/sdk-self.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';

const { argv, env, pid } = process;
const open = (method, path) => request({ host: '127.0.0.1', port: env.AGONES_SDK_HTTP_PORT, method, path });

async function call(method, path, body = {}) {
  const [response] = await once(open(method, path).end(JSON.stringify(body)), 'response');
  if (response.resume().statusCode !== 200) throw new Error(`${path} gave ${response.statusCode}`);
}

if (argv.includes('--stubborn')) process.on('SIGTERM', () => {});
if (!argv.includes('--no-pings')) setInterval(() => call('POST', '/health'), 250);

let server;
const [watch] = await once(open('GET', '/watch/gameserver').end(), 'response');
watch.on('close', () => process.exit(1));
createInterface(watch).on('line', (line) => {
  server = JSON.parse(line).result;
});

const socket = createSocket('udp4').bind(Number(env.PORT), '127.0.0.1');
socket.on('message', (packet, player) => {
  const { name, labels } = server.object_meta;
  const reply = JSON.stringify({ server: name, state: server.status.state, labels, echo: String(packet) });
  socket.send(reply, player.port, player.address, () => String(packet) === 'EXIT' && call('POST', '/shutdown'));
});
await once(socket, 'listening');

const told = Object.entries(env).filter(([name]) => /^(PORT|AGONES|GAME_SERVER|USHER)/.test(name));
const self = { pid, args: argv.slice(2), env: Object.fromEntries(told) };
await call('PUT', '/metadata/annotation', { key: 'self', value: JSON.stringify(self) });
await call('POST', '/ready');
