import { once } from 'node:events';
import { Replica } from 'hinterland/replica';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { Meadow } from '../../docs/examples/common/meadow.js';
import { SHEEP } from '../../docs/examples/common/rules.js';
import type { Body, Welcome } from '../../docs/examples/ws-server/protocol.js';
import { MeadowServer } from '../../docs/examples/ws-server/server.js';
import { MAX_BUFFERED_BYTES, MAX_UNACKNOWLEDGED, PATIENCE_TICKS } from '../../docs/examples/ws-server/session.js';
import { byId, ExpectedView, runScript } from './support.js';

async function connect(url: string, { token = '', replica = new Replica<Body>() } = {}) {
  const socket = new WebSocket(`${url}/?token=${token}`);
  onTestFinished(() => socket.terminate());
  const send = (message: object) => socket.send(JSON.stringify(message));
  const packets: Buffer[] = [];
  socket.on('message', (data: Buffer, isBinary) => {
    if (!isBinary) return;
    replica.apply(data);
    packets.push(data);
    send({ type: 'ack' });
  });
  const welcome: Welcome = JSON.parse((await once(socket, 'message'))[0]);
  /** Two round trips: the first brings the packets that were sent, and the second delivers their acknowledgements. */
  async function settle() {
    for (let trips = 2; trips > 0; trips--) {
      socket.ping();
      await once(socket, 'pong');
    }
  }
  async function steer(x: number, y: number) {
    send({ type: 'steer', heading: { x, y } });
    await settle();
  }
  return { ...welcome, socket, replica, packets, send, settle, steer };
}

/** A server that ticks when the test says so. */
async function start(npcCount = 3000) {
  const meadow = new Meadow(npcCount);
  const server = new MeadowServer(meadow);
  const url = await server.listen(0);
  onTestFinished(() => server.close());

  async function join(options?: Parameters<typeof connect>[1]) {
    const client = await connect(url, options);
    return { ...client, expected: new ExpectedView(meadow, client.playerId) };
  }

  async function tickAndCheck(...clients: Awaited<ReturnType<typeof join>>[]) {
    server.tick();
    for (const { settle, replica, expected } of clients) {
      await settle();
      const held = [...replica].map(({ caught, ...body }) => body).sort(byId);
      // Geometry is rounded on the wire. Any field that is not replicated would make this unequal.
      const about = (value: number) => expect.closeTo(value, 1);
      const rounded = ({ x, y, radius }: Body) => ({ x: about(x), y: about(y), radius: about(radius) });
      expect(held).toEqual(expected.look().map((body) => ({ ...body, ...rounded(body) })));
    }
  }
  return { meadow, server, url, join, tickAndCheck };
}

test('a player who walks among 100,000 NPCs holds exactly its surroundings', async () => {
  const { meadow, join, tickAndCheck } = await start(100_000);
  const client = await join();
  await client.steer(1, 1);
  for (let tick = 0; tick < 5; tick++) await tickAndCheck(client);
  expect(meadow.npcs.size).toBe(100_000);
  expect(client.replica.size).toBeGreaterThan(100);
  expect(client.replica.size).toBeLessThan(400);
});

test('a slow client is skipped while another plays on, and then catches up in one packet', async () => {
  const { server, meadow, join, tickAndCheck } = await start();
  const [slow, quick] = [await join(), await join()];
  await slow.steer(1, 0);
  slow.socket.pause();
  for (let tick = 0; tick < 90; tick++) {
    await tickAndCheck(quick);
    if (tick < MAX_UNACKNOWLEDGED) slow.expected.look();
  }
  slow.socket.resume();
  await slow.settle();
  expect([slow.packets.length, quick.packets.length]).toEqual([MAX_UNACKNOWLEDGED, 90]);
  expect(slow.replica.has(quick.playerId)).toBe(true);

  await tickAndCheck(slow, quick);
  expect(slow.packets.length).toBe(MAX_UNACKNOWLEDGED + 1);
  expect(slow.replica.has(quick.playerId)).toBe(false);
  expect(slow.replica.get(slow.playerId)?.caught).toBeGreaterThan(0);
  expect(slow.replica.get(slow.playerId)?.caught).toBe(meadow.players.get(slow.playerId, 'caught'));
  expect(server.sessions.size).toBe(2);
});

test('a client that acknowledges without reading is dropped, with little buffered for it', async () => {
  const { server, meadow, join } = await start(100);
  // A crowd in view, for large packets that soon fill the operating system's own buffers.
  meadow.npcs.spawnMany({ category: SHEEP, x: new Float64Array(2000), y: 0, speed: 2 });
  const { socket, send, token } = await join();
  const serverSide = server.sessions.get(token)?.socket;
  socket.pause();
  let mostBuffered = 0;
  for (let tick = 0; tick < 10 * PATIENCE_TICKS && server.sessions.size > 0; tick++) {
    server.tick();
    mostBuffered = Math.max(mostBuffered, serverSide?.bufferedAmount ?? 0);
    send({ type: 'ack' });
    await new Promise(setImmediate);
  }
  expect(server.sessions.size).toBe(0);
  expect(mostBuffered).toBeGreaterThan(MAX_BUFFERED_BYTES);
  expect(mostBuffered).toBeLessThan(2 * MAX_BUFFERED_BYTES);
});

test.each([
  ['its old replica', true],
  ['an empty replica', false],
])('a client that lost packets and reconnects with %s gets the same player and a fresh view', async (_, keeps) => {
  const { server, join, tickAndCheck } = await start();
  const first = await join();
  await first.steer(0, 1);
  await tickAndCheck(first);
  first.socket.pause();
  for (let tick = 0; tick < 40; tick++) server.tick();
  first.socket.removeAllListeners('message');

  const second = await join({ token: first.token, replica: keeps ? first.replica : undefined });
  first.socket.resume();
  await once(first.socket, 'close');
  expect(second.playerId).toBe(first.playerId);
  for (let tick = 0; tick < 3; tick++) await tickAndCheck(second);
});

test('a player whose client has gone stands still, is despawned in the end, and its token then gets a new one', async () => {
  const { server, meadow, join } = await start();
  const { socket, steer, token, playerId } = await join();
  await steer(1, 0);
  socket.close();
  await vi.waitUntil(() => meadow.players.get(playerId, 'vx') === 0);
  for (let tick = 0; tick < PATIENCE_TICKS; tick++) server.tick();
  expect(meadow.world.has(playerId)).toBe(true);
  server.tick();
  expect(meadow.world.has(playerId)).toBe(false);
  expect((await join({ token })).playerId).toBeGreaterThan(playerId);
});

test('bad messages are ignored, and an oversized one closes only its own socket', async () => {
  const { meadow, join, tickAndCheck } = await start();
  const [clumsy, other] = [await join(), await join()];
  await clumsy.steer(0, 1);
  const headings = ['null', '"east"', '[1,0]', '{"x":1}', '{"x":"1","y":0}', '{"x":1e999,"y":0}', '{"x":50,"y":0}'];
  const steers = headings.map((heading) => `{"type":"steer","heading":${heading}}`);
  for (const bad of ['', '{', 'null', '7', '[]', '{"type":"fly"}', '{"type":"steer"}', Buffer.of(255, 0), ...steers])
    clumsy.socket.send(bad);
  await clumsy.settle();
  expect(meadow.players.get(clumsy.playerId)).toMatchObject({ vx: 0, vy: 1 });
  await tickAndCheck(clumsy, other);

  clumsy.socket.send('x'.repeat(2000));
  await once(clumsy.socket, 'close');
  await tickAndCheck(other);
});

test("only the page's two files are served, and a socket from another site's page is refused", async () => {
  const { server, url } = await start(0);
  const statuses = ['/', '/main.js', '/server.ts'].map(async (path) => (await fetch(url + path)).status);
  expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
  await expect(once(new WebSocket(url, { origin: 'http://elsewhere.test' }), 'open')).rejects.toThrow('401');
  expect(server.sessions.size).toBe(0);
});

test('its script starts the server on loopback, ticking by itself, and refuses a bad port', async () => {
  const url = await runScript('example:ws-server', /http:\/\/127\.0\.0\.1:\d+/);
  const { packets, worldSize } = await connect(url);
  await vi.waitUntil(() => packets.length > MAX_UNACKNOWLEDGED, 60_000);
  expect(worldSize).toBeGreaterThan(100_000);
  await expect(runScript('example:ws-server', /http/, 'eighty')).rejects.toThrow(/exited with 1: PORT must be/);
});
