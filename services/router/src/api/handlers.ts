import { create, toBinary } from '@bufbuild/protobuf';
import type { Caller } from '@usher/api';
import {
  BY_POLICY,
  checkPriority,
  checkSyntax,
  DEFAULT_NAMESPACE,
  FieldError,
  LIMITS,
  PRIORITY_HEADER,
  parsePriority,
  SYNTAX,
  within,
} from '@usher/model';
import {
  allocation,
  decodeReply,
  decodeRequest,
  placement,
  RecentRequests,
  readAllocationRequest,
  readPlacement,
} from '@usher/protocol';
import type { AllocationService } from '../allocation-service.ts';
import { Call, type Submission } from '../call.ts';
import type { Released, ReleaseTarget } from '../ledger/release.ts';
import type { AllocationResult, ServedAllocation } from '../routing/route.ts';
import type { RouterTelemetry } from '../telemetry/telemetry.ts';
import type { Admission, Glance } from './admission.ts';

const MAX_WARNINGS = 10;
const RETRY_WITHOUT_KEY = 'this is a retry without a key, so an earlier try may have taken another server';

/** What gRPC and REST both know of a request besides its message. */
export interface RequestMetadata {
  readonly caller: Caller;
  /** The `idempotency-key` header. */
  readonly key?: string;
  /** The `usher-priority` header. */
  readonly priority?: string;
  readonly timeoutMs?: number;
  readonly traceparent?: string;
  /** The caller's gRPC library says that it has sent this request before. */
  readonly isRetry?: boolean;
  readonly warnings: readonly string[];
  /** Registers what to do should the caller hang up. */
  readonly onHangUp: (listener: () => void) => void;
}

export type Headers = Readonly<Record<string, string | readonly string[] | undefined>>;

function checkKey(key: string | undefined, field: string): string | undefined {
  if (key && key.length > LIMITS.keyLength && [...key].length > LIMITS.keyLength) {
    throw new FieldError([field], `longer than the limit of ${LIMITS.keyLength} characters`);
  }
  return key || undefined;
}

function readPriority({ priority: header }: RequestMetadata, field = 0): number {
  checkPriority(field, 'priority');
  if (header === undefined) return field;
  const priority = checkPriority(parsePriority(header), PRIORITY_HEADER);
  if (field !== 0 && field !== priority)
    throw new FieldError(['priority'], `differs from the ${PRIORITY_HEADER} header`);
  return priority;
}

function warningsOf({ warnings, isRetry }: RequestMetadata, key: string | undefined): readonly string[] {
  return isRetry && !key ? [...warnings, RETRY_WITHOUT_KEY] : warnings;
}

/** A header holds only printable ASCII, and a warning can quote a user's text. */
function headerText(text: string): string {
  return text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).slice(0, 300);
}

function headersOf({ warnings }: Submission, answer?: AllocationResult, requestId?: string): Headers {
  const all = [...(answer?.warning ? [answer.warning] : []), ...warnings, ...(answer?.served.warnings ?? [])];
  const more = all.length > MAX_WARNINGS ? [`and ${all.length - MAX_WARNINGS} more`] : [];
  return {
    'usher-request-id': requestId,
    'usher-cluster': answer?.served.cluster,
    'usher-allocation-id': answer?.served.id,
    'usher-replayed': answer?.replayed ? 'true' : undefined,
    'usher-warning': all.length > 0 ? [...all.slice(0, MAX_WARNINGS).map(headerText), ...more] : undefined,
  };
}

export function encodeRequest(request: allocation.AllocationRequest): string {
  return Buffer.from(toBinary(allocation.AllocationRequestSchema, request)).toString('base64');
}

type ReleaseListener = (release: Released & { readonly namespace: string; readonly id: string }) => void;

interface HandlerOptions {
  readonly allocations: Pick<AllocationService, 'serve' | 'dryRun' | 'regions'>;
  readonly admission: Pick<Admission, 'admit' | 'isBehind' | 'refusalOf'>;
  readonly release: (target: ReleaseTarget) => Promise<Released>;
  readonly telemetry: Pick<RouterTelemetry, 'follow'>;
}

/** Allocate, Place, Release and ListRegions, apart from how they arrive. */
export class AllocationHandlers {
  readonly #options: HandlerOptions;
  readonly #releaseListeners: ReleaseListener[] = [];
  readonly #requests = new RecentRequests((encoded) =>
    readAllocationRequest(decodeRequest(allocation.AllocationRequestSchema, Buffer.from(encoded, 'base64'))),
  );

  constructor(options: HandlerOptions) {
    this.#options = options;
  }

  get admission(): HandlerOptions['admission'] {
    return this.#options.admission;
  }

  /**
   * Runs `work` unless the router is too far behind, and tells it how much of the caller's time is left. Decoding the
   * request is part of the work. A release does not come through here, so it never waits behind new requests.
   */
  admit<T>(
    { namespace, priority, bytes, timeoutMs, isHttp1 }: Glance,
    work: (timeoutMs: number | undefined) => Promise<T>,
  ): Promise<T> {
    return new Promise((resolve, refuse) => {
      this.#options.admission.admit({
        namespace,
        priority,
        bytes,
        timeoutMs,
        isHttp1,
        refuse,
        start: (leftMs) => work(leftMs).then(resolve, refuse),
      });
    });
  }

  /** Takes an AllocationRequest as base64 protobuf. */
  async allocate(
    encoded: string,
    requestMetadata: RequestMetadata,
  ): Promise<{ served: ServedAllocation; headers: Headers }> {
    const request = this.#requests.read(encoded);
    requestMetadata.caller.check('allocate', request.namespace);
    const key = checkKey(requestMetadata.key, 'idempotency-key');
    const [priority, warnings] = [readPriority(requestMetadata), warningsOf(requestMetadata, key)];
    const submission = { request, encoded, placement: BY_POLICY, key, priority, warnings };
    const call = this.#call(submission, requestMetadata);
    const answer = await this.#options.allocations.serve(call);
    return { served: answer.served, headers: headersOf(submission, answer, call.id) };
  }

  async place(
    message: placement.PlaceRequest,
    requestMetadata: RequestMetadata,
  ): Promise<{ response: placement.PlaceResponse; headers: Headers }> {
    if (!message.allocation) throw new FieldError(['allocation'], 'is required');
    if (message.key && requestMetadata.key && message.key !== requestMetadata.key) {
      throw new FieldError(['key'], 'differs from the idempotency-key header');
    }
    const encoded = encodeRequest(message.allocation);
    const request = within(['allocation'], () => this.#requests.read(encoded));
    requestMetadata.caller.check('allocate', request.namespace);
    const read = readPlacement(message);
    const key = checkKey(message.key || requestMetadata.key, 'key');
    const submission = {
      request,
      encoded,
      placement: read.placement,
      explained: true,
      key,
      priority: readPriority(requestMetadata, message.priority),
      warnings: [...warningsOf(requestMetadata, key), ...read.warnings],
    };

    if (message.dryRun) {
      const order = await this.#options.allocations.dryRun(submission);
      const { cluster, region, worstLatencyMs } = order.find(({ leftOut }) => !leftOut) ?? {};
      const response = create(placement.PlaceResponseSchema, { cluster, region, worstLatencyMs, order });
      return { response, headers: headersOf(submission) };
    }
    const call = this.#call(submission, requestMetadata);
    const answer = await this.#options.allocations.serve(call);
    const { id, cluster, region, worstLatencyMs, reply, source } = answer.served;
    const response = create(placement.PlaceResponseSchema, {
      id,
      cluster,
      region,
      worstLatencyMs,
      allocation: decodeReply(reply, source),
      attempts: call.attempts,
      order: answer.order,
    });
    return { response, headers: headersOf(submission, answer, call.id) };
  }

  async release(
    { namespace: given, key, id }: placement.ReleaseRequest,
    caller: Caller,
  ): Promise<placement.ReleaseResponse> {
    const namespace = checkSyntax(SYNTAX.namespace, given || DEFAULT_NAMESPACE, ['namespace']);
    caller.check('allocate', namespace);
    if (!checkKey(key, 'key') === !id) throw new FieldError([], 'give one of key and id');
    const released = await this.#options.release(key ? { namespace, key } : { namespace, id });
    for (const listener of this.#releaseListeners)
      if (released.id) listener({ ...released, namespace, id: released.id });
    return create(placement.ReleaseResponseSchema, released);
  }

  async listRegions(
    { namespace: given }: { namespace?: string },
    caller: Caller,
  ): Promise<placement.ListRegionsResponse> {
    const namespace = checkSyntax(SYNTAX.namespace, given || DEFAULT_NAMESPACE, ['namespace']);
    caller.check('allocate', namespace);
    return create(placement.ListRegionsResponseSchema, { regions: await this.#options.allocations.regions(namespace) });
  }

  /** Tells the listener of every release that found an allocation. */
  onRelease(listener: ReleaseListener): void {
    this.#releaseListeners.push(listener);
  }

  #call(submission: Submission, { caller, timeoutMs, traceparent, onHangUp }: RequestMetadata): Call {
    const call = new Call(submission, timeoutMs);
    call.caller = caller.name;
    this.#options.telemetry.follow(call, traceparent);
    // gRPC tells of a deadline as it does of a hang-up, and a little early.
    onHangUp(() => call.end(call.remainingMs < 50 ? 'deadline' : 'cancelled'));
    return call;
  }
}
