import { beforeAll, expect, test } from 'vitest';
import { follow, openPage, press, rowsOf, startBrowser, textOf, textsOf } from '../support/browser.ts';
import { startDev } from '../support/stack.ts';
import { overflowWith } from './in-page.ts';
import { PHONE } from './support.ts';

let browser;
beforeAll(async () => {
  browser = await startBrowser();
});

const SLOW = { timeout: 60_000, interval: 200 };

test('in usher dev, the other regions hold the share of one that is taken down, and then grow', {
  timeout: 180_000,
}, async () => {
  const dev = await startDev();
  await expect.poll(() => dev.output).toContain(`Dashboard ${dev.url}/`);
  const { page, requested, faults } = await openPage(browser, dev.url);
  await textOf(page, '#verdict').toMatch(/All 3 clusters are healthy\s+No requests at the moment/);
  await textsOf(page, '.tier h4').toEqual(['eu', 'us', 'ap']);
  await press(page, 'Send traffic');
  await textOf(page, '#verdict').toMatch(/Matches are going to .*eu/);

  // The plan may be ready before any match has ended, and a match that still runs when eu goes down is Lost.
  const firstMatch = async () => (await dev.rest.send('GET', '/v1/allocations?key=match-1')).reply;
  await expect.poll(firstMatch, SLOW).toMatchObject({ items: [{ status: { state: 'Ended' } }] });

  await follow(page, 'Capacity');
  const answer = () => page.getByLabel('Can we lose eu?').innerText();
  await expect.poll(answer, SLOW).toMatch(/Yes\s+Its new matches would go to ap \(.*\) and us/);
  const sizeInUs = async () => (await dev.rest.send('GET', '/v1/fleets/arena-v1?cluster=us')).reply.status.replicas;
  const held = await sizeInUs();
  await press(page, 'Take eu down');
  await expect.poll(answer).toContain('Lost already');
  await rowsOf(page, 'Plan of arena').toContainEqual(expect.stringMatching(/^arena-v1 in us \| [1-9]/));
  await expect.poll(sizeInUs, SLOW).toBeGreaterThan(held + 20);

  await follow(page, 'Overview');
  await textOf(page, '#verdict').toMatch(/^eu is silent\s+Matches are going to .*us/);
  await textOf(page, '[aria-label=eu]').toMatch(/Silent for \d+ s.*Pending undos\s+[1-9]/s);
  await textOf(page, '#requests').toMatch(/eu skipped\s+us served\s+arena-/);
  await page.getByText('Failovers').click();
  await textOf(page, '#requests').toMatch(/Failover\s+eu unknown\s+(us|ap) served/);

  await page.goto(`${dev.url}/#/allocations?state=Lost`);
  const searchAgain = async () => {
    await page.getByLabel('Search allocations').press('Enter');
    return page.locator('#allocations').innerText();
  };
  await expect.poll(searchAgain, SLOW).toMatch(/Lost\s+match-\d+\s+\S+ in eu\s+It was marked as lost/);
  await page.goto(`${dev.url}/#/allocations?text=player-1`);
  await textOf(page, '.allocation:last-of-type').toMatch(/Ended\s+match-1\s+arena-eu-001 in eu\s+It ended after/);

  await follow(page, 'Overview');
  await press(page, 'Bring eu back');
  await textOf(page, '[aria-label=eu]').toMatch(/Healthy.*Pending undos\s+0/s);
  await textOf(page, '#changes').toMatch(/eu is healthy again.*eu went silent/s);
  expect(requested.filter((url) => !url.startsWith(`${dev.url}/`))).toEqual([]);
  expect(faults).toEqual([]);
});

test('in usher dev on a phone, a host dies and recovers, and a build is rolled out and back', {
  timeout: 180_000,
}, async () => {
  const dev = await startDev();
  const { page, faults } = await openPage(browser, `${dev.url}/#/fleets`, PHONE);
  await page.getByRole('button', { name: 'Kill eu-node-1' }).click();
  await rowsOf(page, 'Hosts of eu').toContainEqual(expect.stringMatching(/^eu-node-1 \| silent for/));
  await expect.poll(() => page.title()).toContain('Host eu-node-1 in eu is silent');
  expect(await page.evaluate(overflowWith, '0.4em')).toEqual({ width: 320, outside: [] });
  await press(page, 'Bring eu-node-1 back');
  await follow(page, 'Overview');
  await textOf(page, '#changes').toMatch(/Host eu-node-1 of arena-v1 in eu recovered.*went silent/s);

  await follow(page, 'Builds');
  await press(page, 'Send traffic');
  const builds = () => rowsOf(page, 'Builds of arena');
  await builds().toContainEqual(expect.stringMatching(/^arena-v1 \| 100% \| 100% \| [1-9]/));
  await press(page, 'Roll out arena-v2');
  await builds().toContainEqual(expect.stringMatching(/^arena-v2 \| [1-9]\d+% \| [1-9]\d*% \| [1-9]/));
  await press(page, 'Roll back to arena-v1');
  await builds().toContainEqual(expect.stringMatching(/^arena-v2 \| 0% \| 0% /));
  expect(faults).toEqual([]);
});

test('a demo button acts once on a double click, and its failure while offline goes when the router is back', async () => {
  const dev = await startDev();
  const { page } = await openPage(browser, dev.url);
  const { x, y } = await page.getByRole('button', { name: 'Take ap down' }).boundingBox();
  await page.mouse.move(x + 30, y + 10);
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await textOf(page, '#demo').toContain('Bring ap back');
  }
  await textOf(page, '#verdict').toContain('ap is silent');

  await dev.kill();
  await textOf(page, '#trouble').toMatch(/^The router does not answer. What you see is from \d\d:/);
  await press(page, 'Send traffic');
  await textOf(page, '#demo').toContain('The router did not answer.');
  await dev.start();
  await textOf(page, '#connection').toBe('Live');
  await textsOf(page, '#trouble p, #demo .bad-text').toEqual([]);
  await textOf(page, '#changes').toContain('ap went silent');
});
