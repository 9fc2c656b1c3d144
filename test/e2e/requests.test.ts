import { Code, LIMITS } from '@usher/model';
import { beforeAll, describe, expect, test } from 'vitest';
import { MULTI_CLUSTER } from '../support/callers.ts';
import { recordAttempts, startInProcess } from '../support/in-process.ts';
import { gameServers, policy } from '../support/objects.ts';

let stack;
let requests;
beforeAll(async () => {
  stack = await startInProcess([policy('a'), ...gameServers('a', 50, { cluster: 'a' }), ...gameServers('local', 50)]);
  requests = recordAttempts(stack.router);
});

const selector = (given) => ({ gameServerSelectors: [{}, given] });

describe.each(['rest', 'grpc'])('over %s', (api) => {
  test.for([
    [{ metadata: { labels: { 'my key': 'x' } } }, 'metadata.labels["my key"]'],
    [{ metaPatch: { labels: { key: 'a b' } } }, 'metaPatch.labels.key'],
    [{ namespace: 'Games' }, 'namespace'],
    [{ namespace: 'a.>' }, 'namespace'],
    [selector({ matchExpressions: [{ key: 'game', operator: 'In' }] }), 'gameServerSelectors[1].matchExpressions[0]'],
    [selector({ counters: { rooms: { minCount: 3, maxCount: 2 } } }), 'gameServerSelectors[1].counters.rooms'],
    [{ counters: { rooms: { action: 'Increment' } } }, 'counters.rooms'],
    [{ priorities: [{ type: 'Counter' }] }, 'priorities[0].key'],
    [{ gameServerSelectors: Array(LIMITS.selectors + 1).fill({}) }, 'limit of 100'],
    [{ metadata: { annotations: { big: 'x'.repeat(LIMITS.requestBytes) } } }, 'limit of 512 KiB'],
  ])('an invalid request is refused by field, and no cluster is asked: %#', async ([request, field]) => {
    const before = requests.length;
    const { code, message } = await stack[api].allocate({ ...MULTI_CLUSTER, ...request });
    expect([code, message]).toEqual([Code.InvalidArgument, expect.stringContaining(field)]);
    expect(requests).toHaveLength(before);
  });

  test('multi-cluster with no policy is a failed precondition', async () => {
    expect(await stack[api].allocate({ ...MULTI_CLUSTER, namespace: 'other' })).toMatchObject({
      code: Code.FailedPrecondition,
      message: expect.stringMatching(/^no multi-cluster allocation policy is specified/),
    });
  });

  test('the headers name the cluster and the allocation, and tell of a skipped action', async () => {
    const { headers } = await stack[api].allocate({ ...MULTI_CLUSTER, counters: { rooms: { capacity: 3 } } });
    expect(headers).toMatchObject({
      'usher-cluster': 'a',
      'usher-allocation-id': expect.stringMatching(/^\S+$/),
      'usher-warning': expect.stringContaining('rooms'),
    });
  });

  test("a warning holds a caller's text as printable text", async () => {
    const { code, headers } = await stack[api].allocate({
      counters: { 'a\r\nx-evil: \u001b[2J日本': { capacity: 3 } },
    });
    expect(code).toBe(0);
    expect(headers['usher-warning']).toMatch(/^[ -~]*x-evil[ -~]*$/);
    expect(headers['x-evil']).toBeUndefined();
  });

  test('a key of 256 characters is remembered, and a longer one is refused', async () => {
    const key = api.padEnd(LIMITS.keyLength, 'k');
    const [first, again] = [await stack[api].allocate({}, { key }), await stack[api].allocate({}, { key })];
    expect(again.reply).toEqual(first.reply);
    expect([first, again].map(({ headers }) => headers['usher-replayed'])).toEqual([undefined, 'true']);
    expect((await stack[api].allocate(MULTI_CLUSTER, { key })).code).toBe(Code.AlreadyExists);
    expect((await stack[api].allocate({}, { key: `${key}k` })).message).toContain('limit of 256');
  });
});

test('a key means the same over REST and gRPC, however the request is written', async () => {
  const first = await stack.rest.allocate({ metadata: { labels: { a: '1', b: '2' } } }, { key: 'both' });
  const again = await stack.grpc.allocate(
    { namespace: 'default', metadata: { labels: { b: '2', a: '1' } } },
    { key: 'both' },
  );
  expect(again.reply).toEqual(first.reply);
});

test('a key beyond ASCII is one key in a body and in a header of either encoding, and no other key', async () => {
  // Only with a body of bytes does Node write each character of a header as one byte.
  const inHeader = (key, encoding) =>
    stack.rest.send('POST', '/v1/place', Buffer.from('{"allocation":{}}'), {
      headers: { 'idempotency-key': Buffer.from(key, encoding).toString('latin1') },
    });
  const { id } = (await stack.rest.place({ allocation: {}, key: 'match-é' })).reply;
  expect((await inHeader('match-é', 'utf8')).reply.id).toBe(id);
  expect((await inHeader('match-é', 'latin1')).reply.id).toBe(id);
  expect((await inHeader('match-è', 'latin1')).reply.id).not.toBe(id);
});

test.for(['multiClusterSettings', 'game_server_selectors'])(
  'the reply warns of the ignored field %s',
  async (field) => {
    const { reply, headers } = await stack.rest.allocate({ [field]: {} });
    expect([reply.source, headers['usher-warning']]).toEqual(['local', `ignored unknown field ${field}`]);
  },
);

test('--strict-requests refuses an unknown field', async () => {
  const { rest } = await startInProcess(gameServers('local', 1), { strictRequests: true });
  expect(await rest.allocate({ gameServerSelectors: [{ matchLabel: {} }] })).toMatchObject({
    status: 400,
    message: expect.stringContaining('gameServerSelectors[0].matchLabel'),
  });
});

test('enum names match in any letter case, and an unknown one is refused', async () => {
  const { gameServerName } = (await stack.rest.allocate({ metadata: { labels: { match: 'm1' } } })).reply;
  const join = (gameServerState) =>
    stack.rest.allocate({ gameServerSelectors: [{ gameServerState, matchLabels: { match: 'm1' } }] });
  expect((await join('Allocated')).reply).toMatchObject({ gameServerName });
  expect(await join('Alocated')).toMatchObject({ status: 400, message: expect.stringContaining('gameServerState') });
});

test.for(['application/json', 'application/x-www-form-urlencoded', 'text/plain; charset', ''])(
  'JSON is read under the content type "%s"',
  async (type) => {
    const { reply } = await stack.rest.allocate(MULTI_CLUSTER, { headers: { 'content-type': type } });
    expect(reply.source).toBe('a');
  },
);

test.for(['{"namespace":', '[]', '"text"', Buffer.from([0xff, 0xfe])])(
  'a body that is no request is refused: %#',
  async (body) => {
    expect(await stack.rest.allocate(body)).toMatchObject({ status: 400, code: Code.InvalidArgument, details: [] });
  },
);

test('bytes that are no request are refused', async () => {
  expect((await stack.grpc.allocate(Buffer.from([0x0a, 0x7f, 0x61]))).code).toBe(Code.InvalidArgument);
});

function callRaw(path, bytes) {
  return new Promise((resolve, reject) => {
    const call = stack.grpc.client.makeBidiStreamRequest(path, Buffer.from, Buffer.from);
    call.once('data', resolve).on('error', reject).end(bytes);
  });
}

test('the standard health service says SERVING', async () => {
  expect(await callRaw('/grpc.health.v1.Health/Check', Buffer.alloc(0))).toEqual(Buffer.from([0x08, 1]));
});

test('reflection lists both services', async () => {
  const listServices = Buffer.from([(7 << 3) | 2, 1, '*'.charCodeAt(0)]);
  const listing = await callRaw('/grpc.reflection.v1.ServerReflection/ServerReflectionInfo', listServices);
  expect(listing.toString()).toMatch(/allocation\.AllocationService.*usher\.v1\.PlacementService/s);
});
