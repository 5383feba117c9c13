// What an operator does to a realm whose players carry items: rebalancing, retiring a shard, and upgrading.
import { type Schema, type Table, World } from 'hinterland';
import type { PersistentWorld } from 'hinterland/lmdb';
import { joinRealm } from 'hinterland/shards';
import { expect, onTestFinished, test } from 'vitest';
import { createListener } from '../packets/realm.js';
import { temporaryDirectory } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { EAST, refuses, saved, TestRealm } from './support.js';

const ALL = { ...EAST, minX: -Infinity };

function withItemsFirst(): World {
  const world = new World({ cellSize: 64 });
  world.table('item', { shape: 'none', fields: { worth: 'u32' } });
  return world;
}

test('rebalance counts neither items nor parked entities', async () => {
  const realm = new TestRealm();
  const [west, east] = [await realm.join('west'), await realm.join('east')];
  west.units.spawnMany({ x: times(100, (n) => n * 64), y: 0 });
  west.items.spawnMany({ worth: new Uint32Array(300) });
  for (const id of west.units.spawnMany({ x: new Float64Array(300), y: 0 })) west.world.park(id);
  await realm.during(east.shard.rebalance());
  expect([west, east].map(({ world }) => world.space('main').size)).toEqual([50, 50]);
});

test('items stay with players who enter the land of a draining shard', async () => {
  const realm = new TestRealm();
  const owners = new Map<number, number>();
  const members = [];
  for (const name of ['home', 'old', 'new']) {
    const member = await realm.join(name, {
      onDepart: (id, to) => void (owners.has(id) && member.shard.transfer(owners.get(id) as number, to)),
    });
    members.push(member);
  }
  const [home, old] = members;
  const caves = times(60, (n) => `cave${n}`);
  await realm.during(Promise.all(caves.map((space) => old.shard.claim(ALL, { space }))).then(() => {}));
  for (const id of home.units.spawnMany({ x: new Float64Array(caves.length), y: 0 }))
    owners.set(id, home.items.spawn({}));

  const drained = old.shard.drain();
  await realm.until(() => home.shard.stats().members.some(({ state }) => state === 'draining'));
  for (const [at, id] of [...owners.keys()].entries())
    home.world.teleport(id, { space: home.world.space(caves[at]), x: 0, y: 0 });
  await realm.during(drained);
  await realm.until(() => members.every(({ shard }) => shard.stats().backlog === 0));

  const holderOf = (id: number) => members.find(({ shard }) => shard.owns(id))?.shard.name;
  expect([...owners.values()].map(holderOf)).toEqual([...owners.keys()].map(holderOf));
  expect(old.world.size).toBe(0);
});

test('items arrive in the same tick as their player, however many are under way', async () => {
  const realm = new TestRealm();
  const bags = new Map<number, Float64Array>();
  const west = await realm.join('west', {
    onDepart: (id, to) => bags.get(id)?.forEach((item) => void west.shard.transfer(item, to)),
  });
  const east = await realm.join('east');
  await east.shard.claim(EAST);
  for (const id of west.units.spawnMany({ x: times(600, () => 500), y: 0 }))
    bags.set(id, west.items.spawnMany({ worth: new Uint32Array(70) }));
  await realm.until(() => {
    expect(east.items.size).toBe(east.units.size * 70);
    return east.units.size === 600;
  });
});

test('a drain sends parked players before the items of an earlier table', async () => {
  const realm = new TestRealm();
  const departed: number[] = [];
  const [west] = [
    await realm.join('west', { onDepart: (id) => departed.push(id) }, withItemsFirst()),
    await realm.join('east'),
  ];
  const [item, player] = [west.items.spawn({}), west.units.spawn({ x: 0, y: 0 })];
  west.world.park(player);
  await realm.during(west.shard.drain());
  expect(departed).toEqual([player, item]);
});

test('a shard that retires leaves no backlog on the others', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  await realm.during(west.shard.drain());
  realm.stopTicking(west.world);
  await realm.during(west.shard.leave());
  await realm.tick(5);
  expect(east.shard.stats().backlog).toBe(0);
});

test('a parked entity can return to its space on another shard, unless that was dropped', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const [kept, dropped] = ['inn', 'crypt'].map((name) =>
    west.units.spawn({ x: 0, y: 0 }, { space: west.world.space(name) }),
  );
  for (const id of [kept, dropped]) west.world.park(id);
  west.world.space('crypt').drop();
  await realm.during(west.shard.drain());
  expect(east.world.unpark(kept)).toBe(true);
  expect(() => east.world.unpark(dropped)).toThrow('has been dropped');
});

test('a ghost that arrives parked leaves as unseen', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const id = west.units.spawn({ x: -5, y: 0 });
  const observer = east.world.observe({ x: 5, y: 0, radius: 20 });
  const { replica, take } = createListener();
  await realm.until(() => east.world.has(id));
  replica.apply(observer.encode());
  west.world.park(id);
  west.shard.transfer(id, 'east');
  await realm.until(() => east.shard.owns(id));
  replica.apply(observer.encode());
  expect(take()).toEqual([['unseen', id]]);
});

/** Two saved shards with purses of 7 gold: one stays on 'west', and one is under way to 'east'. */
async function stoppedWithPurseUnderWay() {
  const realm = new TestRealm();
  const paths = { west: temporaryDirectory(), east: temporaryDirectory() };
  const errors: string[] = [];
  async function start(name: 'west' | 'east', version: number, declare: (world: PersistentWorld) => Table) {
    const world = await saved(paths[name]);
    const purses = declare(world);
    const onError = ({ message }: Error) => errors.push(message);
    const shard = await joinRealm(world, { realm: 'test', name, version, onError, ...realm.where });
    onTestFinished(() => shard.leave().catch(() => {}));
    realm.worlds.push(world);
    async function stop(): Promise<void> {
      realm.stopTicking(world);
      await shard.leave();
      await world.close();
    }
    return { world, purses, shard, stop };
  }
  const declareOld = (world: PersistentWorld) => world.table('purse', PURSE) as Table;
  const west = await start('west', 1, declareOld);
  await (await start('east', 1, declareOld)).stop();
  const [stays, goes] = west.purses.spawnMany({ gold: [7, 7] });
  west.shard.transfer(goes, 'east');
  await west.stop();
  return { realm, start, errors, stays, goes };
}

const PURSE = { shape: 'none', fields: { gold: 'u32' } } as const;
const hundredfold = (row) => ({ ...row, gold: row.gold * 100 });

function stamp(world: PersistentWorld): void {
  if (world.versionOf('purse') === 0) world.table('purse', PURSE, { version: 1 });
}

test.for([
  ['a rename', { ...PURSE, fields: { cents: 'u32' } }, 1, (row) => ({ ...row, cents: row.gold * 100 }), { cents: 700 }],
  ['a place', { ...PURSE, shape: 'circle' }, 1, (row) => ({ ...row, x: 1, y: 2 }), { gold: 7, x: 1 }],
  ['a version that it had already', PURSE, 1, hundredfold, { gold: 7 }],
  ['the saved version', PURSE, 2, (row, from) => ({ ...row, gold: row.gold + from }), { gold: 8 }],
] as const)('an entity that is under way at an upgrade ends like the rest: %s', async (given) => {
  const [, schema, version, migrate, expected] = given;
  const { realm, start, errors, stays, goes } = await stoppedWithPurseUnderWay();
  function declare(world: PersistentWorld): Table {
    if (schema === PURSE) stamp(world);
    return world.table<Schema>('purse', schema, { version, migrate });
  }
  const shards = [await start('west', 2, declare), await start('east', 2, declare)];
  const holderOf = (id: number) => shards.find(({ shard }) => shard.owns(id));
  await realm.until(() => holderOf(goes) && shards.every(({ shard }) => shard.stats().backlog === 0));
  expect([stays, goes].map((id) => holderOf(id)?.purses.get(id))).toMatchObject([expected, expected]);
  expect(holderOf(goes)?.world.spaceOf(goes)?.name).toBe(shards[0].world.spaceOf(stays)?.name);
  expect(errors).toEqual([]);
});

test('an arrival waits for the migrate that it missed, whose commands count once', async () => {
  const { realm, start, errors, goes } = await stoppedWithPurseUnderWay();
  let isRefused = false;
  const declare = (hasMigrate: boolean) => (world: PersistentWorld) => {
    stamp(world);
    const receipts = world.table('receipt', PURSE);
    function migrate(row) {
      world.commands.spawn(receipts, {});
      return isRefused ? { gold: -1 } : hundredfold(row);
    }
    return world.table('purse', PURSE, { version: 2, migrate: hasMigrate ? migrate : undefined }) as Table;
  };
  await (await start('east', 2, declare(true))).stop();
  let east = await start('east', 2, declare(false));
  await start('west', 2, declare(true));
  await realm.until(() => errors.length > 0);
  expect(errors[0]).toContain(`its migrate to version 2, which this row missed (entity ${goes} could not arrive`);
  await east.stop();

  isRefused = true;
  east = await start('east', 2, declare(true));
  await realm.tick(50);
  isRefused = false;
  await realm.until(() => east.shard.owns(goes));
  expect([east.purses.get(goes, 'gold'), east.world.table('receipt', PURSE).size]).toEqual([700, 1]);

  // One shard alone may not change a table's version.
  await east.stop();
  const declareLater = (world: PersistentWorld) => world.table('purse', PURSE, { version: 3 }) as Table;
  await refuses(start('east', 2, declareLater), 'SCHEMA_MISMATCH');
});
