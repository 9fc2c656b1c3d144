import { create, fromBinary, toBinary } from '@bufbuild/protobuf';
import { anyPack, FileDescriptorProtoSchema, FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import { type handleUnaryCall, Metadata, Server, type ServerUnaryCall, type ServiceDefinition } from '@grpc/grpc-js';
import { ReflectionService } from '@grpc/reflection';
import { Code, LIMITS, UsherError } from '@usher/model';
import {
  allocation,
  checkRequestSize,
  decodeRequest,
  placement,
  ROUTER_DESCRIPTORS,
  replyBytes,
  StatusSchema,
} from '@usher/protocol';
import { type Log, throttledWarn, type Warn } from '@usher/runtime';
import { HealthImplementation } from 'grpc-health-check';
import type { AttemptNote } from '../call.ts';
import { ANYONE } from './caller.ts';
import type { Envelope, Headers, Operations } from './operations.ts';

/** Clients commonly refuse more than 8 KiB of trailers, which hold both the message and the details. */
const MAX_MESSAGE_LENGTH = 1000;
const MAX_DETAILS_BYTES = 3600;

const SERVICES = [allocation.AllocationService.typeName, placement.PlacementService.typeName];

/** Handlers get and give bytes, so that a request is decoded at most once and a reply not at all. */
type Method = (bytes: Buffer, envelope: Envelope) => Promise<{ bytes: Uint8Array; headers?: Headers }>;

function envelopeOf(call: ServerUnaryCall<Buffer, Buffer>): Envelope {
  const deadline = Number(call.getDeadline());
  return {
    caller: ANYONE,
    key: call.metadata.get('idempotency-key')[0]?.toString(),
    timeoutMs: Number.isFinite(deadline) ? deadline - Date.now() : undefined,
    warnings: [],
    onHangUp: (listener) => (call.cancelled ? listener() : call.once('cancelled', listener)),
  };
}

function metadataOf(headers: Headers): Metadata {
  const metadata = new Metadata();
  for (const [name, values = []] of Object.entries(headers)) {
    for (const value of typeof values === 'string' ? [values] : values) metadata.add(name, value);
  }
  return metadata;
}

function statusOf({ code, message: whole, details, retryAfterMs }: UsherError) {
  const message = whole.length > MAX_MESSAGE_LENGTH ? `${whole.slice(0, MAX_MESSAGE_LENGTH)}...` : whole;
  const metadata = metadataOf({
    'retry-after': retryAfterMs === undefined ? undefined : `${Math.ceil(retryAfterMs / 1000)}`,
  });
  if (details.length > 0) {
    let room = MAX_DETAILS_BYTES - Buffer.byteLength(message);
    const packed = (details as AttemptNote[])
      .map((note) => anyPack(placement.AttemptSchema, create(placement.AttemptSchema, note)))
      .filter(({ typeUrl, value }) => {
        room -= typeUrl.length + value.length;
        return room >= 0;
      });
    metadata.set(
      'grpc-status-details-bin',
      Buffer.from(toBinary(StatusSchema, create(StatusSchema, { code, message, details: packed }))),
    );
  }
  return { code, details: message, metadata };
}

function addService(server: Server, name: string, methods: Record<string, Method>, warn: Warn): void {
  const same = (bytes: Buffer) => bytes;
  const codecs = {
    requestSerialize: same,
    requestDeserialize: same,
    responseSerialize: same,
    responseDeserialize: same,
  };
  for (const [method, handle] of Object.entries(methods)) {
    const path = `/${name}/${method}`;
    const definition: ServiceDefinition = {
      [method]: { path, requestStream: false, responseStream: false, ...codecs },
    };
    const handler: handleUnaryCall<Buffer, Uint8Array> = async (call, respond) => {
      try {
        checkRequestSize(call.request.length);
        const { bytes, headers } = await handle(call.request, envelopeOf(call));
        if (headers) call.sendMetadata(metadataOf(headers));
        respond(null, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
      } catch (caught) {
        const error = UsherError.from(caught);
        if (error.code === Code.Internal) warn('internal', { path, error: (caught as Error).stack }, 'a call failed');
        respond(statusOf(error));
      }
    };
    server.addService(definition, { [method]: handler });
  }
}

function addReflection(server: Server): void {
  const { file } = fromBinary(FileDescriptorSetSchema, Buffer.from(ROUTER_DESCRIPTORS, 'base64'));
  const fileDescriptorProtos = file.map((each) => Buffer.from(toBinary(FileDescriptorProtoSchema, each)));
  const definitions = {
    usher: { format: 'Protocol Buffer 3 DescriptorProto', type: {}, fileDescriptorProtos },
  } as const;
  new ReflectionService(definitions).addToServer(server);
}

export function createGrpcServer(
  operations: Operations,
  log: Log,
): { server: Server; setServing(serving: boolean): void } {
  // Up to this size we give our own refusal. grpc-js's has the code that means "full".
  const server = new Server({ 'grpc.max_receive_message_length': 32 * LIMITS.requestBytes, 'grpc.enable_channelz': 0 });
  const warn = throttledWarn(log);
  const Allocate: Method = async (bytes, envelope) => {
    const { served, headers } = await operations.allocate(bytes.toString('base64'), envelope);
    return { bytes: replyBytes(served.reply, served.source), headers };
  };
  const Place: Method = async (bytes, envelope) => {
    const { response, headers } = await operations.place(decodeRequest(placement.PlaceRequestSchema, bytes), envelope);
    return { bytes: toBinary(placement.PlaceResponseSchema, response), headers };
  };
  const Release: Method = async (bytes, { caller }) => {
    const response = await operations.release(decodeRequest(placement.ReleaseRequestSchema, bytes), caller);
    return { bytes: toBinary(placement.ReleaseResponseSchema, response) };
  };
  addService(server, allocation.AllocationService.typeName, { Allocate }, warn);
  addService(server, placement.PlacementService.typeName, { Place, Release }, warn);
  addReflection(server);

  const health = new HealthImplementation();
  health.addToServer(server);
  let reported: boolean | undefined;
  const setServing = (serving: boolean) => {
    if (serving !== reported)
      for (const name of ['', ...SERVICES]) health.setStatus(name, serving ? 'SERVING' : 'NOT_SERVING');
    reported = serving;
  };
  return { server, setServing };
}
