import { describe, test } from 'vitest';
import { TestRealm } from '../shards/support.js';
import { skipBrowserTests } from '../support/browser.js';
import { BACKGROUND, colourAt, MIDDLE, textOf, useBrowser } from './support.js';

describe.skipIf(skipBrowserTests)('the map of a shard', () => {
  const browser = useBrowser();

  test('it shows the border, the strip beyond it and the ghosts there', async () => {
    const realm = new TestRealm();
    const { west, east } = await realm.pair({ border: 100 });
    west.units.spawn({ x: -50, y: 0, radius: 3 });
    const [ghost] = east.units.spawnMany({ x: [50, 180], y: 0, radius: 3 });
    await realm.until(() => west.world.has(ghost));

    const fragment = '#0,0,2&cells=off&clusters=off';
    const page = await browser.open(west.world, fragment, { shard: west.shard });
    const strip = /^3\d,4\d,5\d,/;
    await textOf(page, '#status').toBe('2 in view');
    await colourAt(page, MIDDLE.x, 500).toBe('255,255,255,255');
    await colourAt(page, MIDDLE.x + 190, 500).toMatch(strip);
    for (const offset of [-10, 210]) await colourAt(page, MIDDLE.x + offset, 500).toBe(BACKGROUND);
    await colourAt(page, MIDDLE.x + 100, MIDDLE.y).toMatch(strip);
    await colourAt(page, MIDDLE.x - 100, MIDDLE.y).not.toBe(BACKGROUND);
    await page.mouse.click(MIDDLE.x + 100, MIDDLE.y);
    await textOf(page, '#entity-note').toContain('It is a ghost');
    await page.fill('#corners', '-60, -9, 60, 9');
    await page.keyboard.press('Enter');
    await textOf(page, '#probe').toMatch(/^Hits2Candidates2C/);
  });
});
