import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CORE_SCHEMA, load, mergeTag } from 'js-yaml';
import { expect, test } from 'vitest';
import { root } from '../../scripts/members.mjs';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { freePort, tempDir } from '../support/places.ts';
import { eventually, Process, USHER_BIN } from '../support/processes.ts';
import { program } from '../support/servers.ts';
import { frontOf } from '../support/stack.ts';

const { services } = load(readFileSync(join(root, 'docker-compose.yml'), 'utf8'), {
  schema: CORE_SCHEMA.withTags(mergeTag),
});
const PORTS = /(?:([\w.-]+):)?\b(4222|8222|6379|8080|50051|9090)\b/g;

/** Each service as a process on loopback. Only its addresses, ports and paths differ from the file's. */
async function localServices() {
  const ports = {};
  for (const [name, service] of Object.entries(services)) {
    ports[name] = {};
    for (const [, , port] of JSON.stringify(service).matchAll(PORTS)) ports[name][port] ??= await freePort();
  }
  const local = Object.entries(services).map(([name, service]) => {
    const mounts = (service.volumes ?? []).map((volume) => volume.split(':'));
    const paths = new Map(mounts.map(([from, to]) => [to, from.startsWith('.') ? join(root, from) : tempDir()]));
    const translate = (text) =>
      paths.get(text) ??
      text
        .replace('0.0.0.0', '127.0.0.1')
        .replace(PORTS, (_, host, port) => (host ? '127.0.0.1:' : '') + ports[host in services ? host : name][port]);
    const words = service.command.split(' ').map(translate);
    const env = Object.fromEntries(
      Object.entries(service.environment ?? {}).map(([key, text]) => [key, translate(text)]),
    );
    const [command, ...args] = service.build
      ? [process.execPath, USHER_BIN, ...words]
      : [program(words[0]), ...words.slice(1)];
    const ready = service.healthcheck && /Server is ready|Ready to accept|(router|worker) started/;
    return [
      name,
      { process: new Process(command, args, { env, ready }), check: service.healthcheck?.test.map(translate) },
    ];
  });
  return { ports, local: Object.fromEntries(local) };
}

/** Usher's own check runs as written. Those of NATS and Redis need programs from their images. */
async function isHealthy({ check: [, command, ...args] }) {
  if (command === 'wget') return (await fetch(args.at(-1))).ok;
  return command !== 'node' || (await (await new Process(process.execPath, args).start()).exited()) === 0;
}

test("the compose file's commands make a federation that fails over, and that outlasts its Redis", async () => {
  const { ports, local } = await localServices();
  const started = {};
  async function start(name) {
    await Promise.all(Object.keys(services[name].depends_on ?? {}).map(up));
    await local[name].process.start();
    if (local[name].check) await eventually(() => isHealthy(local[name]), `${name} to be healthy`);
  }
  const up = (name) => (started[name] ??= start(name));
  await Promise.all(Object.keys(services).map(up));
  expect(await local['demo-data'].process.exited(), local['demo-data'].process.output).toBe(0);

  const [one, two] = ['router-1', 'router-2'].map((name) =>
    frontOf({ httpPort: ports[name][8080], grpcPort: ports[name][50051] }),
  );
  const first = await eventually(async () => (await one.rest.allocate({}, { key: 'match' })).reply);
  expect(first.gameServerName).toMatch(/^eu-/);
  expect((await one.rest.allocate({}, { headers: { host: 'stranger.example' } })).status).toBe(403);

  await local['worker-eu'].process.stop();
  await local.redis.process.restart();
  const repeat = await eventually(async () => (await two.grpc.allocate({}, { key: 'match' })).reply);
  expect(repeat.gameServerName).toBe(first.gameServerName);
  expect((await eventually(async () => (await two.grpc.allocate(MULTI_CLUSTER)).reply)).source).toMatch(/^(us|ap)$/);
});
