import { Command } from 'commander';
import { repeatable } from '../flag-parsers.ts';
import {
  type ApiFlags,
  addApiFlags,
  addProcessFlags,
  addRoutingFlags,
  type ProcessFlags,
  type RoutingFlags,
} from '../service-flags.ts';

export interface DevFlags extends ApiFlags, RoutingFlags, ProcessFlags {
  readonly filename?: readonly string[];
}

export function devCommand(): Command {
  const command = new Command('dev')
    .description('Run a whole federation in one process, in memory')
    .option('-f, --filename <file>', 'start with these objects, in place of the demo regions', repeatable(String));
  addApiFlags(command);
  addRoutingFlags(command);
  addProcessFlags(command);
  return command.action(async (flags: DevFlags) => {
    const { runDev } = await import('../wiring/dev.ts');
    await runDev(flags);
  });
}
