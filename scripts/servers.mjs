// Makes sure that the tests can run nats-server, redis-server and openssl. The package manager gives what PATH lacks.
// Debian's packages are unpacked into .cache rather than installed: that needs no root and starts no service.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, findProgram } from './programs.mjs';

const SERVERS = {
  'nats-server': { apt: ['nats-server'], path: 'usr/sbin/nats-server', brew: 'nats-server' },
  'redis-server': { apt: ['redis-server', 'redis-tools'], path: 'usr/bin/redis-server', brew: 'redis' },
  openssl: { apt: ['openssl'], path: 'usr/bin/openssl', brew: 'openssl' },
};

function unpackWithApt(names) {
  const [work, tree, bin] = ['apt', 'servers', 'bin'].map((name) => join(CACHE, name));
  for (const folder of [join(work, 'lists/partial'), tree, bin]) mkdirSync(folder, { recursive: true });
  const settings = [
    `Dir::State::Lists=${work}/lists`,
    `Dir::Cache=${work}`,
    'Debug::NoLocking=1',
    'Acquire::Retries=3',
  ];
  const options = [...settings, 'APT::Sandbox::User=root'].flatMap((setting) => ['-o', setting]);
  const apt = (...args) => execFileSync('apt-get', ['-qq', ...options, ...args], { cwd: work, encoding: 'utf8' });

  apt('update');
  const wanted = names.flatMap((name) => SERVERS[name].apt);
  const libraries = apt('--simulate', '--no-install-recommends', 'install', ...wanted).match(/(?<=^Inst )lib\S+/gm);
  apt('download', ...wanted, ...(libraries ?? []));
  for (const file of readdirSync(work).filter((name) => name.endsWith('.deb'))) {
    execFileSync('dpkg-deb', ['--extract', join(work, file), tree]);
  }
  rmSync(work, { recursive: true });

  for (const name of names) {
    const launcher = `#!/bin/sh
tree="$(dirname "$0")/../servers"
for libraries in "$tree"/usr/lib/*-linux-*; do export LD_LIBRARY_PATH="$libraries"; done
exec "$tree/${SERVERS[name].path}" "$@"
`;
    writeFileSync(join(bin, name), launcher, { mode: 0o755 });
  }
}

const missing = Object.keys(SERVERS).filter((name) => !findProgram(name));
if (missing.length > 0) {
  console.log(`Fetching ${missing.join(' and ')}`);
  if (findProgram('apt-get')) {
    unpackWithApt(missing);
  } else if (findProgram('brew')) {
    execFileSync('brew', ['install', ...missing.map((name) => SERVERS[name].brew)], { stdio: 'inherit' });
  } else {
    console.error(`The tests need ${missing.join(' and ')} on PATH, and neither apt-get nor brew is here to get them.`);
    process.exit(1);
  }
}
