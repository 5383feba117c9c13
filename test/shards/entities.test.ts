import { expect, test } from 'vitest';
import { temporaryDirectory } from '../persistence/support.js';
import { EAST, saved, skipTime, TestRealm, withCode } from './support.js';

const refusal = (code: string) => expect.objectContaining(withCode(code));

test('a ghost is seen by reads, and left out of all that is about the shard itself', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const { world, units } = west;
  const earlyCursor = world.query({ tables: [units] });
  const own = units.spawn({ x: -5, y: 0, radius: 6, vx: 1 });
  const ghost = east.units.spawn({ x: 5, y: 0, radius: 6, hp: 7, name: 'orc', vx: 1 });
  const far = east.units.spawn({ x: 500, y: 0 });
  await realm.until(() => world.has(ghost));

  expect(units.get(ghost)).toEqual(east.units.get(ghost));
  expect([world.has(far), world.size, units.size, world.space('main').size, [...units]]).toEqual([
    false,
    1,
    1,
    1,
    [own],
  ]);
  expect(earlyCursor.circle(0, 0, 20).toArray()).toEqual([own, ghost]);
  expect(world.query({ owned: true }).circle(0, 0, 20).toArray()).toEqual([own]);
  expect(world.query({ owned: true }).nearest(5, 0).toArray()).toEqual([own]);
  expect(units.find('name', 'orc')).toBeUndefined();
  const pairs: number[][] = [];
  world.query().pairs((a, b) => void pairs.push([a, b]));
  expect(pairs).toEqual([[own, ghost]]);
  units.advance({ x: 'vx' }, 1);
  earlyCursor.circle(0, 0, 20).update(['hp'], ({ hp }) => void hp.fill(99));
  expect([units.get(own), units.get(ghost)]).toMatchObject([
    { x: -4, hp: 99 },
    { x: 5, hp: 7 },
  ]);
  for (const write of [
    () => units.set(ghost, 'hp', 1),
    () => world.move(ghost, 0, 0),
    () => world.moveMany([own, ghost], [0, 0], [0, 0]),
    () => world.teleport(ghost, { x: 0, y: 0 }),
    () => world.park(ghost),
    () => world.despawn(ghost),
  ])
    expect(write).toThrow(refusal('NOT_OWNER'));
  expect(() => world.observe({ follow: own, radius: 41 })).toThrow(/border of 40/);
  expect(() => world.table('late', { shape: 'box' })).toThrow(refusal('SCHEMA_MISMATCH'));

  const then = world.ticks;
  world.commands.move(ghost, 30, 0);
  world.commands.set(ghost, 'name', 'troll');
  await realm.until(() => units.get(ghost, 'name') === 'troll');
  expect(east.units.get(ghost)).toMatchObject({ x: 30, name: 'troll' });
  if (world.ticks - then <= 8) expect(world.query().at(then).circle(10, 0, 1).toArray()).toEqual([ghost]);
  world.clear();
  await realm.until(() => world.has(ghost));
  world.commands.despawn(ghost);
  await realm.until(() => !world.has(ghost));
  expect(east.world.has(ghost)).toBe(false);
  world.validate();
});

test('observers on both sides, and on a third shard, see a crossing only as a move', async () => {
  const realm = new TestRealm();
  const log: string[] = [];
  const { west, east } = await realm.pair({ onArrive: () => log.push('arrive'), onDepart: () => log.push('depart') });
  const north = await realm.join('north');
  await north.shard.claim({ minX: -Infinity, minY: 0, maxX: Infinity, maxY: Infinity });
  const id = west.units.spawn({ x: -10, y: -5, name: 'walker' });
  await realm.until(() => east.world.has(id) && north.world.has(id));
  const observers = [west, east, north].map(({ world }) => world.observe({ x: 0, y: 0, radius: 30 }));
  for (const observer of observers) observer.poll();
  for (let x = -10; x < 10; x++) {
    for (const { shard, world } of [west, east]) if (shard.owns(id)) world.move(id, x, -5);
    await realm.tick();
    for (const observer of observers) expect(observer.poll()).toMatchObject({ entered: [], left: [] });
  }
  expect([log, east.units.find('name', 'walker'), west.units.find('name', 'walker')]).toEqual([
    ['depart', 'arrive'],
    id,
    undefined,
  ]);
});

test('an arrival that the world refuses is reported, kept, and let in once it fits', async () => {
  const realm = new TestRealm();
  const errors: unknown[] = [];
  const { west, east } = await realm.pair({ onError: (error) => errors.push(error) });
  const twin = east.units.spawn({ x: 900, y: 0, name: 'same' });
  const id = west.units.spawn({ x: 10, y: 0, name: 'same' });
  await realm.until(() => errors.length > 0);
  expect([errors, east.shard.stats().backlog]).toEqual([[refusal('DUPLICATE_KEY')], 1]);
  east.world.despawn(twin);
  await realm.until(() => east.shard.owns(id));
});

test('a refused arrival outlasts a restart, and comes in only once', async () => {
  const realm = new TestRealm();
  const path = temporaryDirectory();
  const errors: unknown[] = [];
  const options = { onError: (error: unknown) => errors.push(error) };
  let world = await saved(path);
  const { west, east } = await realm.pair(options, [await saved(), world]);
  const restartEast = async () => {
    realm.stopTicking(world);
    await world.close();
    world = await saved(path);
    return (await realm.join('east', options, world)).shard;
  };
  const twin = east.units.spawn({ x: 900, y: 0, name: 'same' });
  const id = west.units.spawn({ x: 10, y: 0, name: 'same' });
  await realm.until(() => errors.length > 0);

  const second = await restartEast();
  world.despawn(twin);
  await realm.until(() => second.owns(id));
  world.despawn(id);

  const third = await restartEast();
  await realm.tick(50);
  expect([west.shard.owns(id), third.owns(id), third.stats().backlog]).toEqual([false, false, 0]);
});

test('messages follow an entity in order, and come back once it is dead', async () => {
  const realm = new TestRealm();
  const [got, returned]: unknown[][] = [[], []];
  const { west, east } = await realm.pair({
    onMessage: (_, message) => got.push(message),
    onUndeliverable: (_, message) => returned.push(message),
  });
  const id = east.units.spawn({ x: 5000, y: 0 });
  for (let count = 0; count < 40; count++) {
    west.shard.send(id, count);
    for (const { shard, world } of [west, east])
      if (shard.owns(id) && count % 7 === 0) world.move(id, shard.name === 'east' ? -5000 : 5000, 0);
    await realm.tick();
  }
  await realm.until(() => got.length === 40 && (west.shard.owns(id) || east.shard.owns(id)));
  expect(got).toEqual([...Array(40).keys()]);
  (west.shard.owns(id) ? west : east).world.despawn(id);
  west.shard.send(id, { bytes: Uint8Array.of(1) });
  await realm.until(() => returned.length > 0);
  expect(returned).toEqual([{ bytes: Uint8Array.of(1) }]);
  expect(() => west.shard.send(id, () => {})).toThrow(refusal('INVALID_VALUE'));
  expect(() => west.shard.send(0, 1)).toThrow(refusal('INVALID_ID'));
  expect(() => west.shard.send(id, new Uint8Array(2 ** 20))).toThrow(refusal('INVALID_VALUE'));
  expect(() => {
    for (let count = 0; count < 20; count++) west.shard.send(id, new Uint8Array(2 ** 19));
  }).toThrow(refusal('BACKLOG_FULL'));
});

test('entities with no place stay until they are transferred or their shard is drained', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const [sword, shield] = [west.items.spawn({ worth: 5 }), west.items.spawn({ worth: 6 })];
  const sleeper = west.units.spawn({ x: -70, y: 3 });
  expect(() => west.shard.transfer(sleeper, 'east')).toThrow(/park it first/);
  expect(() => west.shard.transfer(sword, 'nobody')).toThrow(refusal('INVALID_OPTION'));
  west.world.park(sleeper);
  west.shard.transfer(sword, 'east');
  await realm.until(() => east.shard.owns(sword));
  expect([east.items.get(sword, 'worth'), west.world.has(sword), west.world.size]).toEqual([5, false, 2]);
  await west.shard.drain();
  expect([west.world.size, east.shard.owns(shield), east.world.unpark(sleeper)]).toEqual([0, true, true]);
  expect([east.units.get(sleeper, 'x'), east.shard.ownerAt(-70, 3), east.shard.ownerAt(0, 0, 'new')]).toEqual([
    -70,
    'east',
    'east',
  ]);
  await expect(east.shard.drain()).rejects.toMatchObject(withCode('REALM_UNAVAILABLE'));
});

test('a shard that holds several plots and a part of a dungeon drains into its neighbour', async () => {
  const realm = new TestRealm();
  const west = await realm.join('west');
  west.units.spawnMany({ x: Array.from({ length: 3000 }, (_, at) => at), y: 0 });
  west.units.spawn({ x: 0, y: 0 }, { space: west.world.space('crypt') });
  const east = await realm.join('east');
  await east.shard.claim({ ...EAST, minX: -Infinity }, { space: 'crypt' });
  await east.shard.rebalance();
  await west.shard.drain();
  await realm.tick(3);
  expect([west.world.size, east.world.size]).toEqual([0, 3001]);
});

test('claim moves a crowd and a dungeon with no tick, and rebalance evens out the load', async () => {
  const realm = new TestRealm();
  const west = await realm.join('west');
  const count = 6000;
  const x = Array.from({ length: count }, (_, at) => at % 3000);
  west.units.spawnMany({ x, y: x.map((_, at) => (at * 37) % 500) });
  const boss = west.units.spawn({ x: 1, y: 1 }, { space: west.world.space('crypt') });
  const east = await realm.join('east');
  await east.shard.claim(EAST);
  expect([east.world.size, west.world.size, west.shard.plots().length]).toEqual([count, 1, 2]);
  await east.shard.claim({ minX: 1, minY: 1, maxX: 2, maxY: 2 }, { space: 'crypt' });
  expect([
    east.world.spaceOf(boss)?.name,
    east.shard.ownerAt(63, 63, 'crypt'),
    east.shard.ownerAt(64, 0, 'crypt'),
  ]).toEqual(['crypt', 'east', 'west']);
  const third = await realm.join('third');
  await third.shard.rebalance();
  for (const { world } of [west, east, third]) expect(Math.abs(world.size - count / 3)).toBeLessThan(count / 20);
  await expect(east.shard.claim({ ...EAST, maxX: -1 })).rejects.toMatchObject(withCode('INVALID_OPTION'));
});

test('a shard that drains and leaves at once leaves no ghosts behind', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const id = east.units.spawn({ x: 5, y: 0 });
  await realm.until(() => west.world.has(id));
  realm.stopTicking(east.world);
  await east.shard.drain();
  await east.shard.leave();
  const north = await realm.join('north');
  await north.shard.claim(EAST);
  await realm.tick(10);
  north.world.despawn(id);
  await realm.until(() => !west.world.has(id));
  expect(west.shard.stats().ghosts).toBe(0);
});

test('a shard that crashes keeps its own ghosts in sight, and not those that it has handed off', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const north = await realm.join('north');
  await north.shard.claim({ ...EAST, minY: 0 });
  const [stayer, goer] = [east.units.spawn({ x: 5, y: -9 }), east.units.spawn({ x: 5, y: -5 })];
  await realm.until(() => west.world.has(goer));
  east.world.move(goer, 5, 5);
  await realm.until(() => north.shard.owns(goer));
  realm.stopTicking(east.world);
  east.world.dispose();
  await realm.tick(10);
  north.world.despawn(goer);
  await realm.until(() => !west.world.has(goer));
  expect(west.world.has(stayer)).toBe(true);
});

test('thousands of messages wait for a shard that is down, and all arrive once it is back', async () => {
  const [realm, path] = [new TestRealm(), temporaryDirectory()];
  const got: number[] = [];
  const options = { onMessage: (id: number) => got.push(id) };
  const eastWorld = await saved(path);
  const { west, east } = await realm.pair(options, [await saved(), eastWorld]);
  const ids = east.units.spawnMany({ x: Array(5000).fill(20), y: 0 });
  await realm.until(() => west.shard.stats().ghosts === ids.length);
  realm.stopTicking(eastWorld);
  await east.shard.leave();
  await eastWorld.close();
  skipTime(5000);
  await realm.tick(5);
  for (const id of ids) west.shard.send(id, 'hello');
  await realm.tick(5);

  await realm.join('east', options, await saved(path));
  await realm.until(() => west.shard.stats().messages === 0);
  expect(got.sort((a, b) => a - b)).toEqual([...ids]);
});

test('items that are transferred in onDepart arrive with their owner', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair({ onDepart: (id, to) => id === hero && west.shard.transfer(sword, to) });
  const [hero, sword]: number[] = [west.units.spawn({ x: -5, y: 0 }), west.items.spawn({ worth: 7 })];
  west.world.move(hero, 500, 0);
  await realm.until(() => east.shard.owns(hero));
  expect([west.items.size, east.items.get(sword, 'worth')]).toEqual([0, 7]);
});

test('rebalance asks a shard that has nothing to spare once, and not once for every other shard', async () => {
  const realm = new TestRealm();
  const members = [];
  for (let at = 0; at < 12; at++) members.push(await realm.join(`shard ${at}`));
  for (const [at, { shard, units }] of members.slice(0, 6).entries()) {
    await realm.during(shard.claim({ minX: at * 640, minY: 0, maxX: at * 640 + 1, maxY: 1 }));
    units.spawnMany({ x: Array(50).fill(at * 640 + 1), y: 1 });
  }
  const { world, shard } = members[11];
  const before = world.ticks;
  await realm.during(shard.rebalance());
  // A question and its answer take about four ticks.
  expect(world.ticks - before).toBeLessThan(6 * 10);
  expect(members.map((member) => member.world.size).slice(0, 6)).toEqual(Array(6).fill(50));
});
