import type { OutgoingHttpHeaders } from 'node:http2';
import { PRIORITY_HEADER, type UsherError } from '@usher/model';
import type { Admission } from './admission.ts';
import { GLANCE_AT, GLANCERS } from './glance.ts';
import { ignore, type StreamHandler } from './http2.ts';

/** A gRPC message follows a flag for compression and its length. */
const MESSAGE_OFFSET = 5;
const TIMEOUT = /^(\d{1,8})([HMSmun])$/;
const MS_PER_UNIT: Record<string, number> = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };

function timeoutMsOf(header: unknown): number | undefined {
  const [, count, unit] = TIMEOUT.exec(String(header)) ?? [];
  return unit ? Number(count) * (MS_PER_UNIT[unit] as number) : undefined;
}

/** Tells people, and gRPC's own retries, when to come back. */
export function pushbackHeadersOf(retryAfterMs: number | undefined): Record<string, string> {
  if (retryAfterMs === undefined) return {};
  return { 'retry-after': `${Math.ceil(retryAfterMs / 1000)}`, 'grpc-retry-pushback-ms': `${retryAfterMs}` };
}

/** A whole gRPC answer in one frame, which the protocol calls "Trailers-Only". */
const trailersOnly = ({ code, message, retryAfterMs }: UsherError): OutgoingHttpHeaders => ({
  ':status': 200,
  'content-type': 'application/grpc+proto',
  'grpc-status': code,
  'grpc-message': message,
  ...pushbackHeadersOf(retryAfterMs),
});

const WHOLE_ANSWER = { endStream: true, sendDate: false };

const isWhole = (frame: Buffer) =>
  frame.length >= MESSAGE_OFFSET && frame.length - MESSAGE_OFFSET >= frame.readUInt32BE(1);

/**
 * While the router is behind, this refuses calls before grpc-js sets them up, which is a large part of what a
 * refusal would cost. Every call that it does not refuse goes to `serve` with its bytes unread.
 */
export function shedEarly(admission: Pick<Admission, 'isBehind' | 'refusalOf'>, serve: StreamHandler): StreamHandler {
  return (stream, headers) => {
    const glanceAt = admission.isBehind && GLANCERS.get(headers[':path'] as string);
    if (!glanceAt) return serve(stream, headers);
    stream.on('error', ignore).once('readable', () => {
      if (stream.closed || stream.destroyed) return void stream.destroy();
      const bytes: Buffer = stream.read() ?? Buffer.alloc(0);
      const message = bytes.subarray(MESSAGE_OFFSET);
      // A Place has its priority at its end, so one that has arrived only in part is judged later.
      const isJudged = glanceAt === GLANCE_AT.grpc.allocate || isWhole(bytes);
      const refusal =
        isJudged &&
        admission.refusalOf(glanceAt(message, headers[PRIORITY_HEADER], timeoutMsOf(headers['grpc-timeout'])));
      if (refusal) return void stream.resume().respond(trailersOnly(refusal), WHOLE_ANSWER);
      stream.unshift(bytes);
      serve(stream, headers);
    });
  };
}
