import { matchMaker } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import type { MeadowRoom } from '../../docs/examples/colyseus/room.js';
import { serve } from '../../docs/examples/colyseus/server.js';
import type { MeadowState } from '../../docs/examples/colyseus/state.js';
import { FIREFLY } from '../../docs/examples/common/rules.js';
import { newestNode, skipToolTests } from '../platforms/support.js';
import { byId, ExpectedView, runScript } from './support.js';

const server = await serve(0);
afterAll(() => server.close());

/** A room whose timers are stopped, so that the test decides when it ticks and patches. */
async function openRoom() {
  const { roomId } = await matchMaker.createRoom('meadow', {});
  const room = matchMaker.getLocalRoomById(roomId) as MeadowRoom;
  room.setTimestep(undefined);
  room.patchRate = 0;
  room.onMessage('echo', (client) => client.send('echo'));
  const complaints = [vi.spyOn(console, 'warn'), vi.spyOn(console, 'error')];
  onTestFinished(async () => {
    await room.disconnect();
    expect(complaints.flatMap(({ mock }) => mock.calls)).toEqual([]);
  });

  async function join() {
    const client = await new Client(server.url).joinById<MeadowState>(roomId);
    const id = room.state.avatars.get(client.sessionId) ?? 0;
    const expected = new ExpectedView(room.meadow, id);
    /** Resolves when each side has handled all that the other sent before. */
    const settle = () =>
      new Promise<void>((resolve) => {
        const stop = client.onMessage('echo', () => resolve(void stop()));
        client.send('echo');
      });
    const bodies = () =>
      [...client.state.bodies].map(([key, body]) => ({ id: Number(key), ...body.toJSON() })).sort(byId);
    await settle();
    return { client, id, expected, settle, bodies, ids: () => bodies().map((body) => body.id) };
  }

  async function patchAndCheck(...players: Awaited<ReturnType<typeof join>>[]) {
    room.broadcastPatch();
    for (const { settle, bodies, expected } of players) {
      await settle();
      expect(bodies()).toEqual(expected.look());
    }
  }
  return { room, meadow: room.meadow, join, patchAndCheck };
}

test('after each patch, clients that walk apart and back hold exactly their surroundings', async () => {
  const { meadow, join, patchAndCheck } = await openRoom();
  const players = [await join(), await join()];
  const [east, west] = players;
  for (const x of [1, -1]) {
    east.client.send('steer', { x, y: 0 });
    west.client.send('steer', { x: -x, y: 0 });
    await Promise.all([east.settle(), west.settle()]);
    for (let patch = 0; patch < 30; patch++) {
      for (let ticks = patch % 4; ticks > 0; ticks--) meadow.step();
      await patchAndCheck(...players);
    }
    expect(east.ids().includes(west.id)).toBe(x === -1);
    players.push(await join());
  }
  expect(east.ids().length).toBeGreaterThan(100);
  expect(east.ids().length).toBeLessThan(meadow.world.size / 4);
});

test('a caught firefly and a player who leaves are gone from the state and from the other client', async () => {
  const { room, meadow, join, patchAndCheck } = await openRoom();
  const [staying, leaving] = [await join(), await join()];
  const { x = 0, y = 0 } = meadow.players.get(leaving.id) ?? {};
  const firefly = meadow.wildlife.npcs.spawn({ category: FIREFLY, x, y });
  await patchAndCheck(staying, leaving);
  expect(staying.ids()).toEqual(expect.arrayContaining([firefly, leaving.id]));

  meadow.step();
  await leaving.client.leave();
  await vi.waitUntil(() => !meadow.world.has(leaving.id));
  await patchAndCheck(staying);
  expect(staying.ids().filter((id) => id === firefly || id === leaving.id)).toEqual([]);
  expect(room.state.bodies.size).toBe(meadow.world.size);
});

test('a bad heading is ignored', async () => {
  const { meadow, join } = await openRoom();
  const { client, id, settle } = await join();
  client.send('steer', { x: 0, y: 1 });
  for (const bad of [undefined, null, 'east', { x: 1 }, { x: Number.NaN, y: 0 }, { x: 1e9, y: 0 }, { x: '1', y: 0 }])
    client.send('steer', bad);
  await settle();
  expect(meadow.players.get(id)).toMatchObject({ vx: 0, vy: 1 });
});

test.skipIf(skipToolTests)(
  'on the newest Node, its script starts the room on loopback, with a client that sees its surroundings',
  async () => {
    const output = await runScript('example:colyseus', /.*sees \d+ bodies/s, '0', newestNode);
    expect(output).toMatch(/http:\/\/127\.0\.0\.1:\d+.*sees \d{3} bodies/s);
  },
);
