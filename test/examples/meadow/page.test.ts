import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { TICK_MS } from '../../../docs/examples/common/rules.js';
import { MeadowServer } from '../../../docs/examples/ws-server/server.js';
import { MAX_HP, MEADOW_REACH } from '../../../docs/examples/ws-server/shared/rules.js';
import { launchBrowser, skipBrowserTests } from '../../support/browser.js';
import { alone, start } from './support.js';

const PATIENTLY = { timeout: 30_000, interval: 50 };
const shows = (page: Page, id: string, text: string) =>
  expect.poll(() => page.textContent(`#${id}`), PATIENTLY).toContain(text);

/** The colour at a place in the world, counted from the player. */
const colourAt = (page: Page, x: number, y: number) =>
  page.evaluate(`{
    const pen = document.querySelector('#scene').getContext('2d');
    const { width, height } = pen.canvas;
    const zoom = pen.getTransform().a;
    const pixel = pen.getImageData(width / 2 + ${x} * zoom, height / 2 + ${y} * zoom, 1, 1);
    '#' + [...pixel.data.slice(0, 3)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  }`);

async function type(page: Page, line: string) {
  await page.fill('#line', line);
  await page.press('#line', 'Enter');
}

describe.skipIf(skipBrowserTests)('the page, in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
    return () => browser.close();
  }, 120_000);

  async function open(options: BrowserContextOptions = {}) {
    const deployment = alone();
    const meadow = await start(deployment);
    const clock = { tick: deployment.tick };
    const timer = setInterval(() => clock.tick(), TICK_MS);
    const context = await browser.newContext({ viewport: { width: 900, height: 580 }, ...options });
    const errors: unknown[] = [];
    context.on('weberror', (error) => errors.push(error.error()));
    onTestFinished(async () => {
      await context.close();
      clearInterval(timer);
      expect(errors).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(meadow.url);
    await page.fill('#name', 'Ada');
    await page.press('#name', 'Enter');
    await shows(page, 'party', 'ada');
    const [{ players, world }] = meadow.games;
    const [id] = players;
    const me = () => players.get(id) ?? expect.unreachable();
    /** Whether any step arrives in a second that starts a little later. */
    async function isWalking() {
      await page.waitForTimeout(500);
      const { lastStep } = me();
      await page.waitForTimeout(1000);
      return me().lastStep !== lastStep;
    }
    return { ...meadow, clock, context, page, players, world, me, isWalking };
  }

  test('a reload keeps the character, and a duplicated tab takes it without a fight', async () => {
    const { page, context, players, me, server } = await open();
    await shows(page, 'log', 'This is a new character');
    players.set(me().id, 'gems', 7);
    await page.reload();
    await shows(page, 'bag', '7\u00a0gems');

    // A tab that a page opens starts with a copy of its storage, as a duplicated one does.
    const [twin] = await Promise.all([context.waitForEvent('page'), page.evaluate('void open(location.href)')]);
    await shows(twin, 'log', 'Welcome back, ada');
    await shows(page, 'reason', 'another tab');
    const socket = server.sockets.get('ada');
    await twin.waitForTimeout(1500);
    expect(server.sockets.get('ada')).toBe(socket);
    expect(players.size).toBe(1);

    await page.click('#play');
    await shows(page, 'status', 'Connected as ada');
    await shows(twin, 'reason', 'another tab');
  });

  test('it notices a server that hangs, and says so when its character is gone', async () => {
    const { page, clock, server, url } = await open();
    const { tick } = clock;
    clock.tick = () => {};
    await expect.poll(() => page.textContent('#status'), { timeout: 8000 }).toContain('not answering');
    clock.tick = tick;
    await shows(page, 'log', 'Welcome back, ada');

    await server.close();
    await shows(page, 'status', 'Reconnecting');
    const fresh = alone();
    const successor = new MeadowServer(fresh.door);
    await successor.listen(Number(new URL(url).port));
    onTestFinished(() => successor.close());
    clock.tick = fresh.tick;
    await shows(page, 'log', 'no longer has your character');
  });

  test('keys and pointers walk, and a right click, a cancelled touch or typing does not', async () => {
    const { page, context, world, me, isWalking } = await open({ hasTouch: true });
    world.move(me().id, 1000, 1000);
    await page.keyboard.down('ArrowRight');
    await expect.poll(() => me().x, PATIENTLY).toBeGreaterThan(1020);
    await page.keyboard.up('ArrowRight');
    await page.mouse.move(415, 100);
    await page.mouse.down();
    await expect.poll(() => me().y, PATIENTLY).toBeLessThan(980);
    await page.mouse.up();
    expect(await isWalking()).toBe(false);

    // The menu that a right click opens swallows the release.
    await page.mouse.down({ button: 'right' });
    expect(await isWalking()).toBe(false);
    await page.mouse.up({ button: 'right' });

    const device = await context.newCDPSession(page);
    await device.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: 300, y: 290 }] });
    expect(await isWalking()).toBe(true);
    await device.send('Input.dispatchTouchEvent', { type: 'touchCancel', touchPoints: [] });
    await page.focus('#line');
    await page.keyboard.down('KeyW');
    expect(await isWalking()).toBe(false);
  });

  test("you, a stranger and a friend look different, and the world's edge shows", async () => {
    const { page, world, me, joinAt, hears } = await open();
    world.teleport(me().id, { x: MEADOW_REACH - 100, y: 0 });
    const bo = await joinAt('bo', MEADOW_REACH - 200, 0);
    const paints = (x: number, colour: string) => expect.poll(() => colourAt(page, x, 0), PATIENTLY).toBe(colour);
    await paints(0, '#ffb52e');
    await paints(-100, '#5aaeff');
    await paints(103, '#b98a54');
    await paints(130, '#12242a');

    await page.keyboard.press('Space');
    await expect.poll(() => bo.me?.hp, PATIENTLY).toBeLessThan(MAX_HP);
    bo.send({ type: 'invite', name: 'ada' });
    await page.click('#accept');
    await paints(-100, '#5fe39a');

    await type(page, '/trade bo 2 coins for 1 gem');
    await hears(bo, '"goods":{"good":"coins","count":2},"price":{"good":"gems","count":1}');
    await type(page, '<b>hello</b>');
    await shows(page, 'log', 'ada: <b>hello</b>');
    await type(page, '/trade nobody');
    await shows(page, 'log', 'Try "/invite');
  });

  test('at any size, the readouts, the controls and the map keep apart and on the screen', async () => {
    const { page, players, me, join } = await open();
    players.set(me().id, { coins: 123_456, fireflies: 12_345, x: -5999, y: -5999 });
    (await join('bartholomew12345')).send({ type: 'invite', name: 'ada' });
    await shows(page, 'accept', 'Join');
    for (const [width, height] of [
      [320, 568],
      [390, 844],
      [600, 800],
      [568, 320],
      [844, 390],
      [900, 580],
    ]) {
      await page.setViewportSize({ width, height });
      const parts = await page.locator('canvas, h1, #status, dt, dd, section > *').filter({ visible: true }).all();
      const boxes = (await Promise.all(parts.map((part) => part.boundingBox()))).flatMap((box) => box ?? []);
      expect(boxes.length).toBeGreaterThan(16);
      for (const a of boxes) {
        expect(Math.min(a.x, a.y, width - a.x - a.width, height - a.y - a.height)).toBeGreaterThan(-1);
        const overlaps = (b: typeof a) =>
          Math.min(a.x + a.width - b.x, b.x + b.width - a.x, a.y + a.height - b.y, b.y + b.height - a.y) > 0.5;
        expect(boxes.filter(overlaps), `${width} by ${height}`).toEqual([a]);
      }
    }
  });
});
