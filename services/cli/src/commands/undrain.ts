import { Command } from 'commander';
import { addClientFlags, type ClientFlags, withClient } from '../client-flags.ts';
import { print } from '../output.ts';

export function undrainCommand(): Command {
  const command = new Command('undrain')
    .description('Let a drained cluster open matches again')
    .argument('<cluster>')
    .action(async (cluster: string, flags: ClientFlags) => {
      await withClient(flags, (client) => client.undrain(cluster));
      print(`cluster/${cluster} undrained`);
    });
  return addClientFlags(command);
}
