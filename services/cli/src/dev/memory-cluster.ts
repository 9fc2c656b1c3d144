import { Bus, type MemoryHub } from '@usher/bus';
import { SUBJECTS } from '@usher/protocol';
import type { Log } from '@usher/runtime';
import { MemoryBackend, Store } from '@usher/store';
import { Worker } from '@usher/worker';

/** A cluster within this process. Its objects outlast its worker, as they would in Redis. */
export class MemoryCluster {
  readonly name: string;
  readonly backend = new MemoryBackend();
  readonly #hub: MemoryHub;
  readonly #log: Log;
  #worker: Worker | undefined;

  constructor(name: string, hub: MemoryHub, log: Log) {
    this.name = name;
    this.#hub = hub;
    this.#log = log;
  }

  connect(): Bus {
    return new Bus(this.#hub.connect(), SUBJECTS.clusterInbox(this.name));
  }

  start(): void {
    const log = this.#log;
    this.#worker ??= new Worker({ cluster: this.name, bus: this.connect(), store: new Store(this.backend, log), log });
  }

  async stop(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.close();
  }
}
