import type { World } from 'hinterland';
import { serveViewer, type ViewerOptions } from 'hinterland/viewer';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../support/browser.js';

/** The middle of the map on the screen. */
export const MIDDLE = { x: 680, y: 300 };
export const BACKGROUND = '13,17,23,255';

const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 20_000 });
export const textOf = (page: Page, selector: string) => eventually(() => page.textContent(selector));
export const inputOf = (page: Page, selector: string) => eventually(() => page.inputValue(selector));
export const urlOf = (page: Page) => eventually(() => new URL(page.url()).hash);
export const colourAt = (page: Page, x: number, y: number) =>
  eventually(() => page.evaluate(`[...map.getContext('2d').getImageData(${x - 280}, ${y}, 1, 1).data].join()`));

/** One browser for a suite. Each page is closed with its test, which fails if the page threw. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  }, 60_000);
  afterAll(() => browser.close());

  async function visit(url: string) {
    const page = await browser.newPage({ viewport: { width: 1080, height: 600 } });
    const errors: Error[] = [];
    page.on('pageerror', (error) => errors.push(error));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  async function open(world: World, fragment = '', options: ViewerOptions = {}) {
    const viewer = await serveViewer(world, options);
    onTestFinished(viewer.close);
    return visit(viewer.url + fragment);
  }

  return { visit, open };
}
