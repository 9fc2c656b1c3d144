import { runUsher } from '../../support/processes.ts';
import { startStack, startWorker } from '../../support/stack.ts';

/** A router of the built bin, with NATS and Redis, whose local cluster is `k8s`. `usher` runs a command against it. */
export async function startRouterOver(plane, { clusters = [], objects = [] } = {}) {
  const stack = await startStack({ clusters, objects, routerArgs: ['--local-cluster', 'k8s'] });
  return {
    ...stack,
    usher: (args, input = '') => runUsher([...args, '--server', stack.router.url], { input }),
    /** Starts `usher worker --kubernetes`, which has the documented rights unless it is given other ones. */
    async addWorker(args = ['--kubeconfig', plane.kubeconfig], options = {}) {
      const worker = await startWorker('k8s', stack, ['--kubernetes', ...args], options);
      await worker.ready();
      await stack.router.hears('k8s');
      return worker;
    },
  };
}
