import { GlobalFleetPlanner, orderOf, SpareKeeper } from '@usher/capacity';
import { checkObject } from '@usher/manifest';
import { seeded } from '../chaos/random.ts';
import { globalFleet } from '../support/objects.ts';

// A federation in steps of one second, around the same planner and keeper that routers and workers use.

const MATCH_SECONDS = 300;
const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);

/** One fleet in one cluster. `quota` limits it without saying so, and the servers of a `broken` one never start. */
class SimulatedFleet {
  ready = 0;
  size = 0;
  allocations = 0;
  /** The servers that were stopped without having had a match. */
  cancelled = 0;
  quota = Number.POSITIVE_INFINITY;
  slots = undefined;
  broken = false;
  /** When each starting server will be Ready, and when each match will end. */
  starting = [];
  matches = [];

  get counts() {
    const { ready, size, allocations, slots } = this;
    return { inUse: this.matches.length, ready, size, allocations, slots };
  }

  resize(size, readyAt) {
    this.size = size;
    const idle = Math.max(0, Math.min(size, this.quota, this.slots ?? size) - this.matches.length);
    this.cancelled += Math.max(0, this.ready + this.starting.length - idle);
    this.ready = Math.min(this.ready, idle);
    this.starting.splice(idle - this.ready);
    while (this.ready + this.starting.length < idle) this.starting.push(readyAt);
  }

  step(second) {
    this.matches = this.matches.filter((end) => end > second);
    for (; !this.broken && this.starting[0] <= second; this.ready++) this.starting.shift();
  }
}

export class World {
  second = 0;
  /** Each is `{ order, perSecond }`, and optionally `waits`, `unseen`, `pinned` and the `router` that gets its requests. */
  traffic = [];
  refused = 0;
  slowestWait = 0;
  /** Whether routers hear each other. */
  gossip = true;
  routers = [];
  #waiting = [];
  #bursts = [];
  readonly #random;
  readonly #epoch;

  constructor(seed, spec, { regions = {}, routers = 1, start = '2026-01-01T00:00:00Z' } = {}) {
    this.#random = seeded(seed);
    this.#epoch = Date.parse(start);
    this.apply(spec);
    this.clusters = Object.fromEntries(
      this.globalFleet.spec.clusters.map((bounds) => {
        const fleets = Object.fromEntries(this.globalFleet.spec.fleets.map(({ name }) => [name, new SimulatedFleet()]));
        const { name } = bounds;
        return [
          name,
          { name, bounds, fleets, region: regions[name] ?? name, namespace: 'default', live: true, drained: false },
        ];
      }),
    );
    this.startRouters(routers);
  }

  apply(spec) {
    this.globalFleet = checkObject(globalFleet(spec));
  }

  startRouters(count) {
    this.routers = Array.from({ length: count }, () => new GlobalFleetPlanner(this.globalFleet, 1000 * this.second));
  }

  fleet(cluster, name = 'arena') {
    return this.clusters[cluster].fleets[name];
  }

  report(without = undefined) {
    return this.routers[0].report(without, 1000 * this.second);
  }

  spare(cluster, name = 'arena') {
    const { size, matches } = this.fleet(cluster, name);
    return size - matches.length;
  }

  /** Ends a cluster's matches, and returns how many there were. */
  kill(name) {
    this.clusters[name].live = false;
    return sum(Object.values(this.clusters[name].fleets), (fleet) => fleet.matches.splice(0).length);
  }

  burst(count, stream) {
    this.#bursts.push(...Array(count).fill(stream));
  }

  /** Runs until the fleets have settled, and forgets what happened on the way. */
  settle() {
    this.run(2 * MATCH_SECONDS);
    this.refused = this.slowestWait = 0;
  }

  /** Returns the highest value that `watch` gave. */
  run(seconds, watch = () => 0) {
    let highest = Number.NEGATIVE_INFINITY;
    for (let left = seconds; left > 0; left--) {
      this.second++;
      for (const { fleets } of Object.values(this.clusters))
        for (const it of Object.values(fleets)) it.step(this.second);
      this.#plan(this.#route());
      highest = Math.max(highest, watch());
    }
    return highest;
  }

  #arrivals(stream) {
    const streams = [];
    const gap = () => -Math.log(1 - this.#random.fraction()) / stream.perSecond;
    for (let at = gap(); at < 1; at += gap()) streams.push(stream);
    return streams;
  }

  #request(stream) {
    const { fleets } = this.globalFleet.spec;
    let point = this.#random.fraction() * sum(fleets, ({ weight }) => weight);
    const drawn = fleets.find(({ weight }) => {
      point -= weight;
      return point < 0;
    });
    const builds = [drawn, ...fleets.filter((each) => each !== drawn)].map(({ name }) => name);
    const router = stream.router ?? this.#random.between(0, Math.max(0, this.routers.length - 1));
    return { ...stream, builds, router, since: this.second };
  }

  #serve({ order, builds }) {
    for (const { name, live, drained, fleets } of order.map((each) => this.clusters[each])) {
      const build = live && !drained && builds.find((each) => fleets[each].ready > 0);
      if (!build) continue;
      fleets[build].ready--;
      fleets[build].allocations++;
      fleets[build].matches.push(this.second + MATCH_SECONDS * (0.8 + 0.4 * this.#random.fraction()));
      return { cluster: name, fleet: build, count: 1 };
    }
  }

  /** Returns each router's report. */
  #route() {
    const reports = this.routers.map(() => ({ counts: [], served: [] }));
    const streams = [...this.#bursts.splice(0), ...this.traffic.flatMap((stream) => this.#arrivals(stream))];
    for (const request of [...this.#waiting.splice(0), ...streams.map((stream) => this.#request(stream))]) {
      const [served, isNew] = [this.#serve(request), request.since === this.second];
      if (served) this.slowestWait = Math.max(this.slowestWait, this.second - request.since);
      else if (request.waits) this.#waiting.push(request);
      else this.refused++;

      const report = request.unseen ? undefined : reports[request.router];
      const order = keyOf(request);
      const count = (fleet, field) => {
        const known = report?.counts.find((each) => each.fleet === fleet && each.order === order);
        if (known) known[field]++;
        else report?.counts.push({ fleet, order, served: 0, unserved: 0, servedLate: 0, waiting: 0, [field]: 1 });
      };
      const [drawn] = request.builds;
      if (served) {
        report?.served.push(served);
        count(drawn, isNew ? 'served' : 'servedLate');
        if (served.fleet !== drawn) count(served.fleet, isNew ? 'served' : 'unserved');
      } else {
        if (isNew) count(drawn, 'unserved');
        if (request.waits) count(drawn, 'waiting');
      }
    }
    return reports;
  }

  #plan(reports) {
    const now = 1000 * this.second;
    const clusters = Object.values(this.clusters);
    const live = clusters.filter((cluster) => cluster.live);
    const policyOrder = keyOf({ order: Object.keys(this.clusters) });
    for (const [index, planner] of this.routers.entries()) {
      for (const [from, report] of reports.entries())
        if (this.gossip || from === index) planner.hear(`${from}`, report, now);
      planner.advance({ globalFleet: this.globalFleet, clusters, policyOrder, time: this.#epoch + now }, now);
      for (const cluster of live) {
        cluster.keeper ??= new SpareKeeper(planner.targets.get(cluster.name), now);
        cluster.keeper.take(planner.targets.get(cluster.name), now);
        this.#resize(cluster);
        for (const [fleet, { counts }] of Object.entries(cluster.fleets)) {
          planner.observe({ cluster: cluster.name, worker: 'worker', fleet }, cluster.lie?.(counts) ?? counts, now);
        }
      }
    }
    for (const cluster of live) this.#resize(cluster);
  }

  #resize({ keeper, fleets, bounds, name }) {
    const sizes = keeper?.sizes((fleet) => fleets[fleet].counts, 1000 * this.second) ?? [];
    for (const [fleet, size] of sizes) fleets[fleet].resize(size, this.second + bounds.startupSeconds);
    const total = sum(Object.values(fleets), ({ size }) => size);
    if (total > bounds.maxReplicas) throw new Error(`${name} has the size ${total} at ${this.second} s`);
  }
}

const keyOf = ({ order, pinned }) =>
  orderOf(
    order.map((cluster, priority) => ({ cluster, priority, weight: 1 })),
    pinned && { cluster: order[0] },
  );
