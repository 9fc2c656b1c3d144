import { freePort } from './places.ts';
import { eventually } from './processes.ts';
import { startNats } from './servers.ts';

/** Three NATS servers, each with a route to the others. */
export async function startNatsCluster(config = '') {
  const ports = [await freePort(), await freePort(), await freePort()];
  const nodes = [];
  for (const [index, port] of ports.entries()) {
    const routes = JSON.stringify(ports.slice(0, index).map((other) => `nats://127.0.0.1:${other}`));
    nodes.push(
      await startNats({ config: `${config}\ncluster { name: c, listen: "127.0.0.1:${port}", routes: ${routes} }` }),
    );
  }
  await eventually(() => nodes.every(({ output }) => output.split('Route connection created').length > 2));
  return nodes;
}

/** The node that a service last said it had connected to. */
export const nodeOf = (service, nodes) => {
  const [, port] = [...service.output.matchAll(/"server":"[^"]*:(\d+)"/g)].at(-1);
  return nodes.find((node) => node.port === Number(port));
};
