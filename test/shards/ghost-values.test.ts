import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { memoryTransport } from 'hinterland/shards';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Random } from '../support/random.js';
import { cuttable, EAST, TestRealm } from './support.js';

const fields = { charge: 'f64', level: 'i8', mask: 'u32', speed: 'f32', label: 'string' } as const;

function createWorld() {
  const world = new World({ cellSize: 64 });
  const tables = [
    world.table('circle', { shape: 'circle', fields }),
    world.table('smallCircle', { shape: 'circle', precision: 'f32', fields }),
    world.table('sphere', { shape: 'sphere', fields }),
    world.table('smallSphere', { shape: 'sphere', precision: 'f32', fields }),
  ];
  return { world, tables };
}

/** The east shard owns every entity, and the west one sees those with an x up to 40. */
async function createRealm() {
  const transport = memoryTransport();
  const [realm, line] = [new TestRealm({ transport }), cuttable(transport)];
  const [west, east] = [createWorld(), createWorld()];
  const { shard: viewer } = await realm.join('west', {}, west.world);
  const { shard } = await realm.join('east', { transport: line }, east.world);
  await shard.claim(EAST);
  const valuesIn = ({ world }: typeof west) =>
    world
      .query({ match: 'center' })
      .box(0, -1e6, 40, 1e6)
      .toArray()
      .sort((a, b) => a - b)
      .map((id) => world.tableOf(id)?.get(id));
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const exchange = async (ms = 50) => {
    now += ms;
    east.world.tick();
    await undefined;
    west.world.tick();
    await undefined;
  };
  return { ...east, west: west.world, line, viewer, exchange, owned: () => valuesIn(east), seen: () => valuesIn(west) };
}

test.each([1, 2, 3])('ghosts have exact values through any motion and lost frames, with seed %i', async (seed) => {
  const random = new Random(seed);
  const { world, tables, line, exchange, owned, seen } = await createRealm();
  const coordinate = () => random.pick([0, -0, 1e-300, random.between(-1e5, 1e5), random.between(-30, 30)]);
  const step = () => random.pick([0, 0.25, random.between(-1, 1)]);
  const place = (is3D: boolean) => ({ x: random.between(0, 60), y: coordinate(), ...(is3D && { z: coordinate() }) });
  const spawn = () => {
    const at = random.integer(0, tables.length - 1);
    const [table, is3D] = [tables[at] as (typeof tables)[2], at >= 2];
    return { table, is3D, id: table.spawn(place(is3D) as never), steps: [step(), step(), step()] };
  };
  const entities = Array.from({ length: 200 }, spawn);
  for (let tick = 1; tick <= 60; tick++) {
    const restingShare = random.pick([0, 0, 0.3, 1]);
    for (const [at, { table, is3D, id, steps }] of entities.entries()) {
      if (random.chance(restingShare)) continue;
      const { x, y, z } = table.get(id) as { x: number; y: number; z: number };
      world.move(id, Math.abs(x + steps[0]), y + steps[1], is3D ? z + steps[2] : undefined);
      if (random.chance(0.05)) steps[random.integer(0, 2)] = step();
      if (random.chance(0.03)) table.set(id, place(is3D));
      if (random.chance(0.02)) world.teleport(id, place(is3D));
      if (random.chance(0.05)) table.set(id, { charge: coordinate(), level: -tick, mask: 2 ** 32 - tick });
      if (random.chance(0.05)) table.set(id, { speed: step(), radius: random.fraction(), label: `at ${tick}` });
      if (random.chance(0.01) && world.despawn(id)) entities[at] = spawn();
    }
    line.isCut = tick % 20 === 10;
    await exchange();
    if (line.isCut) {
      line.isCut = false;
      // The next frame shows the gap, and the one after it is whole.
      for (let round = 0; round < 2; round++) await exchange(600);
    }
    expect(seen()).toEqual(owned());
  }
});

test('a ghost gets each kind of write that is the only one of its tick', async () => {
  const { world, tables, exchange, owned, seen } = await createRealm();
  const [circles] = tables;
  const ids = circles.spawnMany({ x: Array(300).fill(20), y: Array.from({ length: 300 }, (_, at) => at) });
  const raise = (name: 'radius' | 'category' | 'mask') => circles.update([name], (batch) => batch[name].fill(3));
  const writes = [
    () => circles.set(ids[0], 'level', 7),
    () => circles.set(ids[1], 'label', 'new'),
    () => circles.set(ids[2], 'radius', 0.5),
    () => circles.set(ids[3], 'category', 6),
    () => raise('radius'),
    () => raise('category'),
    () => raise('mask'),
    () => {
      circles.set(ids[4], { charge: 9, label: 'moved on' });
      world.move(ids[4], 20, 290);
    },
  ];
  await exchange();
  for (const write of writes) {
    write();
    await exchange();
    expect(seen()).toEqual(owned());
  }
});

test("a client across the border glides through a ghost's move, and not through its teleport", async () => {
  const { world, west, tables, exchange } = await createRealm();
  const id = tables[0].spawn({ x: 10, y: 0 });
  const [observer, replica] = [west.observe({ x: -1, y: 0, radius: 30 }), new Replica()];
  const halfwayAfter = async (write: () => void) => {
    write();
    await exchange();
    replica.apply(observer.encode());
    return replica.sample(id, replica.tick - 0.5)?.x;
  };
  await halfwayAfter(() => {});
  expect(await halfwayAfter(() => world.move(id, 12, 0))).toBe(11);
  expect(await halfwayAfter(() => world.teleport(id, { x: 14, y: 0 }))).toBe(12);
  expect(await halfwayAfter(() => world.move(id, 16, 0))).toBe(15);
});

test('a ghost that repeats its step takes about one byte', async () => {
  const { tables, viewer, exchange } = await createRealm();
  const [circles] = tables;
  for (let at = 0; at < 2000; at++) circles.spawn({ x: at % 40, y: at / 8, speed: (at % 7) / 64 + 0.01 });
  let before = 0;
  for (let tick = 0; tick < 20; tick++) {
    if (tick === 10) before = viewer.stats().bytesReceived;
    circles.advance({ y: 'speed' }, 1);
    await exchange();
  }
  expect((viewer.stats().bytesReceived - before) / 10 / 2000).toBeLessThan(1.5);
});
