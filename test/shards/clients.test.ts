// What a client is told near a border should be what it would be told in one world.
import { Replica } from 'hinterland/replica';
import { connectGateway, memoryTransport, type Shard } from 'hinterland/shards';
import { startWorkers } from 'hinterland/workers';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryDirectory } from '../persistence/support.js';
import { saved, TestRealm, withCode } from './support.js';

const STEALTHED = 2;

async function attach(realm: TestRealm, key: string) {
  const gateway = await connectGateway({ realm: 'test', ...realm.where });
  onTestFinished(() => gateway.close());
  const [events, leaves]: [string[], [number, string][]] = [[], []];
  const replica = new Replica({
    onEvent: (name) => events.push(name),
    onLeave: ({ id }, _, reason) => leaves.push([id, reason]),
  });
  gateway.attach(key, (packet) => replica.apply(packet));
  await realm.until(() => replica.size > 0);
  return { replica, events, leaves };
}

function watch(realm: TestRealm, shard: Shard<unknown>, follow: number, group: number[] = []) {
  shard.observe(shard.name, { follow, radius: 30, none: STEALTHED, group });
  return attach(realm, shard.name);
}

test("an event's source counts as it is at the call, on both sides of a border", async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const { world, units } = west;
  const near = await watch(realm, west.shard, units.spawn({ x: -1, y: 0 }));
  const across = await watch(realm, east.shard, east.units.spawn({ x: 1, y: 0 }));
  const ghost = east.units.spawn({ x: 5, y: 0 });
  const say = (id: number, name: string) => world.emit({ from: id }, name);
  const [revealed, hidden, dying, leaving, parked] = units.spawnMany({ x: -5, y: [1, 2, 3, 4, 5] });
  const coming = units.spawn({ x: -38, y: 0 });
  units.set(revealed, 'category', STEALTHED);
  await realm.until(() => east.world.has(coming) && world.has(ghost));

  say(revealed, 'while stealthed');
  units.set(revealed, 'category', 1);
  say(hidden, 'before stealth');
  units.set(hidden, 'category', STEALTHED);
  units.set(dying, 'category', STEALTHED);
  say(dying, 'last words in stealth');
  world.despawn(dying);
  say(leaving, 'before leaving');
  world.teleport(leaving, { x: -900, y: 0 });
  say(coming, 'out of range');
  world.teleport(coming, { x: -5, y: 0 });
  world.park(parked);
  say(parked, 'while parked');
  const spark = units.spawn({ x: -5, y: 0 });
  say(spark, 'in a short life');
  world.despawn(spark);
  say(ghost, 'from a ghost');
  await realm.tick(10);

  const heard = ['before stealth', 'before leaving', 'in a short life', 'from a ghost'];
  expect([near.events, across.events]).toEqual([heard, heard]);
});

test("only an entity that has died leaves as 'despawned', whichever shard has it", async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const [teleported, parked, friend, killed, returned] = east.units.spawnMany({ x: 5, y: [1, 2, 3, 4, 5] });
  const [hero, emigrant, victim] = west.units.spawnMany({ x: -5, y: [0, 1, 2] });
  const item = west.items.spawn({});
  const { replica, leaves } = await watch(realm, west.shard, hero, [friend, item]);
  await realm.until(() => replica.size === 9);

  east.world.teleport(teleported, { x: 900, y: 0 });
  east.world.teleport(returned, { x: 900, y: 0 });
  east.world.park(parked);
  east.world.move(friend, 60, 0);
  east.world.despawn(killed);
  west.world.teleport(emigrant, { x: 900, y: 0 });
  west.world.move(victim, 5, 0);
  west.shard.transfer(item, 'east');
  await realm.until(() => east.shard.owns(victim));
  east.world.despawn(victim);
  await realm.until(() => replica.size === 1);
  const unseen = [teleported, returned, parked, friend, emigrant, item].map((id) => [id, 'unseen'] as const);
  expect(new Map(leaves)).toEqual(new Map<number, string>([...unseen, [killed, 'despawned'], [victim, 'despawned']]));

  east.world.teleport(returned, { x: 5, y: 0 });
  east.world.teleport(teleported, { x: -5, y: 0 });
  await realm.until(() => replica.size === 3 && west.shard.owns(teleported));
  await realm.tick(10);
  leaves.length = 0;
  east.world.despawn(returned);
  west.world.despawn(teleported);
  await realm.until(() => replica.size === 1);
  expect(leaves.map(([, reason]) => reason)).toEqual(['despawned', 'despawned']);
});

test('a client moves on to a shard that restarts just after its entity has arrived', async () => {
  const [realm, path] = [new TestRealm(), temporaryDirectory()];
  const eastWorld = await saved(path);
  const { west, east } = await realm.pair({}, [await saved(), eastWorld]);
  const hero = west.units.spawn({ x: -5, y: 0 });
  const beyondBorder = east.units.spawn({ x: 55, y: 0 });
  const { replica } = await watch(realm, west.shard, hero);
  west.world.move(hero, 30, 0);
  await realm.until(() => east.shard.owns(hero));
  realm.stopTicking(eastWorld);
  await east.shard.leave();
  await eastWorld.close();

  await realm.join('east', {}, await saved(path));
  await realm.until(() => replica.has(beyondBorder));
  expect(replica.ids()).toEqual([hero, beyondBorder].sort((a, b) => a - b));
});

test('a player may log out just after crossing a border', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const hero = west.units.spawn({ x: -5, y: 0 });
  const { leaves } = await watch(realm, west.shard, hero);
  west.world.move(hero, 20, 0);
  await realm.until(() => east.shard.owns(hero));
  east.world.park(hero);
  await realm.tick(15);
  expect(leaves).toEqual([[hero, 'unseen']]);
});

test('a player who is teleported straight back, into another space, never leaves their own view', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const hero = west.units.spawn({ x: -5, y: 0 });
  const { replica, leaves } = await watch(realm, west.shard, hero);
  west.world.teleport(hero, { x: 900, y: 0 });
  await realm.until(() => east.shard.owns(hero));
  east.world.teleport(hero, { space: east.world.space('dungeon'), x: 7, y: 0 });
  await realm.until(() => replica.get(hero)?.x === 7);
  await realm.tick(10);
  expect([leaves, replica.spaceOf(hero)]).toEqual([[], 'dungeon']);
});

test.each(['stays', 'is on its way'])(
  'a new observer replaces one with its key that %s on another shard',
  async (how) => {
    const realm = new TestRealm();
    const { west, east } = await realm.pair();
    const [first, second] = [east.units.spawn({ x: 500, y: 0 }), west.units.spawn({ x: -900, y: 0 })];
    east.shard.observe('ann', { follow: first, radius: 30 });
    const { replica } = await attach(realm, 'ann');
    if (how === 'is on its way') {
      east.world.move(first, -500, 0);
      realm.stopTicking(west.world);
      await realm.until(() => !east.shard.owns(first));
      realm.worlds.push(west.world);
    }
    west.shard.observe('ann', { follow: second, radius: 30 });
    await realm.tick(20);
    expect([west.shard.observer('ann')?.follow, east.shard.observer('ann')]).toEqual([second, undefined]);
    expect(replica.ids()).toEqual([second]);
  },
);

test('an observer cannot follow a ghost', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const follow = east.units.spawn({ x: 5, y: 0 });
  await realm.until(() => west.world.has(follow));
  expect(() => west.shard.observe('ann', { follow, radius: 9 })).toThrow(
    expect.objectContaining(withCode('NOT_OWNER')),
  );
});

test('a new observer replaces one with its key that is on its way to another shard', async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const [first, second] = east.units.spawnMany({ x: [500, 900], y: 0 });
  east.shard.observe('ann', { follow: first, radius: 30 });
  const { replica } = await attach(realm, 'ann');
  east.world.move(first, -500, 0);
  realm.stopTicking(west.world);
  await realm.until(() => !east.shard.owns(first));
  east.shard.observe('ann', { follow: second, radius: 30 });
  await realm.tick();
  realm.worlds.push(west.world);
  await realm.until(() => west.shard.owns(first));
  await realm.tick(20);
  expect([west.shard.observer('ann')?.follow, east.shard.observer('ann')?.follow]).toEqual([undefined, second]);
  expect(replica.ids()).toEqual([second]);
});

test('a new observer replaces one with its key on a shard that is down', async () => {
  const [realm, path] = [new TestRealm(), temporaryDirectory()];
  const eastWorld = await saved(path);
  const { west, east } = await realm.pair({}, [await saved(), eastWorld]);
  const [first, second] = [east.units.spawn({ x: 500, y: 0 }), west.units.spawn({ x: -900, y: 0 })];
  east.shard.observe('ann', { follow: first, radius: 30 });
  await realm.tick();
  realm.stopTicking(eastWorld);
  await east.shard.leave();
  await eastWorld.close();
  west.shard.observe('ann', { follow: second, radius: 30 });
  const { replica } = await attach(realm, 'ann');

  const { shard } = await realm.join('east', {}, await saved(path));
  await realm.tick(20);
  expect([west.shard.observer('ann')?.follow, shard.observer('ann')?.follow]).toEqual([second, undefined]);
  expect(replica.ids()).toEqual([second]);
});

test("a ghost that goes and comes back between two packets does not leave as 'despawned'", async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const id = east.units.spawn({ x: 5, y: 0 });
  const { replica, leaves } = await watch(realm, west.shard, west.units.spawn({ x: -5, y: 0 }));
  await realm.until(() => replica.has(id));
  realm.stopTicking(west.world);
  east.world.park(id);
  await realm.tick();
  east.world.unpark(id);
  east.world.move(id, 38, 0);
  await realm.tick();
  realm.worlds.push(west.world);
  await realm.until(() => !replica.has(id));
  expect(leaves).toEqual([[id, 'unseen']]);
});

test("an entity that dies in the tick of its arrival leaves as 'despawned'", async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair({ onArrive: (id) => east.world.despawn(id) });
  const [hero, arrow] = west.units.spawnMany({ x: -5, y: [0, 1] });
  const { replica, leaves } = await watch(realm, west.shard, hero);
  west.world.move(arrow, 8, 1);
  await realm.until(() => !replica.has(arrow));
  expect(leaves).toEqual([[arrow, 'despawned']]);
});

test("a live ghost leaves a worker's observer as 'unseen', and a dead one as 'despawned'", async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const [alive, dead] = east.units.spawnMany({ x: 5, y: [0, 1] });
  await realm.until(() => west.world.has(alive) && west.world.has(dead));
  const workers = await startWorkers(west.world, { threads: 1 });
  onTestFinished(() => workers.close());
  const observer = workers.observe({ x: -1, y: 0, radius: 30 });
  const reasons = new Map<number, string>();
  const replica = new Replica({ onLeave: ({ id }, _, reason) => reasons.set(id, reason) });
  const send = async () => replica.apply((await west.world.share(() => workers.encode([observer])))[0]);
  await send();
  east.world.teleport(alive, { x: 900, y: 0 });
  east.world.despawn(dead);
  await realm.until(() => !west.world.has(alive) && !west.world.has(dead));
  await send();
  expect([reasons.get(alive), reasons.get(dead)]).toEqual(['unseen', 'despawned']);
});

test("clearing a shard's world does not report its neighbour's entities as 'despawned'", async () => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const [ghost, own] = [east.units.spawn({ x: 5, y: 0 }), west.units.spawn({ x: -5, y: 0 })];
  await realm.until(() => west.world.has(ghost));
  const observer = west.world.observe({ x: -1, y: 0, radius: 30 });
  const reasons = new Map<number, string>();
  const replica = new Replica({ onLeave: ({ id }, _, reason) => reasons.set(id, reason) });
  replica.apply(observer.encode());
  west.world.clear();
  replica.apply(observer.encode());
  expect([reasons.get(ghost), reasons.get(own)]).toEqual(['unseen', 'despawned']);
});

test('an observer that crosses a border costs the distant shards no message', async () => {
  const transport = memoryTransport();
  const realm = new TestRealm({ transport });
  const { west, east } = await realm.pair();
  const hero = west.units.spawn({ x: -5, y: 0 });
  await watch(realm, west.shard, hero);
  let heard = 0;
  const connect = async (name: string) => {
    const connection = await transport.connect(name);
    const subscribe: typeof connection.subscribe = (subject, onPiece) =>
      connection.subscribe(subject, (piece) => {
        heard += Number(Buffer.from(piece).includes('west'));
        onPiece(piece);
      });
    return { ...connection, subscribe };
  };
  await realm.join('distant', { transport: { connect } });
  await realm.tick(5);
  heard = 0;
  west.world.move(hero, 20, 0);
  await realm.until(() => east.shard.observer('west') !== undefined);
  await realm.tick(5);
  expect(heard).toBe(0);
});
