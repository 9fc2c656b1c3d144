import { expect, test } from 'vitest';
import { FleetTracker } from './fleet-tracker.ts';

test("the matches on a silent host do not use up the other hosts' slots", () => {
  const tracker = new FleetTracker();
  tracker.observe({ inUse: 170, outOfService: 80, ready: 25, size: 225, slots: 200 }, 'worker', 300, 0);
  expect(tracker.state(4, 0)).toMatchObject({ starting: 30, slotsForNew: 110 });
});
