// What an operator does to a realm whose players carry items: rebalancing, retiring a shard, and upgrading.
import { joinRealm } from 'hinterland/shards';
import { expect, onTestFinished, test } from 'vitest';
import { createListener } from '../packets/realm.js';
import { temporaryDirectory } from '../persistence/support.js';
import { times } from '../support/lists.js';
import { EAST, refuses, saved, TestRealm } from './support.js';

const ALL = { ...EAST, minX: -Infinity };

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

test('an entity that is under way during an upgrade is migrated once, like the rest', async () => {
  const realm = new TestRealm();
  const paths = { west: temporaryDirectory(), east: temporaryDirectory() };
  const inCents = (row) => ({ ...row, cents: row.gold * 100 });
  async function start(name: 'west' | 'east', version: number, tableVersion = version) {
    const world = await saved(paths[name]);
    const fields = version === 1 ? { gold: 'u32' as const } : { cents: 'u32' as const };
    const migrate = tableVersion === 2 ? inCents : undefined;
    const purses = world.table('purse', { shape: 'none', fields }, { version: tableVersion, migrate });
    const shard = await joinRealm(world, { realm: 'test', name, version, ...realm.where });
    onTestFinished(() => shard.leave().catch(() => {}));
    return { world, purses, shard, stop: () => shard.leave().then(() => world.close()) };
  }
  const oldWest = await start('west', 1);
  await (await start('east', 1)).stop();
  const [stays, goes] = oldWest.purses.spawnMany({ gold: [7, 7] });
  oldWest.shard.transfer(goes, 'east');
  await oldWest.stop();

  const [west, east] = [await start('west', 2), await start('east', 2)];
  realm.worlds.push(west.world, east.world);
  await realm.until(() => east.shard.owns(goes));
  west.shard.transfer(stays, 'east');
  await realm.until(() => east.shard.owns(stays));
  expect([stays, goes].map((id) => east.purses.get(id, 'cents'))).toEqual([700, 700]);

  // One shard alone may not change a table's version.
  realm.stopTicking(east.world);
  await east.stop();
  await refuses(start('east', 2, 3), 'SCHEMA_MISMATCH');
});
