import type { EmitTarget, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { connectGateway, memoryTransport } from 'hinterland/shards';
import { expect, onTestFinished, test } from 'vitest';
import { cuttable, pause, skipTime, TestRealm } from './support.js';

test.each([{}, { maxBytes: 48, rates: [{ beyond: 10, every: 2 }] }])(
  'a client notices neither a border nor a drain, with %j',
  async (pacing) => {
    const realm = new TestRealm();
    const inputs: unknown[] = [];
    const { west, east } = await realm.pair({ onMessage: (_, message) => inputs.push(message) });
    const gateway = await connectGateway({ realm: 'test', ...realm.where });
    onTestFinished(() => gateway.close());
    const hero = west.units.spawn({ x: -8, y: 0 });
    const crowd = Array.from({ length: 20 }, (_, at) => west.units.spawn({ x: at - 10, y: 5 }));
    // It enters at the start, and from then on only `leaveRadius` keeps it in view.
    const behind = west.units.spawn({ x: -27, y: 0 });
    const [log, ticks]: [string[], number[]] = [[], []];
    const replica = new Replica({
      onEnter: ({ id }) => log.push(`enter ${id}`),
      onLeave: ({ id }) => log.push(`leave ${id}`),
      onEvent: (name) => log.push(name),
    });
    gateway.attach('ann', (packet, follow) => {
      expect(follow).toBe(hero);
      replica.apply(packet);
      ticks.push(replica.tick);
    });
    for (let tick = 0; tick < 500; tick++) east.world.tick();
    west.shard.observe('ann', { follow: hero, radius: 20, leaveRadius: 40, tables: [west.units], ...pacing });
    await realm.until(() => replica.size === 22 && east.shard.owns(crowd[19]));
    await realm.tick(5);
    log.length = 0;

    east.world.emit({ from: crowd[19] }, 'shout');
    let sent = 0;
    for (let x = -8; x < 8; x++) {
      for (const { shard, world } of [west, east]) if (shard.owns(hero)) world.move(hero, x, 0);
      gateway.send(hero, sent++);
      await realm.tick();
    }
    expect([west.shard.observer('ann'), east.shard.observer('ann')?.follow]).toEqual([undefined, hero]);
    await realm.during(east.shard.drain());
    await realm.tick(10);
    await east.shard.leave();
    gateway.send(hero, sent++);
    west.units.set(behind, 'hp', 9);
    await realm.until(() => replica.get(behind)?.hp === 9 && inputs.length === sent);

    expect(log).toEqual(['shout']);
    expect(inputs).toEqual([...Array(sent).keys()]);
    for (let at = 1; at < ticks.length; at++) expect([1, 2, 3]).toContain(ticks[at] - ticks[at - 1]);
    expect(replica.tick - (west.shard.observer('ann')?.tickOffset as number)).toBe(west.world.ticks);
  },
);

test.each([
  { order: 'west first', pacing: {} },
  { order: 'east first', pacing: {} },
  { order: 'west first', pacing: { maxBytes: 40 } },
])('a client gets every event once and in order as it crosses borders: $order, $pacing', async ({ order, pacing }) => {
  const realm = new TestRealm();
  const { west, east } = await realm.pair();
  const north = await realm.join('north');
  await north.shard.claim({ minX: -Infinity, minY: 0, maxX: Infinity, maxY: Infinity });
  if (order === 'east first') realm.worlds.reverse();
  const gateway = await connectGateway({ realm: 'test', ...realm.where });
  onTestFinished(() => gateway.close());
  const criers = [
    { ...west, id: west.units.spawn({ x: -9, y: -9 }) },
    { ...east, id: east.units.spawn({ x: 9, y: -9 }) },
    { ...north, id: north.units.spawn({ x: 0, y: 9 }) },
  ];
  const [sent, got]: Record<string, number[]>[] = [{}, {}];
  const note = (log: typeof sent, name: string, serial: number) => {
    log[name] = [...(log[name] ?? []), serial];
  };
  const emit = (world: World, target: EmitTarget, name: string, serial: number) => {
    world.emit(target, name, serial);
    note(sent, name, serial);
  };

  // It is welcomed on a shard that hands it off before any gateway has attached.
  const hero = north.units.spawn({ x: -8, y: -8 });
  emit(north.world, { to: north.shard.observe('ann', { follow: hero, radius: 38, ...pacing }) }, 'welcome', 0);
  await realm.until(() => west.shard.owns(hero));
  const replica = new Replica({ onEvent: (name, serial) => note(got, name, serial as number) });
  gateway.attach('ann', (packet) => replica.apply(packet));
  await realm.until(() => replica.size === 4);

  // A slow walk through all three shards, and then a dash that stays on each for as short a time as it can.
  const corners = { west: [8, -8], east: [8, 8], north: [-8, -8] } as Record<string, [number, number]>;
  for (let tick = 0; tick < 90; tick++) {
    for (const { world, shard, id } of criers) {
      emit(world, { from: id }, `shout in ${shard.name}`, tick);
      world.transaction(() => emit(world, { x: 0, y: 0, radius: 30 }, `bang in ${shard.name}`, tick));
      const observer = shard.observer('ann');
      if (observer === undefined) continue;
      emit(world, { to: observer }, `whisper in ${shard.name}`, tick);
      if (tick % 15 === 14 || (tick > 60 && tick < 70)) world.move(hero, ...corners[shard.name]);
    }
    await realm.tick();
  }
  await realm.tick(60);
  expect(Object.keys(sent)).toHaveLength(10);
  expect(got).toEqual(sent);
});

test('attaching on another gateway ends the earlier attachment for good', async () => {
  const realm = new TestRealm();
  const { west } = await realm.pair();
  const gateways = await Promise.all([0, 1].map(() => connectGateway({ realm: 'test', ...realm.where })));
  for (const gateway of gateways) onTestFinished(() => gateway.close());
  west.shard.observe('ann', { follow: west.units.spawn({ x: -8, y: 0 }), radius: 20 });
  const counts = [0, 0];
  for (const [at, gateway] of gateways.entries()) {
    gateway.attach('ann', () => counts[at]++);
    await realm.until(() => counts[at] > 1);
  }
  const [before] = counts;
  gateways[1].detach('ann');
  // A gateway that still wanted the packets would ask for them twice in this time.
  await pause(1300);
  await realm.tick(3);
  expect(counts[0]).toBe(before);
});

async function attachedByCuttableLine() {
  const transport = memoryTransport();
  const [realm, line] = [new TestRealm({ transport }), cuttable(transport)];
  const { world, units, shard } = await realm.join('west');
  const gateway = await connectGateway({ realm: 'test', transport: line });
  onTestFinished(() => gateway.close());
  shard.observe('ann', { follow: units.spawn({ x: 0, y: 0 }), radius: 20 });
  gateway.attach('ann', () => {});
  const isServed = async () => {
    const before = world.stats().packets;
    await realm.tick();
    return world.stats().packets > before;
  };
  await expect.poll(isServed).toBe(true);
  return { line, gateway, isServed };
}

test('a shard stops making packets for a client whose detaching was lost on the way', async () => {
  const { line, gateway, isServed } = await attachedByCuttableLine();
  line.isCut = true;
  gateway.detach('ann');
  expect(await isServed()).toBe(true);
  line.isCut = false;
  await isServed();
  expect(await isServed()).toBe(false);
});

test('a shard stops making packets for a gateway that has died', async () => {
  const { line, isServed } = await attachedByCuttableLine();
  line.isCut = true;
  expect(await isServed()).toBe(true);
  skipTime(11_000);
  await expect.poll(isServed, { timeout: 5000 }).toBe(false);
});
