import { fromJson, toJson } from '@bufbuild/protobuf';
import { ANYONE } from '@usher/api';
import { Bus } from '@usher/bus';
import { Code } from '@usher/model';
import { placement, SUBJECTS } from '@usher/protocol';
import { Router } from '@usher/router';
import { sleep } from '@usher/runtime';
import { Store } from '@usher/store';
import { Worker } from '@usher/worker';
import { log } from '../parts.ts';
import { backendOver, Line, transportOver } from './line.ts';

/** What a process is in a simulation. A frozen or killed one runs on, but nothing reaches it or leaves it. */
class Node {
  #hub;
  /** Its `backend` is the one that the node reaches. */
  storage;
  #transport;

  constructor(hub, storage) {
    this.#hub = hub;
    this.storage = storage;
  }

  connect(inbox) {
    Object.assign(this, { nats: new Line(), redis: new Line(), front: new Line() });
    this.#transport = this.#hub.connect();
    return {
      bus: new Bus(transportOver(this.nats, this.#transport), inbox),
      store: new Store(
        backendOver(this.redis, () => this.storage.backend),
        log,
      ),
    };
  }

  freeze() {
    for (const line of [this.nats, this.redis, this.front]) line.pause();
  }

  thaw() {
    for (const line of [this.nats, this.redis, this.front]) line.resume();
  }

  async stop() {
    await this.service.close();
    await sleep(10);
    this.kill();
  }

  kill() {
    for (const line of [this.nats, this.redis, this.front]) {
      line.lose('up', 'down');
      line.refuse();
    }
    void this.#transport.close();
    void this.service.close();
  }
}

export class WorkerNode extends Node {
  constructor(hub, storage, options) {
    super(hub, storage);
    this.options = options;
  }

  start() {
    this.service = new Worker({ ...this.options, ...this.connect(SUBJECTS.clusterInbox(this.options.cluster)), log });
    return this;
  }

  /** How many attempts it has answered, whatever the outcome. */
  get answers() {
    return this.nats.sent.filter((text) => text.includes('"outcome"')).length;
  }
}

const HUNG_UP = { code: Code.Cancelled, headers: {}, message: 'the caller hung up' };
const NO_CONNECTION = { code: Code.Unavailable, headers: {}, message: 'the connection failed' };

/** `place` and `release` are those of the callers of a real router. */
export class RouterNode extends Node {
  #operations;
  #waiting = new Set();

  constructor(hub, storage, options) {
    super(hub, storage);
    this.options = options;
  }

  start() {
    const { bus, store } = this.connect(SUBJECTS.routerInbox);
    this.service = new Router({ ...this.options, bus, control: store, log });
    this.#operations = this.service.handlers;
    return this;
  }

  kill() {
    super.kill();
    for (const answer of this.#waiting) answer(NO_CONNECTION);
  }

  status(cluster) {
    return this.service.clusters.describe().find(({ metadata }) => metadata.name === cluster)?.status;
  }

  place(message, { key = undefined, timeoutMs = undefined, signal = undefined } = {}) {
    const { front } = this;
    let [gone, hangUp] = [false, () => {}];
    const onHangUp = (listener) => {
      hangUp = listener;
      if (gone) listener();
    };
    signal?.addEventListener('abort', () =>
      front.carry('down', 'hang up', () => {
        gone = true;
        hangUp();
      }),
    );
    return this.#call(signal, async (operations) => {
      const request = fromJson(placement.PlaceRequestSchema, message);
      const { response, headers } = await operations.admit(
        { namespace: request.allocation?.namespace || 'default', priority: request.priority, bytes: 0, timeoutMs },
        (leftMs) => operations.place(request, { caller: ANYONE, key, timeoutMs: leftMs, warnings: [], onHangUp }),
      );
      return { headers, reply: toJson(placement.PlaceResponseSchema, response) };
    });
  }

  release(message) {
    return this.#call(undefined, async (operations) => {
      const response = await operations.release(fromJson(placement.ReleaseRequestSchema, message), ANYONE);
      return { headers: {}, reply: toJson(placement.ReleaseResponseSchema, response) };
    });
  }

  #call(signal, operate) {
    const [front, operations] = [this.front, this.#operations];
    return new Promise((resolve) => {
      const answer = (ending) => {
        this.#waiting.delete(answer);
        resolve(ending);
      };
      if (front.refused) return answer(NO_CONNECTION);
      this.#waiting.add(answer);
      signal?.addEventListener('abort', () => answer(HUNG_UP));
      front.carry('down', 'request', async () => {
        const ending = await operate(operations).then(
          (result) => ({ code: 0, ...result }),
          ({ code, message, details, retryAfterMs }) => ({ code, headers: {}, message, details, retryAfterMs }),
        );
        front.carry('up', 'reply', () => answer(ending));
      });
    });
  }
}
