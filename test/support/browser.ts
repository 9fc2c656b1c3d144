import { chromium } from 'playwright-core';
import { findProgram } from '../../scripts/programs.mjs';
import { closing } from './parts.ts';

export async function startBrowser() {
  const executablePath = findProgram('chromium');
  if (!executablePath) throw new Error('chromium is missing: run node scripts/browser.mjs');
  return closing(await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] }));
}

/** `requested` has every URL that the page asks for; `faults` its exceptions, dialogs and breaches of its policy. */
export async function openPage(browser, url, options = {}) {
  const page = await closing(await browser.newContext(options)).newPage();
  const [requested, faults] = [[], []];
  page.on('request', (request) => requested.push(request.url()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(dialog.message()));
  page.on(
    'console',
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
  );
  const response = await page.goto(url);
  return { page, response, requested, faults };
}
