import { expect, test } from 'vitest';
import { withoutAddresses } from './addresses.ts';

test.each([
  ['connect ECONNREFUSED 10.0.0.5:6379', 'connect ECONNREFUSED [address]'],
  ['connect ECONNREFUSED ::1:6379', 'connect ECONNREFUSED [address]'],
  ['connect EHOSTUNREACH fd00:1::a5:6379 - Local (:::0)', 'connect EHOSTUNREACH [address] - Local (:::0)'],
  ['MOVED 42 2001:db8:1:2:3:4:5:6:6379', 'MOVED 42 [address]'],
  ['getaddrinfo ENOTFOUND redis.internal', 'getaddrinfo ENOTFOUND [address]'],
  ['(sentinel-0:26379: timeout; [fd00::1]:26379: timeout)', '([address]: timeout; [address]: timeout)'],
  ['cannot reach Kubernetes at https://api.internal: no answer', 'cannot reach Kubernetes at [address]: no answer'],
  ['Post "https://agones.svc:443/mutate": dial tcp 10.96.0.1:443: EOF', 'Post "[address]": dial tcp [address]: EOF'],
  ["match certificate's altnames: Host: a. is not in DNS:b", "match certificate's altnames: [address]"],
])('the address is taken out of "%s"', (text, told) => {
  expect(withoutAddresses(text)).toBe(told);
});

test.each([
  'User "system:serviceaccount:games:usher" cannot patch resource "gameservers" in API group "agones.dev"',
  'Redis 6.0.20 is too old',
  'its URL must begin with redis+cluster:// or rediss+cluster://)',
  'the token expired at 2026-01-02T12:30:45Z',
  'error:0A00010B:SSL routines::wrong version number',
])('"%s" has no address, and stays whole', (text) => {
  expect(withoutAddresses(text)).toBe(text);
});
