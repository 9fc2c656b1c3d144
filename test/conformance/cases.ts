import { readFileSync } from 'node:fs';
import { fromJson, toBinary } from '@bufbuild/protobuf';
import { Code, LAST_ALLOCATED } from '@usher/model';
import { allocation } from '@usher/protocol';
import { expect } from 'vitest';

/**
 * Our own requests, with the answers that the Agones v1.60.0 allocator gave to them. Each case has a namespace of its
 * own, its servers, and steps to send in order. The time of allocation is left out of the recorded replies.
 */
export const CASES = readFileSync(new URL('allocate.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

export const SERVERS = CASES.flatMap(({ gameServers }) => gameServers);

const CODES = { INVALID_ARGUMENT: Code.InvalidArgument, RESOURCE_EXHAUSTED: Code.ResourceExhausted };

async function check(answer, { response, error }) {
  const { code, reply, message } = await answer;
  expect(code, message).toBe(error ? CODES[error] : 0);
  if (error) return;
  const { [LAST_ALLOCATED]: time, ...annotations } = reply.metadata.annotations;
  expect(Date.parse(time)).not.toBeNaN();
  expect({ ...reply, metadata: { ...reply.metadata, annotations } }).toEqual(response);
}

/** Gives nothing for a request that is refused as JSON, which a gRPC client could not send. */
function toProtobuf({ request, error }) {
  const schema = allocation.AllocationRequestSchema;
  try {
    return toBinary(schema, fromJson(schema, request, { ignoreUnknownFields: !error }));
  } catch (caught) {
    if (!error) throw caught;
    return undefined;
  }
}

export const REPLAY = {
  async REST({ rest }, { steps }) {
    for (const step of steps) await check(rest.allocate(step.request), step);
  },
  async gRPC({ grpc }, { steps }) {
    for (const step of steps) {
      const bytes = toProtobuf(step);
      if (bytes) await check(grpc.allocate(bytes), step);
    }
  },
};
