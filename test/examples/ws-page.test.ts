import { beforeAll, describe, expect, test, vi } from 'vitest';
import { Meadow } from '../../docs/examples/common/meadow.js';
import { SHEEP } from '../../docs/examples/common/rules.js';
import { MeadowServer } from '../../docs/examples/ws-server/server.js';
import { launchBrowser, skipBrowserTests } from '../support/browser.js';
import { ExpectedView } from './support.js';

const PATIENTLY = { timeout: 30_000, interval: 10 };

async function open() {
  const browser = await launchBrowser();
  const meadow = new Meadow(100_000);
  const server = new MeadowServer(meadow);
  const page = await browser.newPage({ viewport: { width: 1100, height: 680 } });
  const errors: unknown[] = [];
  page.on('pageerror', (error) => errors.push(error));
  const url = await server.listen(0);
  await page.goto(url);

  const shows = (id: string, text: unknown) =>
    vi.waitFor(async () => expect(await page.textContent(`#${id}`)).toBe(`${text}`), PATIENTLY);
  await shows('status', 'Connected');
  const [session] = server.sessions.values();
  const me = () => meadow.players.get(session.playerId) ?? expect.unreachable();

  async function tick() {
    server.tick();
    await shows('position', `${Math.round(me().x)}, ${Math.round(me().y)}`);
  }
  return { browser, meadow, server, url, page, errors, session, me, shows, tick };
}

describe.skipIf(skipBrowserTests)('the page, in Chromium', () => {
  let game: Awaited<ReturnType<typeof open>>;
  beforeAll(async () => {
    game = await open();
    return async () => {
      await game.browser.close();
      await game.server.close();
      expect(game.errors).toEqual([]);
    };
  }, 120_000);

  test('holds only the surroundings, and draws the player in the middle and a sheep where it stands', async () => {
    const { meadow, page, me, shows, tick } = game;
    meadow.npcs.spawn({ category: SHEEP, x: me().x + 150, y: me().y, radius: 60 });
    await tick();
    await shows('seen', new ExpectedView(meadow, me().id).look().length);

    // At this size of window, one unit is one pixel.
    const colourAt = (x: number, y: number) =>
      page.evaluate(`[...document.querySelector('#scene').getContext('2d').getImageData(${x}, ${y}, 1, 1).data]`);
    await expect.poll(() => colourAt(550, 340), PATIENTLY).toEqual([0x3d, 0x9b, 0xf0, 255]);
    expect(await colourAt(700, 340)).toEqual([0xe6, 0xeb, 0xe0, 255]);
    expect(await colourAt(1000, 340)).toEqual([0, 0, 0, 0]);
  });

  test('walks while a key or the pointer is held', async () => {
    const { page, me, tick } = game;
    const heads = (vx: number, vy: number) => vi.waitFor(() => expect(me()).toMatchObject({ vx, vy }), PATIENTLY);
    const start = me();
    await page.keyboard.down('ArrowRight');
    await heads(1, 0);
    for (let ticks = 0; ticks < 25; ticks++) await tick();
    expect(me().x).toBeCloseTo(start.x + 25 * start.speed);
    await page.keyboard.up('ArrowRight');
    await heads(0, 0);

    await page.mouse.move(550, 100);
    await page.mouse.down();
    await heads(0, -1);
    await page.mouse.up();
    await heads(0, 0);
  });

  test('reconnects by itself as the same player, and shows a fresh view', async () => {
    const { meadow, server, session, me, shows, tick } = game;
    const lost = session.socket;
    lost?.terminate();
    meadow.world.move(me().id, 3000, -2000);
    await vi.waitUntil(() => session.socket !== undefined && session.socket !== lost, PATIENTLY);
    await tick();
    await shows('seen', new ExpectedView(meadow, me().id).look().length);
    await shows('status', 'Connected');
    expect(server.sessions.size).toBe(1);
  });

  test('joins as a new player when the server restarts with another world', async () => {
    await game.server.close();
    await game.shows('status', 'Reconnecting');
    const meadow = new Meadow(50);
    game.server = new MeadowServer(meadow);
    await game.server.listen(Number(new URL(game.url).port));
    await game.shows('status', 'Connected');
    game.server.tick();
    const [player] = meadow.players;
    await game.shows('seen', new ExpectedView(meadow, player).look().length);
  });
});
