import { readFileSync } from 'node:fs';
import { Code, UsherError } from '@usher/model';
import { type RedisOptions as ClientOptions, Redis } from 'ioredis';

export interface RedisAddress {
  /** `redis://[user:password@]host:port[/db]` or `redis+sentinel://[user:password@]host:port,host:port/NAME[/db]`. */
  readonly url: string;
  readonly sentinelPassword?: string;
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
}

const SILENCE_MS = 2000;
const RETRY_MS = 200;
const URL_FORM = /^redis(s?)(\+sentinel)?:\/\/(?:([^:]*)(?::(.*))?@)?([^/@?]+)((?:\/[^/@?]*)*)$/;

function addressOptions({ url, sentinelPassword, caFile, certFile, keyFile }: RedisAddress): ClientOptions {
  const [, secure, sentinel, user, password, hosts = '', path = ''] = URL_FORM.exec(url.trim()) ?? [];
  const steps = path.split('/').filter(Boolean);
  const name = sentinel && steps.shift();
  const servers = hosts.split(',').map((host) => URL.parse(`redis://${host}`));
  if (
    !servers.every((server) => server?.hostname) ||
    (sentinel ? !name : servers.length > 1) ||
    !/^\d*$/.test(steps.join('/'))
  ) {
    // The text may hold a password, so it is not repeated.
    const forms =
      'redis://host:6379, rediss://user:password@host:6379/0 or redis+sentinel://host:26379,host:26379/NAME';
    throw new UsherError(Code.InvalidArgument, `a Redis URL looks like ${forms}`);
  }
  const addresses = servers.map((server) => ({
    host: server?.hostname.replace(/^\[|\]$/g, ''),
    port: Number(server?.port || (sentinel ? 26379 : 6379)),
  }));
  const [ca, cert, key] = [caFile, certFile, keyFile].map((file) => (file ? readFileSync(file) : undefined));
  const tls = secure || ca || cert ? { ca, cert, key } : undefined;
  return {
    ...(sentinel
      ? { sentinels: addresses, name, sentinelPassword, sentinelTLS: tls, enableTLSForSentinelMode: Boolean(tls) }
      : addresses[0]),
    username: user && decodeURIComponent(user),
    password: password && decodeURIComponent(password),
    db: Number(steps[0] ?? 0),
    tls,
  };
}

/** A connection that never stops reconnecting, and never queues or resends a command: its caller decides that. */
export function connectRedis(address: RedisAddress): Redis {
  const redis = new Redis({
    ...addressOptions(address),
    protocol: 2,
    connectionName: 'usher',
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    connectTimeout: SILENCE_MS,
    socketTimeout: SILENCE_MS,
    disconnectTimeout: RETRY_MS,
    maxLoadingRetryTime: RETRY_MS,
    retryStrategy: () => RETRY_MS,
    reconnectOnError: ({ message }) => message.includes('READONLY'),
    failoverDetector: true,
    sentinelCommandTimeout: SILENCE_MS / 2,
    sentinelRetryStrategy: () => RETRY_MS,
    sentinelReconnectStrategy: () => SILENCE_MS,
  });
  // Refused its database, the client would go on in database 0.
  return redis.on('error', ({ command }: Error & { command?: { name: string } }) => {
    if (command?.name === 'select') redis.disconnect(true);
  });
}
