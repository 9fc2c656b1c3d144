import { findKind, isControlObject, KINDS, type Located, type Plural, SYNTAX } from '@usher/model';
import { quote } from '@usher/util';
import type { Command } from 'commander';

export const KIND_HELP = KINDS.map(({ plural, aliases }) =>
  aliases.length > 0 ? `${plural} (${aliases.at(-1)})` : plural,
).join(', ');

export interface Targets {
  readonly kind: Plural;
  readonly names: string[];
}

/** Reads `KIND [NAME...]` or `KIND/NAME...` from a command's arguments, and groups the names by kind. */
export function readTargetsOfKinds(command: Command, problemOf = SYNTAX.name): Targets[] {
  const [first = '', ...rest] = command.args;
  const kindOf = (argument: string) => {
    const [word = ''] = argument.split('/');
    return findKind(word)?.plural ?? command.error(`${quote(word)} is not a kind; use one of ${KIND_HELP}`);
  };
  // A key can be any text, so after the bare kind nothing is read into it.
  if (kindOf(first) === 'allocations' && !first.includes('/'))
    return [{ kind: 'allocations', names: [...new Set(rest)] }];
  const groups = new Map([[kindOf(first), new Set<string>()]]);
  for (const argument of first.includes('/') ? command.args : rest) {
    const kind = kindOf(argument.includes('/') ? argument : first);
    const name = argument.slice(argument.indexOf('/') + 1);
    // Cluster names are not validated, because a cluster behind an Agones endpoint may be named by its address.
    const problem = kind === 'clusters' || kind === 'allocations' ? undefined : problemOf(name);
    if (problem) command.error(problem);
    groups.set(kind, (groups.get(kind) ?? new Set<string>()).add(name));
  }
  return [...groups].map(([kind, names]) => ({ kind, names: [...names] }));
}

/** Like `readTargetsOfKinds`, for a command that takes one kind at a time. */
export function readTargets(command: Command, problemOf = SYNTAX.name): Targets {
  const [targets, ...others] = readTargetsOfKinds(command, problemOf);
  return targets && others.length === 0 ? targets : command.error('give objects of one kind at a time');
}

/** Identifies an object in the way that the results of an apply do. */
export interface ObjectName {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly cluster?: string;
}

/** A policy or a global fleet is in no cluster, even if its manifest names one. */
export function identify(object: Located): ObjectName & { readonly namespace: string } {
  const { name, namespace, clusterName } = object.metadata;
  return { kind: object.kind, namespace, name, cluster: isControlObject(object) ? undefined : clusterName };
}

/** Names an object as `KIND/NAME`, which commands accept as an argument. */
export const nameOf = ({ kind, name }: ObjectName): string =>
  `${kind === 'GameServerAllocationPolicy' ? 'policy' : kind.toLowerCase()}/${name}`;

/** Names an object as `KIND/NAME`, with its cluster if it has one, and its namespace unless that is the default. */
export function describeObject(object: ObjectName): string {
  const { namespace = 'default', cluster } = object;
  const place = [cluster && `cluster ${cluster}`, namespace !== 'default' && `namespace ${namespace}`].filter(Boolean);
  return place.length > 0 ? `${nameOf(object)} (${place.join(', ')})` : nameOf(object);
}
