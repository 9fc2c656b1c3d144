import type { UsherClient } from '@usher/client';
import { Code, SYNTAX, UsherError } from '@usher/model';
import { messageOf } from '@usher/util';
import { type Command, Option } from 'commander';
import { matching } from './flag-parsers.ts';

const DEFAULT_SERVER = 'http://127.0.0.1:8080';

export interface ClientFlags {
  readonly server?: readonly string[];
  readonly token?: string;
  readonly cacert?: string;
  readonly cert?: string;
  readonly keyFile?: string;
}

const addServers = (text: string, earlier: string[] = []) => [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];

/**
 * Adds the flags that say how to reach a router. Call it last, so that the command's own flags come first in the help.
 */
export function addClientFlags(command: Command): Command {
  return command
    .optionsGroup('Connection:')
    .option('--server <url>', `a router; repeat it or use commas for several (default: ${DEFAULT_SERVER})`, addServers)
    .option('--token <token>', 'a bearer token')
    .option('--cacert <file>', "the authority that signed the router's certificate")
    .option('--cert <file>', 'a client certificate')
    .option('--key-file <file>', "the client certificate's private key")
    .hook('preAction', () => {
      const { cert, keyFile } = command.opts<ClientFlags>();
      if (!cert !== !keyFile) command.error('--cert and --key-file must be given together');
    });
}

export const namespaceOption = (description: string) =>
  new Option('-n, --namespace <name>', description).argParser(matching(SYNTAX.namespace));

export const clusterOption = (description: string) =>
  new Option('--cluster <name>', description).argParser(matching(SYNTAX.cluster));

async function readTlsFile(flag: string, path: string | undefined): Promise<string | undefined> {
  if (!path) return undefined;
  const { readPem } = await import('@usher/runtime');
  try {
    return readPem(path);
  } catch (caught) {
    throw new UsherError(Code.InvalidArgument, `${flag}: ${messageOf(caught)}`);
  }
}

/** Runs a command's work with a client, which is closed however the work ends. */
export async function withClient<T>(flags: ClientFlags, work: (client: UsherClient) => Promise<T>): Promise<T> {
  const { UsherClient } = await import('@usher/client');
  const ca = await readTlsFile('--cacert', flags.cacert);
  const cert = await readTlsFile('--cert', flags.cert);
  const key = await readTlsFile('--key-file', flags.keyFile);
  const tls = ca || cert ? { ca, cert, key } : undefined;
  const client = new UsherClient({ servers: flags.server ?? DEFAULT_SERVER, token: flags.token, tls, failFast: true });
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}
