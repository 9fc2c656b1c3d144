import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type ChannelCredentials, credentials } from '@grpc/grpc-js';
import { type Forwarding, messageOf, SYNTAX } from '@usher/model';

/** The PEM text that a connection to an Agones endpoint needs. */
export interface Secret {
  readonly ca: string;
  readonly cert?: string;
  readonly key?: string;
}

/** Reads a policy's secret as Kubernetes mounts it. */
export async function readSecret(
  { secretName, serverCa = '' }: Forwarding,
  secretsDir: string | undefined,
): Promise<Secret> {
  const named = Buffer.from(serverCa, 'base64').toString();
  if (!secretName) return { ca: named };
  if (!secretsDir) throw new Error(`its policy names the secret ${secretName}, and the router has no --secrets-dir`);
  const problem = SYNTAX.name(secretName);
  if (problem) throw new Error(`secretName: ${problem}`);
  const read = (file: string) => readFile(join(secretsDir, secretName, file), 'utf8');
  const optional = (error: NodeJS.ErrnoException) => (error.code === 'ENOENT' ? '' : Promise.reject(error));
  try {
    const [cert, key, ca] = await Promise.all([read('tls.crt'), read('tls.key'), read('ca.crt').catch(optional)]);
    return { cert, key, ca: `${ca}\n${named}`.trim() };
  } catch (caught) {
    throw new Error(`cannot read the secret ${secretName}: ${messageOf(caught)}`);
  }
}

/** Always TLS, but for a loopback address with no secret and no CA, such as a sidecar's. */
export function channelCredentials(address: string, { ca, cert, key }: Secret): ChannelCredentials {
  if (!ca && !cert && /^(localhost|127(\.\d+){3}|\[::1\]):\d+$/.test(address)) return credentials.createInsecure();
  const bytes = (pem: string | undefined) => (pem ? Buffer.from(pem) : null);
  return credentials.createSsl(bytes(ca), bytes(key), bytes(cert));
}
