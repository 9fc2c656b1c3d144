import { type Forwarding, messageOf } from '@usher/model';
import { newAllocationId } from '@usher/protocol';
import { type Log, throttledWarn, type Warn } from '@usher/runtime';
import type { Call } from '../call.ts';
import { FORWARDED } from '../ledger/debts.ts';
import { verdictOn } from '../routing/breaker.ts';
import {
  type Destination,
  type Errand,
  type ErrandResult,
  giveUpTime,
  type Standing,
  type Terms,
} from '../routing/destination.ts';
import { channelCredentials, readSecret } from './credentials.ts';
import { Endpoint, type Reply } from './endpoint.ts';
import { forwardedRequest, readReply, requestBytes } from './translation.ts';

export interface ForwarderOptions {
  readonly log: Log;
  readonly attemptTimeoutMs: number;
  readonly secretsDir?: string;
}

/** Waits for something, but not past a time or the end of the call. */
function within(call: Call, until: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(done, until - performance.now());
    call.wake = done;
    void work.then(done);
  });
}

/** A cluster that is served by unmodified Agones allocators. */
export class Forwarder implements Destination {
  /** They send no heartbeats, so waiting requests have to ask. */
  readonly probeGapMs = 1000;
  readonly cluster: string;
  readonly endpoints: readonly Endpoint[];
  /** Why there are no credentials to connect with. */
  secretProblem: string | undefined;
  readonly #forwarding: Forwarding;
  readonly #options: ForwarderOptions;
  readonly #warn: Warn;
  readonly #started: Promise<void>;
  #secret: string | undefined;

  constructor(cluster: string, forwarding: Forwarding, options: ForwarderOptions) {
    this.cluster = cluster;
    this.#forwarding = forwarding;
    this.#options = options;
    this.#warn = throttledWarn(options.log);
    this.endpoints = forwarding.endpoints.map((address) => new Endpoint(address, options.log));
    this.#started = this.refresh();
  }

  /** Takes up a changed secret, and connects in the background, so that no request pays for finding an endpoint down. */
  async refresh(): Promise<void> {
    try {
      const secret = await readSecret(this.#forwarding, this.#options.secretsDir);
      if (JSON.stringify(secret) !== this.#secret) {
        for (const endpoint of this.endpoints) endpoint.useCredentials(channelCredentials(endpoint.address, secret));
      }
      this.#secret = JSON.stringify(secret);
      this.secretProblem = undefined;
    } catch (caught) {
      this.secretProblem = messageOf(caught);
      this.#warn(
        'secret',
        { cluster: this.cluster, error: this.secretProblem },
        'keeping the last good secret, if any',
      );
    }
    for (const endpoint of this.endpoints) void endpoint.connect();
  }

  standing(): Standing {
    const admitting = this.endpoints.filter(({ breaker }) => breaker.admits);
    if (admitting.length === 0) return 'open';
    return admitting.every(({ down }) => down) ? 'silent' : 'good';
  }

  rise(): number {
    return Number.NaN;
  }

  newId(digest: string | undefined): string {
    return newAllocationId(FORWARDED + this.cluster, digest);
  }

  /** Goes on to the next endpoint only when the one before has certainly allocated nothing. */
  async attempt(errand: Errand, terms: Terms): Promise<ErrandResult> {
    const until = giveUpTime(terms, this.#options.attemptTimeoutMs);
    await this.#started;
    if (this.#secret === undefined) return { outcome: 'unreachable', detail: this.secretProblem };
    let result: ErrandResult = { outcome: 'unreachable', detail: 'its breaker is open' };
    const order = this.endpoints.toSorted((a, b) => Number(Boolean(a.down)) - Number(Boolean(b.down)));
    for (const endpoint of order) {
      if (result.outcome !== 'unreachable' || terms.call.ended || performance.now() >= until) break;
      const report = endpoint.breaker.admit();
      if (!report) continue;
      const started = performance.now();
      // One that never finishes connecting must leave time for the next.
      const connectBy = endpoint === order.at(-1) ? until : (started + until) / 2;
      if (!endpoint.connected) await within(terms.call, connectBy, endpoint.connect());
      const cutShort = !endpoint.connected && !endpoint.down;
      result =
        endpoint.connected && !terms.call.ended
          ? await this.#forward(endpoint, errand, terms.call, until)
          : { outcome: 'unreachable', detail: `${endpoint.address}: ${endpoint.down ?? 'not connected in time'}` };
      const outOfTime = cutShort || terms.call.ended !== undefined || performance.now() >= until - 1;
      const verdict = verdictOn(result.outcome, terms.call, performance.now() - started, outOfTime);
      if (verdict !== 'neither')
        endpoint.fault = verdict === 'failure' && 'detail' in result ? result.detail : undefined;
      report(verdict);
    }
    return result;
  }

  async #forward(endpoint: Endpoint, errand: Errand, call: Call, until: number): Promise<ErrandResult> {
    const { request, encoded } = call.submission;
    const sent = forwardedRequest(encoded, errand);
    const reply = await new Promise<Reply>((resolve) => {
      const rpc = endpoint.allocate(requestBytes(sent), until - performance.now(), resolve);
      call.wake = () => call.ended && rpc.cancel();
    });
    return readReply(reply, { address: endpoint.address, errand, request, sent });
  }
}
