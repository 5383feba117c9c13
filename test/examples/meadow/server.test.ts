import { once } from 'node:events';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { SHEEP } from '../../../docs/examples/common/rules.js';
import { MAX_BUFFERED_BYTES, MAX_UNACKNOWLEDGED } from '../../../docs/examples/ws-server/server.js';
import { BAD_NAME, REPLACED } from '../../../docs/examples/ws-server/shared/protocol.js';
import { alone, start } from './support.js';

test('a second login takes the character, and the first is told so', async () => {
  const { join, until, games, server } = await start(alone());
  const first = await join('ada');
  first.step({ x: 1, y: 0 });
  const closed = once(first.connection, 'close');
  const second = await join('ada');
  expect((await closed)[0]).toBe(REPLACED);
  const { x } = second.predicted;
  second.step({ x: 1, y: 0 });
  await until(() => second.me?.x !== x);
  expect([second.id, games[0].players.size, games[0].world.stats().observers]).toEqual([first.id, 1, 1]);
  expect(server.sockets.size).toBe(1);
});

test('a client that stops reading is dropped while another plays on', async () => {
  const { join, tick, server } = await start(alone());
  const [slow] = [await join('slow'), await join('quick')];
  slow.connection.pause();
  await tick(MAX_UNACKNOWLEDGED / 2);
  expect(server.sockets.size).toBe(2);
  await tick(MAX_UNACKNOWLEDGED);
  expect([...server.sockets.keys()]).toEqual(['quick']);
});

test('a client that acknowledges without reading is dropped, with little buffered for it', async () => {
  const deployment = alone();
  const { join, server, games } = await start(deployment);
  const bot = await join('ada');
  // Large packets soon fill the operating system's own buffers.
  games[0].wildlife.npcs.spawnMany({ category: SHEEP, x: new Float64Array(2000), y: 0, speed: 1 });
  games[0].host.observer('ada')?.configure({ maxBytes: undefined });
  const serverSide = server.sockets.get('ada');
  bot.connection.on('error', () => {}).pause();
  let mostBuffered = 0;
  for (let tick = 0; tick < 10_000 && server.sockets.size > 0; tick++) {
    games[0].tell(games[0].players.get(bot.id) ?? expect.unreachable(), { type: 'notice', text: 'x'.repeat(50_000) });
    deployment.tick();
    mostBuffered = Math.max(mostBuffered, serverSide?.bufferedAmount ?? 0);
    bot.send({ type: 'ack' });
    await new Promise(setImmediate);
  }
  expect(server.sockets.size).toBe(0);
  expect(mostBuffered).toBeGreaterThan(MAX_BUFFERED_BYTES);
  expect(mostBuffered).toBeLessThan(2 * MAX_BUFFERED_BYTES);
});

test('bad messages change nothing, and an oversized one closes only its own socket', async () => {
  const { join, tick, server } = await start(alone());
  const [clumsy, other] = [await join('clumsy'), await join('other')];
  const before = { ...clumsy.me };
  const stack = { good: 'coins', count: 5 };
  const deal = { seller: other.id, buyer: clumsy.id, goods: stack, price: stack };
  const headings = [null, 'east', [1, 0], { x: 1 }, { x: '1', y: 0 }, { x: 50, y: 0 }];
  const messages = [
    ...headings.map((heading) => ({ type: 'step', number: 1, heading })),
    ...[-1e300, 1e300].map((tick) => ({ type: 'shoot', heading: { x: 0, y: 0 }, tick })),
    { type: 'shoot', heading: { x: 1e-320, y: 0 }, tick: 0 },
    { type: 'receive', stack, text: '' },
    { type: 'pay', deal },
    { type: 'offer', deal },
    { type: 'accept', deal },
    { type: 'accept', deal: { ...deal, seller: 987_654 } },
    { type: 'accept', deal: { ...deal, price: { good: 'coins', count: -5 } } },
  ];
  for (const bad of ['', '{', 'null', '7', '[]', Buffer.of(255, 0), ...messages.map((item) => JSON.stringify(item))])
    clumsy.connection.send(bad);
  await tick(10);
  expect([clumsy.me, other.me?.coins]).toEqual([before, 10]);

  clumsy.connection.send('x'.repeat(2000));
  await once(clumsy.connection, 'close');
  await tick(5);
  expect([...server.sockets.keys()]).toEqual(['other']);
});

test("only the page's two files are served, and a bad name or another site's page is refused", async () => {
  const { server, url } = await start(alone());
  const statuses = ['/', '/main.js', '/server.ts'].map(async (path) => (await fetch(url + path)).status);
  expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
  await expect(once(new WebSocket(url, { origin: 'http://elsewhere.test' }), 'open')).rejects.toThrow('401');
  for (const name of ['', 'a', 'Ada', '<b>', 'x'.repeat(17)])
    expect((await once(new WebSocket(`${url}/?name=${name}`), 'close'))[0]).toBe(BAD_NAME);
  expect(server.sockets.size).toBe(0);
});
