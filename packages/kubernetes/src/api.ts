import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { type Log, sleep, throttledWarn, VERSION, type Warn } from '@usher/runtime';
import { BackendError } from '@usher/store';
import { messageOf } from '@usher/util';
import type { Credentials } from './credentials.ts';
import { parseExactly } from './exact-json.ts';
import { Liveness } from './liveness.ts';
import { ApiRefusal, isMissing, refusalIn, refusedWith } from './refusal.ts';

const TIMEOUT_MS = 5000;
const PROBE_TIMEOUT_MS = 3000;
/** A request is not sent again later than this after its first try. */
const PATIENCE_MS = 2500;
const MIN_PAUSE_MS = 100;
/** A request is sent this many times at most, unless the server says 429. */
const MAX_TRIES = 3;
const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];
const CONTENT_TYPES = { PATCH: 'application/merge-patch+json', POST: 'application/json' };

export interface ApiCallOptions {
  /** Without it, the request is a GET. A PATCH is a JSON merge patch. */
  readonly write?: { readonly method: keyof typeof CONTENT_TYPES; readonly body: string };
  /** The request is not sent again after this time. */
  readonly deadline?: number;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

export interface StreamReader<T> {
  opened(): void;
  take(item: T): void;
}

const neverConnected = (caught: unknown) => NEVER_CONNECTED.includes((caught as NodeJS.ErrnoException).code ?? '');

/** These refusals come from an API server that works and accepts our credentials. */
const showsLife = (caught: unknown) => isMissing(caught) || refusedWith(caught, 409, 422, 429);

/** A write is repeated only if it certainly did nothing. A read is also repeated after a 5xx or a lost connection. */
function mayRepeat(caught: unknown, { write }: ApiCallOptions, tries: number): boolean {
  if (refusedWith(caught, 429)) return true;
  if (tries >= MAX_TRIES) return false;
  if (caught instanceof ApiRefusal) return !write && caught.status >= 500;
  return !(caught instanceof BackendError) && (!write || neverConnected(caught));
}

/** Requests to the API server. Each ends within a bound, and fails with a BackendError. */
export class KubernetesApi {
  /** Every answer and every watch event counts as a sign of life. */
  readonly liveness: Liveness;
  readonly #credentials: Credentials;
  readonly #warn: Warn;
  readonly #running = new Set<AbortController>();
  #closed = false;

  /** `probePath` names an object to ask for when nothing else has been heard. It need not exist. */
  constructor(credentials: Credentials, probePath: string, log: Log) {
    this.#warn = throttledWarn(log);
    this.#credentials = credentials;
    this.liveness = new Liveness(() => this.call(probePath, { timeoutMs: PROBE_TIMEOUT_MS, deadline: 0 }));
  }

  call<T>(path: string, options: ApiCallOptions = {}): Promise<T> {
    return this.#exchange(path, options, async (response) => parseExactly<T>(await text(response)));
  }

  /** Hands over a stream of JSON lines as it comes, and ends with it. */
  stream<T>(path: string, options: ApiCallOptions, reader: StreamReader<T>): Promise<void> {
    return this.#exchange(path, options, async (response) => {
      reader.opened();
      let rest = '';
      for await (const chunk of response.setEncoding('utf8')) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop() ?? '';
        for (const line of lines) reader.take(parseExactly<T>(line));
        this.liveness.heard();
      }
    });
  }

  close(): void {
    this.#closed = true;
    for (const request of this.#running) request.abort();
    this.#credentials.close();
  }

  async #exchange<T>(
    path: string,
    options: ApiCallOptions,
    read: (response: IncomingMessage) => Promise<T>,
  ): Promise<T> {
    if (this.#closed) throw new BackendError('unreachable', 'the worker is stopping');
    const { timeoutMs = TIMEOUT_MS } = options;
    const request = new AbortController();
    const abort = (reason: string) => request.abort(reason);
    const timer = setTimeout(abort, timeoutMs, `no answer in ${timeoutMs / 1000} s`);
    options.signal?.addEventListener('abort', () => abort(options.signal?.reason));
    this.#running.add(request);
    try {
      return await read(await this.#sendWithRetries(path, options, request.signal));
    } catch (caught) {
      if (caught instanceof BackendError) throw caught.logAddresses(this.#warn);
      this.#credentials.dropIdleConnections();
      const { code = '', message } = caught as NodeJS.ErrnoException;
      const cause = request.signal.aborted ? messageOf(request.signal.reason) : message || code;
      const outcome = neverConnected(caught) ? 'unreachable' : 'unknown';
      const error = new BackendError(outcome, `cannot reach Kubernetes at ${this.#credentials.server}: ${cause}`);
      throw error.logAddresses(this.#warn);
    } finally {
      clearTimeout(timer);
      this.#running.delete(request);
    }
  }

  /** After a 401 the request is sent once more, with credentials that have been loaded anew. */
  async #sendWithRetries(path: string, options: ApiCallOptions, signal: AbortSignal): Promise<IncomingMessage> {
    const end = Math.min(Date.now() + PATIENCE_MS, options.deadline ?? Number.POSITIVE_INFINITY);
    let renewed = false;
    for (let tries = 1; ; tries++) {
      try {
        const response = await this.#send(path, options, signal);
        this.liveness.heard();
        return response;
      } catch (caught) {
        if (showsLife(caught)) this.liveness.heard();
        if (refusedWith(caught, 401) && !renewed) {
          renewed = true;
          continue;
        }
        const pauseMs = Math.max(MIN_PAUSE_MS, caught instanceof ApiRefusal ? caught.pauseMs : 0);
        if (signal.aborted || !mayRepeat(caught, options, tries) || Date.now() + pauseMs >= end) throw caught;
        await sleep(pauseMs);
        if (signal.aborted) throw caught;
      }
    }
  }

  /** Gives a successful response, or throws. */
  async #send(path: string, { write }: ApiCallOptions, signal: AbortSignal): Promise<IncomingMessage> {
    // A credential plugin is another program, which may hang.
    const tooSlow = once(signal, 'abort').then(() => Promise.reject(new Error(this.#credentials.delay)));
    const access = await Promise.race([this.#credentials.access(), tooSlow]).catch((caught) => {
      throw new BackendError('unreachable', `cannot get credentials for Kubernetes: ${messageOf(caught)}`);
    });
    const headers = {
      ...access.headers,
      accept: 'application/json',
      'user-agent': `usher/${VERSION}`,
      ...(write && { 'content-type': CONTENT_TYPES[write.method] }),
    };
    const url = this.#credentials.server + path;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      (url.startsWith('https:') ? https : http)
        .request(url, { ...access, method: write?.method ?? 'GET', headers, signal }, resolve)
        .on('error', reject)
        .end(write?.body);
    });
    if (Number(response.statusCode) < 300) return response;
    if (response.statusCode === 401) this.#credentials.refuse(access);
    throw await refusalIn(response);
  }
}
