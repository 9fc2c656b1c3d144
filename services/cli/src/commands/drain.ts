import { Command } from 'commander';
import { addClientFlags, type ClientFlags, withClient } from '../client-flags.ts';
import { print } from '../output.ts';

export function drainCommand(): Command {
  const command = new Command('drain')
    .description('Stop opening matches in a cluster')
    .argument('<cluster>')
    .action(async (cluster: string, flags: ClientFlags) => {
      await withClient(flags, (client) => client.drain(cluster));
      print(`cluster/${cluster} drained: it opens no new matches, and players can still join those that are running`);
    });
  return addClientFlags(command);
}
