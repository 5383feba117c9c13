import { describe, expect, test } from 'vitest';
import { FIREFLY, SHEEP, SIGHT, TREE } from '../../../docs/examples/common/rules.js';
import type { Bot } from '../../../docs/examples/ws-server/client/bot.js';
import { RELOAD_TICKS, SHOT_DAMAGE } from '../../../docs/examples/ws-server/game/combat.js';
import { PORTAL_PLACE, WOLF_XS } from '../../../docs/examples/ws-server/game/dungeons.js';
import { MAX_PACKET_BYTES, MAX_STAMINA, PATIENCE } from '../../../docs/examples/ws-server/game/players.js';
import type { Deal } from '../../../docs/examples/ws-server/shared/protocol.js';
import { HISTORY, MAX_HP, MEADOW_REACH, SPEED } from '../../../docs/examples/ws-server/shared/rules.js';
import { alone, realm, start } from './support.js';

const EAST = { x: 1, y: 0 };
const wolvesOf = ({ replica }: Bot) => replica.ids().filter((id) => replica.tableOf(id) === 'monster');

describe.each([
  ['alone', alone],
  ['as a realm', realm],
])('the meadow, %s', (_, deploy) => {
  /** In a realm, a border runs between the two. */
  async function meet() {
    const meadow = await start(await deploy());
    const [ada, bo] = [await meadow.joinAt('ada', 200, 500), await meadow.joinAt('bo', 320, 500)];
    await meadow.until(() => ada.replica.has(bo.id) && bo.replica.has(ada.id));
    async function formParty() {
      ada.send({ type: 'invite', name: 'bo' });
      await meadow.hears(bo, 'invited');
      bo.send({ type: 'join' });
      await meadow.until(() => ada.replica.get(bo.id, 'player')?.hp && bo.replica.get(ada.id, 'player')?.hp);
    }
    return { ...meadow, ada, bo, formParty };
  }

  test('a player who has gone is parked, and its name brings back the same character', async () => {
    const { ada, bo, tick, until, join, ownerOf } = await meet();
    ownerOf(bo.id).wildlife.npcs.spawn({ category: FIREFLY, x: 320, y: 500 });
    await until(() => bo.me?.fireflies === 1);
    bo.connection.close();
    await tick(PATIENCE / 2);
    expect(ada.replica.has(bo.id)).toBe(true);
    await until(() => !ada.replica.has(bo.id));

    const again = await join('bo');
    expect(again.me).toMatchObject({ id: bo.id, x: 320, y: 500, fireflies: 1 });
    expect([bo.news[0], again.news[0]]).toMatchObject([{ isNew: true }, { isNew: false }]);
  });

  test('steps show at once, need no correction, and stop at the edge', async () => {
    const { ada, tick, until, joinAt } = await meet();
    for (let steps = 1; steps <= 30; steps++) {
      ada.step(EAST);
      expect(ada.predicted).toEqual({ x: 200 + steps * SPEED, y: 500 });
      await tick();
    }
    await until(() => ada.me?.lastStep === 30);
    expect(ada.me).toMatchObject(ada.predicted);

    const cy = await joinAt('cy', MEADOW_REACH - 1, 0);
    cy.step(EAST);
    await until(() => cy.me?.lastStep === 1);
    expect([cy.me?.x, cy.predicted.x]).toEqual([MEADOW_REACH, MEADOW_REACH]);
  });

  test('a client that sends steps too fast gains little, and is corrected', async () => {
    const { bo, until } = await meet();
    for (let steps = 0; steps < 100; steps++) bo.step(EAST);
    await until(() => bo.me?.lastStep === 100);
    expect(bo.predicted.x).toBe(bo.me?.x);
    expect(bo.predicted.x).toBeLessThan(320 + 2 * MAX_STAMINA * SPEED);
  });

  test('a shot hits what the shooter saw, unless that is too long ago or behind a tree', async () => {
    const { ada, bo, tick, until, ownerOf } = await meet();
    async function dodgeAndShoot(y: number, lag: number) {
      await tick(HISTORY + RELOAD_TICKS);
      const seenTick = ada.replica.tick - 0.5;
      ownerOf(bo.id).world.move(bo.id, 320, y);
      await until(() => ada.replica.get(bo.id)?.y === y);
      await tick(lag);
      ada.shootAt(bo.id, seenTick);
      await tick(30);
      return bo.me?.hp;
    }
    expect(await dodgeAndShoot(600, 2)).toBe(MAX_HP - SHOT_DAMAGE);
    expect(await dodgeAndShoot(500, HISTORY + 2)).toBe(MAX_HP - SHOT_DAMAGE);
    ownerOf(ada.id).wildlife.trees.spawn({ category: TREE, x: 240, y: 500, radius: 15 });
    expect(await dodgeAndShoot(600, 2)).toBe(MAX_HP - SHOT_DAMAGE);
    expect(bo.news.filter(({ type }) => type === 'shot')).toHaveLength(3);
  });

  test('chat reaches those in view, and only a party sees and hears someone who sneaks', async () => {
    const { ada, bo, tick, until, hears, joinAt, formParty } = await meet();
    const [near, far] = [await joinAt('near', 300, 550), await joinAt('far', 2000, 0)];
    await formParty();
    ada.send({ type: 'say', text: 'hello' });
    await hears(near, 'hello');
    expect(Object.keys(near.replica.get(ada.id) ?? {}).sort()).toEqual(['category', 'id', 'name', 'radius', 'x', 'y']);

    ada.send({ type: 'sneak' });
    await until(() => !near.replica.has(ada.id));
    ada.send({ type: 'say', text: 'psst' });
    await hears(bo, 'psst');
    ada.shootAt(bo.id, ada.replica.tick);
    await until(() => near.replica.has(ada.id));
    await tick(20);
    expect(bo.me?.hp).toBe(MAX_HP);
    expect(JSON.stringify(near.news)).not.toContain('psst');
    expect(JSON.stringify(far.news)).not.toContain('hello');

    bo.send({ type: 'leave' });
    await until(() => ada.replica.get(bo.id, 'player')?.hp === undefined);
    bo.send({ type: 'join' });
    await hears(bo, 'No party with room has invited you');
  });

  test('a trade happens once, as it was offered, and a failed one costs nothing', async () => {
    const { ada, bo, tick, hears, ownerOf } = await meet();
    ownerOf(ada.id).players.set(ada.id, 'gems', 3);
    const dealOf = (gems: number, coins: number): Deal => ({
      seller: ada.id,
      buyer: bo.id,
      goods: { good: 'gems', count: gems },
      price: { good: 'coins', count: coins },
    });
    async function trade(offered: Deal, ...accepted: Deal[]) {
      bo.news.length = 0;
      ada.send({ type: 'offer', deal: offered });
      await hears(bo, 'offered');
      for (const deal of accepted) bo.send({ type: 'accept', deal });
      await hears(bo, 'notice');
      await tick(30);
      return [ada.me?.gems, ada.me?.coins, bo.me?.gems, bo.me?.coins];
    }
    expect(await trade(dealOf(1, 11), dealOf(1, 11))).toEqual([3, 10, 0, 10]);
    expect(await trade(dealOf(4, 1), dealOf(4, 1))).toEqual([3, 10, 0, 10]);
    expect(await trade(dealOf(1, 4), dealOf(3, 1))).toEqual([3, 10, 0, 10]);
    expect(await trade(dealOf(1, 4), dealOf(1, 4), dealOf(1, 4))).toEqual([2, 14, 1, 6]);
  });

  test('a party shares a dungeon, a stranger gets another, and an empty one is dropped', async () => {
    const { ada, bo, games, tick, until, walkTo, joinAt, formParty } = await meet();
    await formParty();
    const cy = await joinAt('cy', 0, -100);
    for (const bot of [ada, bo, cy]) await walkTo(bot, PORTAL_PLACE);
    await until(() => [ada, bo, cy].every((bot) => bot.space?.startsWith('dungeon') && wolvesOf(bot).length > 0));
    expect(bo.space).toBe(ada.space);
    expect(cy.space).not.toBe(ada.space);
    expect(cy.replica.has(ada.id)).toBe(false);

    await walkTo(ada, { x: 0, y: -30 });
    await until(() => (ada.me?.hp ?? 0) < MAX_HP);
    const wolf = wolvesOf(ada).find((id) => Math.abs(ada.replica.get(id)?.x ?? 0) < 30) ?? 0;
    while (ada.replica.has(wolf)) {
      ada.shootAt(wolf, ada.replica.tick);
      await tick(RELOAD_TICKS);
    }
    await until(() => ada.me?.gems === 1);
    expect(games.reduce((sum, { monsters }) => sum + monsters.size, 0)).toBe(2 * WOLF_XS.length - 1);

    cy.connection.close();
    for (const bot of [ada, bo]) await walkTo(bot, PORTAL_PLACE);
    await until(() => games.every(({ world, monsters }) => world.spaces.length === 1 && monsters.size === 0));
    expect([ada.space, bo.space]).toEqual(['main', 'main']);
  });

  test('a crowd arrives within the byte budget, and the view ends up exact', async () => {
    const { bo, until, ownerOf } = await meet();
    const sizes: number[] = [];
    bo.connection.on('message', (packet: Buffer) => sizes.push(packet.length));
    const y = Array.from({ length: 2000 }, (_, index) => index / 2 + 0.25);
    const flock = ownerOf(bo.id).wildlife.npcs.spawnMany({ category: SHEEP, x: 320, y });
    const inSight = [...flock].filter((_id, index) => Math.abs(y[index] - 500) <= SIGHT.radius);
    await until(() => bo.replica.size === inSight.length + 2);
    expect(bo.replica.ids()).toEqual(expect.arrayContaining(inSight));
    expect(Math.max(...sizes)).toBeLessThanOrEqual(MAX_PACKET_BYTES);
    expect(Math.max(...sizes)).toBeGreaterThan(MAX_PACKET_BYTES * 0.9);
  });
});
