import { World } from 'hinterland';
import { serveViewer } from 'hinterland/viewer';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launchBrowser, skipBrowserTests } from '../support/browser.js';

const MARKUP = '<img src=x onerror="document.title=1"><b>Inn</b>';
/** The middle of the map on the screen, and a far place that the fragment below puts there at 10 pixels a unit. */
const MIDDLE = { x: 680, y: 300 };
const FAR = 1e9;
const CLOSE_UP = `#${FAR},0,10`;

/** A lattice of 200 by 200 trees, ten units apart, and a sign between four of them. */
function createWorld() {
  const world = new World();
  const rows = new Float64Array(40_000).map((_, row) => row);
  const columns = {
    x: rows.map((row) => FAR + (row % 200) * 10 - 995),
    y: rows.map((row) => Math.floor(row / 200) * 10 - 995),
  };
  world.table('tree', { shape: 'circle' }).spawnMany(columns);
  const sign = world
    .table('<i>sign</i>', { shape: 'circle', fields: { text: 'string' } })
    .spawn({ x: FAR, y: 0, radius: 1, text: MARKUP });
  return { world, sign };
}

describe.skipIf(skipBrowserTests)('the map in a browser', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  }, 60_000);
  afterAll(() => browser.close());

  async function open(world: World, fragment = '') {
    const viewer = await serveViewer(world, { title: MARKUP });
    const page = await browser.newPage({ viewport: { width: 1080, height: 600 } });
    const errors: Error[] = [];
    page.on('pageerror', (error) => errors.push(error));
    onTestFinished(async () => {
      await page.close();
      await viewer.close();
      expect(errors).toEqual([]);
    });
    await page.goto(viewer.url + fragment);
    return page;
  }

  const textOf = (page: Page, selector: string) => expect.poll(() => page.textContent(selector), { timeout: 30_000 });
  const colourAt = (page: Page, x: number, y: number) =>
    expect.poll(() => page.evaluate(`[...map.getContext('2d').getImageData(${x - 280}, ${y}, 1, 1).data].join()`), {
      timeout: 30_000,
    });

  test('it opens on a density picture of everything, and zooms down to single entities', async () => {
    const page = await open(createWorld().world);
    await textOf(page, '#status').toBe('40,001 in view, shown as density');
    await colourAt(page, MIDDLE.x + 1, MIDDLE.y + 1).not.toBe('13,17,23,255');
    await colourAt(page, 290, 100).toBe('13,17,23,255');
    await page.mouse.move(MIDDLE.x, MIDDLE.y);
    await page.mouse.wheel(0, -2000);
    await textOf(page, '#status').toBe('1 in view');
    await page.click('#fit');
    await textOf(page, '#status').toContain('40,001');
  });

  test('dragging pans, and a table can be switched off', async () => {
    const page = await open(createWorld().world, CLOSE_UP);
    await textOf(page, '#status').toBe('49 in view');
    await page.getByLabel('tree').uncheck();
    await textOf(page, '#status').toBe('1 in view');
    await page.mouse.move(1000, 300);
    await page.mouse.down();
    await page.mouse.move(400, 300, { steps: 3 });
    await page.mouse.up();
    await textOf(page, '#status').toBe('0 in view');
    await expect.poll(() => page.url(), { timeout: 30_000 }).toContain(`#${FAR + 60},0,10`);
  });

  test('a click shows the fields of an entity as text, and follows their changes', async () => {
    const { world, sign } = createWorld();
    const page = await open(world, CLOSE_UP);
    await textOf(page, '#status').toBe('49 in view');
    await page.mouse.click(MIDDLE.x, MIDDLE.y);
    await textOf(page, '#entity').toContain(MARKUP);
    expect(await page.textContent('h1')).toBe(MARKUP);
    expect(await page.locator('img, b, i').count()).toBe(0);
    world.tables[1].set(sign, 'text', 'Closed');
    await textOf(page, '#entity').toContain('Closed');
  });

  test('a dragged box shows its hits, and the candidates around them', async () => {
    const page = await open(createWorld().world, CLOSE_UP);
    await textOf(page, '#status').toBe('49 in view');
    await page.click('#draw-box');
    await page.mouse.move(MIDDLE.x - 70, MIDDLE.y - 70);
    await page.mouse.down();
    await page.mouse.move(MIDDLE.x + 70, MIDDLE.y + 70, { steps: 3 });
    await page.mouse.up();
    await textOf(page, '#probe').toMatch(/^Hits5Candidates\d+Clusters\d+/);
    await colourAt(page, MIDDLE.x + 50, MIDDLE.y + 50).toBe('255,225,77,255');
    await colourAt(page, MIDDLE.x + 150, MIDDLE.y + 150).toBe('255,107,107,255');
    await page.keyboard.press('Escape');
    await textOf(page, '#probe').toBe('');
  });

  test('an empty world is shown, and fitted once it has an entity', async () => {
    const world = new World();
    const page = await open(world);
    await textOf(page, '#status').toBe('0 in view');
    world.table('late', { shape: 'circle' }).spawn({ x: FAR, y: FAR });
    await textOf(page, '#status').toBe('1 in view');
  });
});
