import { Replica } from 'hinterland/replica';
import { startWorkers } from 'hinterland/workers';
import { expect, test } from 'vitest';
import { FAR, flip, open, savedRow, temporaryDirectory, UNIT } from '../persistence/support.js';
import { EVERYWHERE } from '../support/fixture.js';
import { ascending, times } from '../support/lists.js';
import { contentsOf, expectError } from '../support/refusals.js';
import { createFlags, expectRejection, workersFor } from './support.js';

async function setUp(count = 20, threads = 2) {
  const path = await savedRow(count);
  const world = await open(path);
  const workers = await workersFor(world, threads);
  const runOnFirst = (name: string, ...args: unknown[]) => world.share(() => workers.runOn(0, name, ...args));
  const resident = () => {
    world.stats();
    return world.query({ resident: true }).box(-1, -1, Infinity, 1).toArray();
  };
  return { path, world, workers, runOnFirst, resident };
}

test('observers on workers walk through cold land, which is evicted behind them', async () => {
  const { world, workers, resident } = await setUp();
  const cameras = times(2, () => workers.observe({ x: 0, y: 0, radius: 5 }));
  const replicas = times(2, () => new Replica());
  for (let n = 0; n < 20; n++) {
    const stops = [n, 19 - n];
    for (const side of [0, 1]) cameras[side].moveTo(stops[side] * FAR, 0);
    const packets = await world.share(() => workers.encode(cameras));
    for (const side of [0, 1]) {
      replicas[side].apply(packets[side]);
      expect([replicas[side].size, replicas[side].has(stops[side] + 1)]).toEqual([1, true]);
    }
    expect(resident()).toEqual(ascending(stops.map((stop) => stop + 1)));
  }
  expect(world.stats()).toMatchObject({ observers: 2, packets: 40 });
  await workers.close();
  expect(resident()).toEqual([]);
});

test('a late poll on a worker reports what was written, saved and evicted meanwhile', async () => {
  const { world, workers } = await setUp();
  const observer = workers.observe({ x: 0, y: 0, radius: 5, always: [2] });
  const poll = async () => (await world.share(() => workers.poll([observer])))[0];
  expect(ascending([...(await poll()).entered])).toEqual([1, 2]);
  world.tables[0].set(2, { x: FAR * 50, hp: 9 });
  world.move(3, 1, 1);
  for (let round = 0; round < 12; round++) {
    world.move(9, FAR * 8, round);
    world.tick();
    await world.checkpoint();
  }
  const { entered, left, changed } = await poll();
  expect([[...entered], [...left], [...changed]]).toEqual([[3], [], [2]]);
});

test.each(['a cave', 'no space'])(
  "a task's feed misses nothing that is spawned in %s and then saved",
  async (place) => {
    const { world, runOnFirst } = await setUp();
    const poll = () => runOnFirst('pollFeed', { any: 1 << 9 });
    const [units, items] = [world.table('unit', UNIT), world.table('item', { shape: 'none' })];
    const space = world.space('cave');
    await poll();
    const spawned = times(5000, (n) =>
      place === 'a cave'
        ? units.spawn({ x: n % 100, y: 0, category: 1 << 9 }, { space })
        : items.spawn({ category: 1 << 9 }),
    );
    await world.checkpoint();
    world.query().box(-1, -1, Infinity, 1).count();
    await world.checkpoint();
    expect(await poll()).toMatchObject({ spawned: { length: spawned.length }, changed: [], despawned: [] });

    world.despawn(spawned[0]);
    await world.checkpoint();
    expect(await poll()).toEqual({ spawned: [], changed: [], despawned: [spawned[0]] });
  },
);

test('threads that all load at once, while the world grows and saves, each read all of it', async () => {
  const world = await open(temporaryDirectory());
  const ids = [...world.table('unit', UNIT).spawnMany({ x: times(30_000, (n) => n / 3), y: 0 })];
  await world.checkpoint();
  const workers = await workersFor(world, 3);
  for (let round = 0; round < 3; round++) {
    world.move(1, 0, round);
    const walks = await world.share(async () => {
      const walking = workers.run('walk', {}, [['box', ...EVERYWHERE]]);
      await world.checkpoint();
      expect(world.query().box(5000, -1, Infinity, 1).count()).toBe(15_000);
      return walking;
    });
    for (const walk of walks) expect(ascending(walk as number[])).toEqual(ids);
    expect(world.stats().clusters).toBe(0);
  }
  world.validate();
});

test("the world's own thread loads while a task is reading", async () => {
  const { world, workers } = await setUp();
  const { flags, reached, release } = createFlags();
  await world.share(async () => {
    workers.runOn(0, 'readUntil', flags);
    await reached();
    expect(world.tables[0].get(20, 'hp')).toBe(19);
    expect(await workers.runOn(1, 'call', ['table', 'unit'], ['get', 19, 'hp'])).toBe(18);
    release();
  });
});

test("a task's walk goes on in a later share, whatever was evicted between", async () => {
  const { runOnFirst, resident } = await setUp();
  const found = (await runOnFirst('take', 3, ['box', ...EVERYWHERE])) as number[];
  expect(resident().length).toBeLessThan(20);
  found.push(...((await runOnFirst('take', 30)) as number[]));
  expect(ascending(found)).toEqual(times(20, (n) => n + 1));
});

test('workers follow upgrades, look-ups, migrations and dropped tables', async () => {
  const { world, workers, runOnFirst } = await setUp();
  const expectSame = async () => expect(await runOnFirst('contents')).toEqual(contentsOf(world).tables);
  await expectSame();
  const units = world.table('unit', { shape: 'circle', fields: { hp: 'f64', name: 'string' }, unique: ['name'] });
  await expectSame();
  const find = (name: string) => runOnFirst('call', ['table', 'unit'], ['find', 'name', name]);
  expect(await find('unit 7;')).toBe(8);
  units.set(8, 'name', 'renamed');
  expect([await find('unit 7;'), await find('renamed')]).toEqual([undefined, 8]);
  world.table('unit', { shape: 'sphere' }, { migrate: (row) => ({ ...row, z: row.hp }) });
  await expectSame();
  const observer = workers.observe({ x: 0, y: 0, radius: 5, tables: world.tables });
  world.dropTable('unit');
  world.table('unit', UNIT).spawn({ x: 0, y: 0 });
  await expectSame();
  expect((await world.share(() => workers.poll([observer])))[0].entered).toHaveLength(0);
});

test("a reader's workers see each refresh, which is refused during a share", async () => {
  const { path, world } = await setUp(2, 1);
  const reader = await open(path, { readOnly: true });
  const workers = await workersFor(reader, 1);
  const look = () => reader.share(() => workers.runOn(0, 'walk', {}, [['circle', -999, 0, 5]]));
  expect(await look()).toEqual([]);
  world.move(1, -999, 0);
  await world.checkpoint();
  await reader.share(() => expectError(() => reader.refresh(), 'WRITE_LOCKED'));
  reader.refresh();
  expect(await look()).toEqual([1]);
});

test('damage that a worker comes to rejects the share, and the workers carry on', async () => {
  const path = await savedRow();
  flip(path, Buffer.from('unit 7;', 'utf16le'));
  const world = await open(path);
  const workers = await workersFor(world, 1);
  const has = (id: number) => world.share(() => workers.runOn(0, 'call', ['has', id]));
  expect((await expectRejection(has(8), 'WORKER_FAILED')).cause).toMatchObject({ code: 'CORRUPT' });
  expect([await has(9), await has(99)]).toEqual([true, false]);
});

test('a worker that dies does not hold up loads, and closing the world stops the others', async () => {
  const { world, workers, runOnFirst } = await setUp();
  await expectRejection(runOnFirst('exit'), 'WORKER_FAILED');
  expect(await world.share(() => workers.runOn(1, 'call', ['has', 5]))).toBe(true);
  await world.close();
  await expectRejection(runOnFirst('ticks'), 'CLOSED');
  await expectRejection(startWorkers(world), 'CLOSED');
});

test('a worker finds an id that it once found dead, after that id was spawned, saved and evicted', async () => {
  const { world, workers, resident } = await setUp();
  const observer = workers.observe({ x: 0, y: 0, radius: 5, always: [100] });
  const poll = async () => (await world.share(() => workers.poll([observer])))[0];
  expect([...(await poll()).entered]).toEqual([1]);
  world.tables[0].spawn({ id: 100, x: FAR * 50, y: 0 });
  await world.checkpoint();
  expect(resident()).toEqual([1]);
  expect([...(await poll()).entered]).toEqual([100]);
});
