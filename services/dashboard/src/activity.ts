import { KEPT_SECONDS, Rates, type Spans, spansOf, type Tally, type TallyCounts } from './rates.ts';
import { RequestEntry } from './request-entry.ts';
import { RingBuffer } from './ring-buffer.ts';
import type { Scope } from './scope.ts';
import { REQUEST_RESULTS, type RequestResult, type RequestView } from './views.ts';

const KEPT_REQUESTS = 25;
/** Callers choose namespaces, so any beyond this many share one entry, which shows only under all namespaces. */
const MAX_NAMESPACES = 32;
const OTHERS = '';
/** Stands for the namespace of a request that was refused unread. It shows under any, but only to unconfined callers. */
export const UNREAD = '?';

/** What one router answered in one namespace during a few whole seconds. */
export interface TrafficReport {
  readonly namespace: string;
  readonly seconds: readonly (readonly [second: number, counts: TallyCounts])[];
  readonly requests: readonly RequestView[];
}

/** One namespace's traffic. Each result has its own buffer, so that a flood of one cannot push out the others. */
class NamespaceActivity {
  readonly own = new Rates();
  readonly heard = new Rates();
  readonly recent: Record<RequestResult, RingBuffer<RequestEntry>> = {
    served: new RingBuffer(KEPT_REQUESTS),
    failover: new RingBuffer(KEPT_REQUESTS),
    failed: new RingBuffer(KEPT_REQUESTS),
    refused: new RingBuffer(KEPT_REQUESTS),
  };
  /** The newest of this router's own requests, which other routers' requests do not push out before they are reported. */
  readonly unreported = new Map(REQUEST_RESULTS.map((result) => [result, new RingBuffer<RequestEntry>(KEPT_REQUESTS)]));
  usedAt = 0;
}

/** Holds the traffic of this router, and that which the other routers report. */
export class Activity {
  readonly #startedAt = Date.now();
  readonly #byNamespace = new Map<string, NamespaceActivity>();

  /** Returns the tally in which this router counts an answer. */
  tally(namespace: string, time: number): Tally {
    return this.#use(namespace, time).own.at(Math.floor(time / 1000));
  }

  keep(namespace: string, entry: RequestEntry): void {
    const { recent, unreported } = this.#use(namespace, entry.time);
    recent[entry.result].push(entry);
    unreported.get(entry.result)?.push(entry);
  }

  /** Returns a namespace's latest requests that were served. */
  served(namespace: string): RequestEntry[] {
    const { served, failover } = this.#byNamespace.get(namespace)?.recent ?? {};
    return [served, failover].flatMap((buffer) => buffer?.newestFirst() ?? []);
  }

  /** Reports this router's own counts from the second `from` until before `to`, and its requests since the last call. */
  report(from: number, to: number): TrafficReport[] {
    return [...this.#byNamespace].flatMap(([namespace, { own, unreported }]) => {
      const seconds = Array.from({ length: to - from }, (_, index) => from + index).flatMap((second) => {
        const tally = own.find(second);
        return tally ? [[second, tally] as const] : [];
      });
      const requests = [...unreported.values()].flatMap((buffer) => buffer.takeAll().map(({ view }) => view));
      return seconds.length > 0 || requests.length > 0 ? { namespace, seconds, requests } : [];
    });
  }

  /** Takes in another router's report. That router's clock is `behind` seconds behind this one's. */
  hear({ namespace, seconds, requests }: TrafficReport, behind: number, now: number): void {
    const { heard, recent } = this.#use(namespace, now);
    for (const [second, counts] of seconds) heard.at(second + behind).add(counts);
    for (const view of requests) {
      const time = view.time + behind * 1000;
      recent[view.result].push(new RequestEntry(time, view.result, { ...view, time }));
    }
  }

  namespaces(): string[] {
    return [...this.#byNamespace.keys()].filter((namespace) => namespace !== OTHERS && namespace !== UNREAD);
  }

  /** Sums the minutes before the second `end`. */
  spans(scope: Scope, minutes: number, end: number): Spans {
    const rates = this.#visible(scope).flatMap(({ own, heard }) => [own, heard]);
    return { ...spansOf(rates, minutes, end), countedSince: this.#startedAt };
  }

  /** Returns the latest requests with each result, newest first. */
  requests(scope: Scope): RequestView[] {
    const byNamespace = this.#visible(scope);
    const newest = (a: RequestEntry, b: RequestEntry) => b.time - a.time;
    const latest = (result: RequestResult) =>
      byNamespace
        .flatMap((activity) => activity.recent[result].newestFirst())
        .sort(newest)
        .slice(0, KEPT_REQUESTS);
    return REQUEST_RESULTS.flatMap(latest)
      .sort(newest)
      .map(({ view }) => view);
  }

  /** Once MAX_NAMESPACES is reached, forgets the namespaces without recent traffic, to make room for others. */
  forgetIdle(now: number): void {
    if (this.#byNamespace.size < MAX_NAMESPACES) return;
    for (const [namespace, { usedAt }] of this.#byNamespace) {
      if (now - usedAt > KEPT_SECONDS * 1000) this.#byNamespace.delete(namespace);
    }
  }

  #visible(scope: Scope): NamespaceActivity[] {
    const belongs = (namespace: string) => (namespace === UNREAD ? scope.unconfined : scope.has(namespace));
    return [...this.#byNamespace].flatMap(([namespace, activity]) => (belongs(namespace) ? activity : []));
  }

  #use(namespace: string, time: number): NamespaceActivity {
    const hasRoom = this.#byNamespace.size < MAX_NAMESPACES || namespace === UNREAD || this.#byNamespace.has(namespace);
    const name = hasRoom ? namespace : OTHERS;
    let activity = this.#byNamespace.get(name);
    if (!activity) {
      activity = new NamespaceActivity();
      this.#byNamespace.set(name, activity);
    }
    activity.usedAt = time;
    return activity;
  }
}
