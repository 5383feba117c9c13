import { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { skipBrowserTests } from '../support/browser.js';
import { BACKGROUND, colourAt, inputOf, MIDDLE, textOf, urlOf, useBrowser } from './support.js';

const MARKUP = '<img src=x onerror="document.title=1"><b>Inn</b>';
/** A far place, which the fragment below puts in the middle of the map at 10 pixels a unit. */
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
  const browser = useBrowser();
  const open = (world: World, fragment = '') => browser.open(world, fragment, { title: MARKUP });

  test('it opens on a density picture of everything, and zooms down to single entities', async () => {
    const page = await open(createWorld().world);
    await textOf(page, '#status').toBe('40,001 in view, shown as density');
    await colourAt(page, MIDDLE.x + 1, MIDDLE.y + 1).not.toBe(BACKGROUND);
    await colourAt(page, 290, 100).toBe(BACKGROUND);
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
    await urlOf(page).toContain(`#${FAR + 60},0,10`);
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
    await inputOf(page, '#corners').toBe(`${FAR - 7}, -7, ${FAR + 7}, 7`);
    await colourAt(page, MIDDLE.x + 50, MIDDLE.y + 50).toBe('255,225,77,255');
    await colourAt(page, MIDDLE.x + 150, MIDDLE.y + 150).toBe('255,107,107,255');
    await page.keyboard.press('Escape');
    await textOf(page, '#probe').toBe('');
  });

  test('typed corners make a query, and one with too many hits shows their density and says so', async () => {
    const page = await open(createWorld().world, `#${FAR},0,0.25`);
    await page.fill('#corners', `${FAR - 1000} -1000, ${FAR + 0.125}, 1000`);
    await page.keyboard.press('Enter');
    await textOf(page, '#probe').toMatch(/^Hits20,001C/);
    await textOf(page, '#probe-note').toContain('shown as density');
    const isYellow = (colour: string) => Number(colour.split(',')[0]) > Number(colour.split(',')[2]);
    await colourAt(page, MIDDLE.x - 101, MIDDLE.y + 1).toSatisfy(isYellow);
    await colourAt(page, MIDDLE.x + 101, MIDDLE.y + 1).not.toSatisfy(isYellow);
    await page.fill('#corners', '1, 2, three');
    await page.keyboard.press('Enter');
    expect(await page.evaluate('corners.validationMessage')).toContain('four numbers');
    await urlOf(page).toBe(`#${FAR},0,0.25&query=${FAR - 1000},-1000,${FAR + 0.125},1000`);
  });

  test('Escape cancels the box button and a drag, and keeps the query from before', async () => {
    const page = await open(createWorld().world, `${CLOSE_UP}&query=${FAR},0,${FAR + 5},5`);
    await textOf(page, '#probe').toMatch(/^Hits2C/);
    await page.click('#draw-box');
    await page.keyboard.press('Escape');
    expect(await page.getAttribute('#draw-box', 'aria-pressed')).toBe('false');
    await page.click('#draw-box');
    await page.mouse.move(MIDDLE.x - 70, MIDDLE.y - 70);
    await page.mouse.down();
    await page.mouse.move(MIDDLE.x + 70, MIDDLE.y + 70);
    await textOf(page, '#probe').toMatch(/^Hits5C/);
    await page.keyboard.press('Escape');
    await page.mouse.move(MIDDLE.x + 170, MIDDLE.y + 170);
    await page.mouse.up();
    await textOf(page, '#probe').toMatch(/^Hits2C/);
    await urlOf(page).toBe(`${CLOSE_UP}&query=${FAR},0,${FAR + 5},5`);
  });

  test('two fingers zoom about the point between them', async () => {
    const page = await open(createWorld().world, CLOSE_UP);
    await textOf(page, '#status').toBe('49 in view');
    const session = await page.context().newCDPSession(page);
    const fingers = (gap: number) => [-gap, gap].map((offset, id) => ({ id, x: MIDDLE.x + offset, y: MIDDLE.y }));
    await session.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: fingers(50) });
    await session.send('Input.dispatchTouchEvent', { type: 'touchMove', touchPoints: fingers(200) });
    await session.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
    await textOf(page, '#status').toBe('5 in view');
    await urlOf(page).not.toBe(CLOSE_UP);
    const place = new URL(page.url()).hash.slice(1).split(',').map(Number);
    expect(place).toEqual([FAR, 0, 40].map((value) => expect.closeTo(value, 3)));
  });

  test('a reload, and going back, keep every choice', async () => {
    const { world, sign } = createWorld();
    world.tables[1].spawn({ x: FAR + 10, y: 20, radius: 1 });
    const page = await open(world, CLOSE_UP);
    for (const label of ['tree', 'Cells', 'Cluster boxes', 'Changes as they happen'])
      await page.getByLabel(label).uncheck();
    await page.getByLabel('y pointing down').check();
    await page.fill('#corners', `${FAR - 2}, -2, ${FAR + 2}, 2`);
    await page.mouse.click(MIDDLE.x, MIDDLE.y);
    await urlOf(page).toContain(`entity=${sign}`);
    const checkView = async () => {
      await textOf(page, '#status').toBe('2 in view');
      await textOf(page, '#entity').toContain(MARKUP);
      await textOf(page, '#probe').toMatch(/^Hits1C/);
      await colourAt(page, MIDDLE.x + 100, MIDDLE.y + 200).not.toBe(BACKGROUND);
      const checked = `[...document.querySelectorAll(':checked')].map((box) => box.labels?.[0].textContent.trim())`;
      expect(await page.evaluate(`${checked}.filter(Boolean)`)).toEqual(['<i>sign</i>', 'y pointing down']);
    };
    await page.reload();
    await checkView();
    await page.goto('about:blank');
    await page.goBack();
    await checkView();
    await page.evaluate(`location.hash = '${CLOSE_UP}'`);
    await textOf(page, '#status').toBe('50 in view');
    expect(await page.isChecked('#y-down')).toBe(false);
    await page.goBack();
    await checkView();
  });

  test('an entity is found by its id, in the page and in the address, even in a hidden table', async () => {
    const { world, sign } = createWorld();
    const page = await open(world, '#0,0,1&hide=tree');
    await page.fill('#find', '1');
    await page.keyboard.press('Enter');
    await textOf(page, '#entity').toContain(`tabletreeid1x${FAR - 995}`);
    await urlOf(page).toMatch(new RegExp(`^#${FAR - 995},-995,[\\d.]+&entity=1$`));
    await page.fill('#find', '<b>-5');
    await page.keyboard.press('Enter');
    await textOf(page, '#entity-note').toBe('No entity has the id or key “<b>-5”.');
    for (const name of ['find', 'entity']) {
      await page.evaluate(`location.hash = '${name}=${sign}'`);
      await textOf(page, '#entity').toContain(MARKUP);
      await urlOf(page).toContain(`#${FAR},0,`);
    }
  });

  test('a click on a pile offers each entity, smallest first', async () => {
    const world = new World();
    world.table('zone', { shape: 'box' }).spawn({ minX: -9, minY: -9, maxX: 9, maxY: 9 });
    const loot = world.table('loot', { shape: 'circle', fields: { name: 'string' } });
    for (const name of ['Sword', 'Shield', 'Ring']) loot.spawn({ x: 0, y: 0, name });
    const page = await open(world, '#0,0,10');
    await textOf(page, '#status').toBe('4 in view');
    await page.mouse.click(MIDDLE.x, MIDDLE.y);
    await textOf(page, '#entity').toContain('Sword');
    const offered = await page.locator('#matches option').allTextContents();
    expect(offered).toEqual(['loot 2 Sword', 'loot 3 Shield', 'loot 4 Ring', 'zone 1']);
    await page.selectOption('#matches', '4');
    await textOf(page, '#entity').toContain('Ring');
    world.despawn(4);
    await textOf(page, '#entity-note').toBe('There is no entity 4 now.');
  });

  test('a large body is drawn in the density picture, and its edge is in place at any zoom', async () => {
    const { world } = createWorld();
    world.table('zone', { shape: 'circle' }).spawn({ x: FAR, y: 0, radius: 1500 });
    const page = await open(world, `#${FAR},0,0.15&cells=off&clusters=off`);
    await textOf(page, '#status').toContain('density');
    await colourAt(page, MIDDLE.x + 200, MIDDLE.y).not.toBe(BACKGROUND);
    await colourAt(page, MIDDLE.x + 200, MIDDLE.y + 200).toBe(BACKGROUND);
    await page.evaluate(`location.hash = '#${FAR + 900},1200,100000&cells=off&clusters=off'`);
    await textOf(page, '#status').toBe('1 in view');
    await colourAt(page, MIDDLE.x - 3, MIDDLE.y + 3).not.toBe(BACKGROUND);
    await colourAt(page, MIDDLE.x + 3, MIDDLE.y - 3).toBe(BACKGROUND);
  });

  test('twenty tables have distinct colours, and one can be shown alone', async () => {
    const world = new World();
    for (let at = 0; at < 20; at++) world.table(`kind ${at}`, { shape: 'circle' }).spawn({ x: at, y: 0, radius: 0.3 });
    const page = await open(world, '#0,0,20&cells=off&clusters=off');
    await colourAt(page, MIDDLE.x, MIDDLE.y).not.toBe(BACKGROUND);
    const read = (at: number) => `[...map.getContext('2d').getImageData(${400 + at * 20}, 300, 1, 1).data]`;
    const colours: number[][] = await page.evaluate(`[${world.tables.map((_, at) => read(at))}]`);
    const gaps = colours.flatMap((a, at) => colours.slice(0, at).map((b) => Math.hypot(...a.map((v, i) => v - b[i]))));
    expect(Math.min(...gaps)).toBeGreaterThan(20);
    await page.getByText('only').nth(12).click();
    await textOf(page, '#status').toBe('1 in view');
    await page.getByText('only').nth(12).click();
    await textOf(page, '#status').toBe('20 in view');
  });

  test('at 500 pixels wide, results and errors are on the screen', async () => {
    const { world, sign } = createWorld();
    for (let at = 0; at < 12; at++) world.table(`kind ${at}`, { shape: 'circle' });
    const page = await open(world, `${CLOSE_UP}&entity=${sign}&query=${FAR},0,${FAR + 5},5`);
    await page.setViewportSize({ width: 500, height: 700 });
    await textOf(page, '#entity').toContain(MARKUP);
    await page.click('#show-layers');
    await page.getByLabel('tree').uncheck();
    await textOf(page, '#probe').toMatch(/^Hits1C/);
    await page.click('#show-layers');
    world.dispose();
    await textOf(page, '#error').toContain('disposed');
    for (const selector of ['#probe', '#entity', '#error', '#age', '#find']) {
      const { x, y, width, height } = (await page.locator(selector).boundingBox()) ?? expect.fail(selector);
      expect([selector, x >= 0 && y >= 0 && x + width <= 500 && y + height <= 700]).toEqual([selector, true]);
    }
  });

  test('a chosen observer shows what it sees, and keeps its events', async () => {
    const { world, sign } = createWorld();
    world.observe({ x: 0, y: 0, radius: 5 }).dispose();
    const observer = world.observe({ follow: sign, radius: 8 });
    observer.poll();
    const late = world.tables[0].spawn({ x: FAR + 2, y: 2 });
    const page = await open(world, CLOSE_UP);
    await textOf(page, '#observer').toContain(`None1: follows <i>sign</i> ${sign}`);
    await page.selectOption('#observer', '1');
    await textOf(page, '#sight').toContain('It sees 5.');
    await colourAt(page, MIDDLE.x + 50, MIDDLE.y + 50).toBe('64,196,170,255');
    await colourAt(page, MIDDLE.x + 150, MIDDLE.y + 50).not.toBe('64,196,170,255');
    expect(observer.poll().entered).toEqual([late]);
    await textOf(page, '#sight').toContain('It sees 6.');
    observer.dispose();
    await textOf(page, '#sight').toBe('Observer 1 is gone.');
  });

  test('spaces are shown one at a time, and a search by key goes to the right one', async () => {
    const world = new World();
    const npcs = world.table('npc', { shape: 'circle', fields: { name: 'string' }, unique: ['name'] });
    const [cave, tower] = [world.space('cave'), world.space('tower & <b>')];
    npcs.spawnMany({ x: [0, 1, 2], y: 0 }, { space: cave });
    const wizard = npcs.spawn({ x: 5000, y: 0, name: 'Merlin' }, { space: tower });
    world.observe({ follow: wizard, radius: 9 }).poll();
    const page = await open(world);
    await textOf(page, '#status').toBe('3 in view');
    expect(await page.isVisible('#observer')).toBe(false);
    await page.fill('#find', 'Merlin');
    await page.keyboard.press('Enter');
    await textOf(page, '#status').toBe('1 in view');
    await inputOf(page, '#space').toBe(tower.name);
    await page.selectOption('#observer', '1');
    await page.reload();
    await inputOf(page, '#space').toBe(tower.name);
    await page.selectOption('#space', 'cave');
    await textOf(page, '#status').toBe('3 in view');
    await textOf(page, '#entity-note').toBe(`It is in the space “${tower.name}”.`);
    await textOf(page, '#sight').toBe(`It sees 1. It is in the space “${tower.name}”.`);
    cave.drop();
    await textOf(page, '#error').toBe('There is no space “cave” now.');
    await page.selectOption('#space', 'main');
    await textOf(page, '#status').toBe('0 in view');
    expect(world.spaces.map(({ name }) => name)).toEqual(['main', tower.name]);
  });

  test('entities with no place are found, and leave the map where it is', async () => {
    const { world, sign } = createWorld();
    world.table('guild', { shape: 'none', fields: { name: 'string' }, unique: ['name'] }).spawn({ name: 'Owls' });
    world.park(sign);
    const page = await open(world, CLOSE_UP);
    for (const [key, shown] of [
      ['Owls', 'guild'],
      [`${sign}`, MARKUP],
    ]) {
      await page.fill('#find', key);
      await page.keyboard.press('Enter');
      await textOf(page, '#entity').toContain(shown);
      await textOf(page, '#entity-note').toBe('It has no place on the map.');
    }
    await textOf(page, '#status').toBe('48 in view');
  });

  test('an empty world is shown, and fitted once it has an entity', async () => {
    const world = new World();
    const page = await open(world);
    await textOf(page, '#status').toBe('0 in view');
    world.table('late', { shape: 'circle' }).spawn({ x: FAR, y: FAR });
    await textOf(page, '#status').toBe('1 in view');
  });
});
