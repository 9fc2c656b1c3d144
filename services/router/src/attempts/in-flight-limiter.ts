import { type Call, LARGE_REQUEST_BYTES } from '../call.ts';
import { FairQueue } from '../fair-queue.ts';

/** A request that is large, or one of many that wait, may keep a worker searching and so hold its slot for long. */
const mayBeCostly = ({ submission }: Call) =>
  Buffer.byteLength(submission.encoded, 'base64') > LARGE_REQUEST_BYTES || submission.placement.waitMs > 0;

class Lane {
  readonly waiting = new FairQueue<{ readonly call: Call; grant(): void }>(({ call }) => call.priority);
  inFlight = 0;
}

/**
 * Bounds the attempts in flight to one cluster, and with them the servers that one stall there can waste. Requests that
 * may be costly get at most half of the slots, so that plain ones never wait behind them.
 */
export class InFlightLimiter {
  readonly #limit: () => number;
  readonly #plain = new Lane();
  readonly #costly = new Lane();

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  /** Takes a slot if one is free now, or `regardless` of that. */
  tryAcquire(call: Call, { regardless = false } = {}): boolean {
    const lane = this.#laneOf(call);
    if (!regardless && (lane.waiting.size > 0 || !this.#hasRoom(lane))) return false;
    lane.inFlight++;
    return true;
  }

  /** Waits for a slot until the time is up or the call is over, and says whether it got one. */
  async acquire(call: Call, timeoutMs: number): Promise<boolean> {
    const { waiting } = this.#laneOf(call);
    let granted = false;
    const grant = () => {
      granted = true;
      call.changed.notifyAll();
    };
    const entry = { call, grant };
    waiting.add(call.namespace, entry);
    await call.changed.until(() => granted || call.ended !== undefined, timeoutMs);
    waiting.delete(call.namespace, entry);
    return granted;
  }

  release(call: Call): void {
    this.#laneOf(call).inFlight--;
    // The lane that holds fewer slots goes first, so that under a flood of either kind each has about half.
    const [first, second] =
      this.#costly.inFlight < this.#plain.inFlight ? [this.#costly, this.#plain] : [this.#plain, this.#costly];
    this.#fill(first);
    this.#fill(second);
  }

  #laneOf(call: Call): Lane {
    return mayBeCostly(call) ? this.#costly : this.#plain;
  }

  #hasRoom(lane: Lane): boolean {
    const limit = this.#limit();
    return this.#plain.inFlight + this.#costly.inFlight < limit && (lane === this.#plain || lane.inFlight < limit / 2);
  }

  #fill(lane: Lane): void {
    while (lane.waiting.size > 0 && this.#hasRoom(lane)) {
      lane.inFlight++;
      lane.waiting.shift()?.grant();
    }
  }
}

export const NO_SLOT = { outcome: 'busy', detail: 'too many attempts are in flight there' } as const;
