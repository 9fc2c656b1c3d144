import type { Kinds, UsherClient } from '@usher/client';
import { SYNTAX } from '@usher/model';
import { Command } from 'commander';
import { addClientFlags, type ClientFlags, withClient } from '../client-flags.ts';
import { describe } from '../describe/describers.ts';
import { RelatedObjects } from '../describe/related.ts';
import { print } from '../output.ts';
import {
  addQueryFlags,
  type FoundObjects,
  findObjects,
  type ObjectQuery,
  type QueryFlags,
  queryOf,
  remarkOnNothing,
  reportMissing,
} from '../queries.ts';
import { KIND_HELP, readTargets } from '../targets.ts';

/** The beginning of a name may end in a dash or a dot, which a whole name may not. */
const problemOfPrefix = (text: string) => SYNTAX.name(text.replace(/\b[-.]+$/, ''));

/** As in kubectl, a single name that no object has stands for all the names that begin with it. */
async function findByNameOrPrefix<K extends keyof Kinds>(
  client: UsherClient,
  query: ObjectQuery<K>,
): Promise<FoundObjects<K>> {
  const exact = await findObjects(client, query);
  const [prefix] = exact.missing;
  if (query.names.length > 1 || prefix === undefined || query.kind === 'allocations') return exact;
  const all = await client.list(query.kind, query.filter);
  const items = all.items.filter(({ metadata }) => metadata.name.startsWith(prefix));
  return items.length > 0 ? { ...exact, items, missing: [] } : exact;
}

async function describeObjects(command: Command): Promise<void> {
  const flags = command.opts<ClientFlags & QueryFlags>();
  const { kind, names } = readTargets(command, problemOfPrefix);
  const query = queryOf(kind, names, flags);
  await withClient(flags, async (client) => {
    const { items, missing } = await findByNameOrPrefix(client, query);
    const related = new RelatedObjects(client);
    for (const [index, item] of items.entries()) {
      if (index > 0) print(['', '']);
      print(await describe(kind, item, related));
    }
    reportMissing(query, missing);
    if (items.length === 0) remarkOnNothing(query);
  });
}

export function describeCommand(): Command {
  const command: Command = new Command('describe')
    .description('Show objects in detail, with what belongs to them')
    .argument('<kind>', KIND_HELP)
    .argument('[names...]', "whole names, or the beginning of one; an allocation's key or id")
    .action(() => describeObjects(command));
  return addClientFlags(addQueryFlags(command));
}
