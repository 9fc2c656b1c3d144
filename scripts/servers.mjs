// Makes sure that the tests can run nats-server, redis-server and openssl.
import { provide } from './system-packages.mjs';

provide('servers', [
  { name: 'nats-server', apt: ['nats-server'], path: 'usr/sbin/nats-server', brew: 'nats-server' },
  { name: 'redis-server', apt: ['redis-server', 'redis-tools'], path: 'usr/bin/redis-server', brew: 'redis' },
  { name: 'openssl', apt: ['openssl'], path: 'usr/bin/openssl', brew: 'openssl' },
]);
