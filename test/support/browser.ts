import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'chrome.exe'];

/** The CHROMIUM variable names a browser that is not on the PATH. */
const executablePath =
  process.env.CHROMIUM ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((directory) => NAMES.map((name) => join(directory, name)))
    .find((path) => existsSync(path));

/** For `test.skipIf` and `describe.skipIf`. In CI nothing is skipped, so a missing browser fails there. */
export const skipBrowserTests = executablePath === undefined && process.env.CI !== 'true';

/** Headless Chromium, which the caller closes. */
export function launchBrowser(): Promise<Browser> {
  if (executablePath === undefined) throw new Error('Chromium is not on the PATH: install it, or set CHROMIUM to it.');
  const quiet = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--no-first-run'];
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', ...quiet] });
}

/** Serves a site on loopback until the test ends, and opens its root. A script that throws while it loads fails the test. */
export async function openSite(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`, { timeout: 0 });
  const [error] = await page.pageErrors();
  if (error !== undefined) throw error;
  return page;
}
