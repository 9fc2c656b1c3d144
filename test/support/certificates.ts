import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from './places.ts';
import { program } from './servers.ts';

// Each of these gives `{ cert, key }` as PEM text, and `{ certFile, keyFile }` in a folder, `dir`, as tls.crt and tls.key.

const LOOPBACK = ['DNS:localhost', 'IP:127.0.0.1'];
const AUTHORITY = ['basicConstraints=critical,CA:TRUE', 'keyUsage=critical,digitalSignature,keyCertSign'];
const SELF_SIGNED = [
  'basicConstraints=critical,CA:FALSE',
  'keyUsage=critical,digitalSignature,keyEncipherment',
  'extendedKeyUsage=serverAuth,clientAuth',
];

function certificate(name, extensions, issuer = undefined) {
  // A configuration of our own, so that the machine's adds no extensions.
  const dir = tempDir({ 'openssl.cnf': '[req]\ndistinguished_name=name\n[name]\n' });
  const [config, certFile, keyFile] = ['openssl.cnf', 'tls.crt', 'tls.key'].map((file) => join(dir, file));
  const args = [
    ...['req', '-x509', '-config', config, '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'],
    ...['-days', '2', '-subj', name ? `/CN=${name}` : '/', '-out', certFile, '-keyout', keyFile],
    ...extensions.flatMap((extension) => ['-addext', extension]),
    ...(issuer ? ['-CA', issuer.certFile, '-CAkey', issuer.keyFile] : []),
  ];
  execFileSync(program('openssl'), args, { stdio: 'pipe' });
  return { cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8'), certFile, keyFile, dir };
}

/** A certificate authority that issues certificates for servers, which are good for loopback, and for clients. */
export function createAuthority(name = 'test-ca', issuer = undefined) {
  const authority = certificate(name, AUTHORITY, issuer);
  return {
    ...authority,
    server: (subject = 'server', names = LOOPBACK) =>
      certificate(subject, [`subjectAltName=${names.join(',')}`, 'extendedKeyUsage=serverAuth'], authority),
    intermediate: (subject = 'intermediate') => createAuthority(subject, authority),
    client: (subject = 'client') => certificate(subject, ['extendedKeyUsage=clientAuth'], authority),
  };
}

/** A client certificate as Agones' Helm chart makes it: it vouches for itself, and its subject is empty. */
export function selfSignedClient(name = '') {
  return certificate(name, [...SELF_SIGNED, 'subjectKeyIdentifier=none', 'authorityKeyIdentifier=none']);
}
