import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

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
