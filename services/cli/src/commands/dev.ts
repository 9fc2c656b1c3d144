import { Command } from 'commander';
import { repeatable } from '../flag-parsers.ts';
import { addGameFlags, type GameFlags, readGameCommand } from '../game-flags.ts';
import {
  type ApiFlags,
  addApiFlags,
  addProcessFlags,
  addRoutingFlags,
  addTracingFlags,
  type ProcessFlags,
  type RoutingFlags,
  type TracingFlags,
} from '../service-flags.ts';

export interface DevFlags extends ApiFlags, RoutingFlags, GameFlags, ProcessFlags, TracingFlags {
  readonly file?: readonly string[];
}

export function devCommand(): Command {
  const command = new Command('dev')
    .description('Run a whole federation in one process, in memory')
    .usage('[options] [-- COMMAND...]')
    .argument('[command...]', 'a game server to run for every fleet, as usher host does')
    .option('-f, --file <file>', 'start with these objects, in place of the demo regions', repeatable(String));
  addApiFlags(command);
  addRoutingFlags(command);
  addGameFlags(command);
  addProcessFlags(command);
  addTracingFlags(command);
  return command.action(async (_, flags: DevFlags) => {
    const game = command.args.length > 0 ? readGameCommand(command) : undefined;
    const { runDev } = await import('../wiring/dev.ts');
    await runDev(flags, game);
  });
}
