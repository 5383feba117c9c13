import { setImmediate, setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CELL_SIZE } from '../support/fixture.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { contentsOf } from '../support/refusals.js';
import { FAR, open, savedRow, temporaryDirectory, UNIT } from './support.js';

/** Makes a checkpoint yield after every step of its work. */
function useFastClock(): void {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 3));
  onTestFinished(() => clock.mockRestore());
}

test.each([1, 2, 3])('a checkpoint saves one instant, whatever happens between its slices: seed %d', async (seed) => {
  const path = temporaryDirectory();
  const world = await open(path);
  const reader = await open(path, { readOnly: true });
  const random = new Random(seed);
  const units = world.table('unit', UNIT);
  const scraps = world.table('scrap', UNIT);
  const row = () => ({ x: random.between(0, FAR * 3), y: 0, name: 'n'.repeat(random.integer(0, 9)) });
  const write = () => {
    const id = random.integer(1, 900);
    if (world.tableOf(id) === scraps || random.chance(0.2)) world.despawn(id);
    else if (world.has(id)) units.set(id, row());
    else random.pick([units, units, scraps]).spawn({ id, ...row() });
    world.meta.set(`key ${id % 7}`, String(id).repeat(500));
  };
  const meddle = [write, write, write, write, () => world.tick(), () => world.stats()];
  const finishing = [() => world.validate(), () => scraps.clear(), () => world.clear()];
  useFastClock();
  let turns = 0;
  for (let round = 0; round < 12; round++) {
    times(world.size < 300 || round % 4 === 0 ? 800 : 10, write);
    const expected = contentsOf(world);
    let isSaved = false;
    world.checkpoint().then(() => (isSaved = true));
    for (let turn = 0; !isSaved; turn++, turns++) {
      await setImmediate();
      if (turn < 60) random.pick(meddle)();
      if (turn === 5) finishing[round % 6]?.();
    }
    reader.refresh();
    reader.validate();
    expect(contentsOf(reader).found).toEqual(expected.found);
    for (const { name, rows } of expected.tables)
      expect(rows.map(({ id }) => reader.table(name, UNIT).get(id))).toEqual(rows);
    expect([...reader.meta.entries('')]).toEqual(expected.meta);
  }
  expect(turns).toBeGreaterThan(100);
});

test('regions that every tick writes to stay in memory across checkpoints, until the writes stop', async () => {
  const world = await open(await savedRow());
  const resident = () => world.query({ resident: true }).box(-1, -1, Infinity, 1).toArray();
  for (let tick = 0; tick < 10; tick++) {
    world.move(3, FAR * 2 + tick / 10, 0);
    if (tick === 9) world.move(5, FAR * 4 + 1, 0);
    world.tick();
  }
  await world.checkpoint();
  expect(resident()).toEqual([3]);
  times(24, () => world.tick());
  expect(resident()).toEqual([]);
});

test('no call evicts much at once, and ticks evict the rest', async () => {
  const world = await open(temporaryDirectory());
  const count = 100_000;
  world.table('unit', UNIT).spawnMany({ x: times(count, (n) => n / 10), y: 0 });
  const feed = world.changes();
  feed.poll();
  await world.checkpoint();
  feed.dispose();
  const resident = () => world.query({ resident: true }).box(-1, -1, Infinity, 1).count();
  expect(resident()).toBeGreaterThan(count / 2);
  times(24, () => world.tick());
  expect(resident()).toBe(0);
});

test.each(['tables', 'any'])('a feed with `%s` keeps in memory only the regions that have its entities', async (by) => {
  const world = await open(await savedRow());
  const players = world.table('player', UNIT);
  const player = players.spawn({ x: 1, y: 0, category: 1 << 9 });
  const feed = world.changes(by === 'any' ? { any: 1 << 9 } : { tables: [players] });
  const resident = () => world.query({ resident: true }).box(-1, -1, Infinity, 1).toArray();
  const readEverything = async () => {
    world.query().box(-1, -1, Infinity, 1).count();
    await world.checkpoint();
  };
  expect(feed.poll().spawned).toEqual([player]);
  await readEverything();
  expect(resident()).toEqual([1, player]);

  const second = players.spawn({ x: FAR * 2, y: 0, category: 1 << 9 });
  world.move(player, FAR * 4, 0);
  await readEverything();
  expect(feed.poll()).toEqual({ spawned: [second], changed: [player], despawned: [] });
  await readEverything();
  expect(resident()).toEqual([3, 5, player, second]);
});

test.each(['a cave', 'no space'])('a feed misses nothing that is spawned in %s and then saved', async (place) => {
  const world = await open(await savedRow());
  const feed = world.changes({ any: 1 << 9 });
  feed.poll();
  const spawned = times(5000, (n) =>
    place === 'a cave'
      ? world.table('unit', UNIT).spawn({ x: n % 100, y: 0, category: 1 << 9 }, { space: world.space('cave') })
      : world.table('item', { shape: 'none' }).spawn({ category: 1 << 9 }),
  );
  await world.checkpoint();
  world.query().box(-1, -1, Infinity, 1).count();
  await world.checkpoint();
  expect(new Set(feed.poll().spawned).size).toBe(spawned.length);
});

test('`pairs` of a `resident` cursor starts from what was in memory, whatever its partner loads', async () => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const step = CELL_SIZE / 2;
  const [x, y] = [times(200 ** 2, (n) => (n % 200) * step), times(200 ** 2, (n) => Math.floor(n / 200) * step)];
  writer.table('unit', UNIT).spawnMany({ x, y, radius: step * 0.6 });
  await writer.close();

  for (const memoryBudget of [2 ** 20, 2 ** 28]) {
    const world = await open(path, { memoryBudget, readOnly: true });
    world
      .query()
      .circle(100 * step, 100 * step, 50 * step)
      .count();
    const resident = world.query({ resident: true });
    const unpaired = new Set(resident.box(0, 0, Infinity, Infinity).toArray());
    const before = new Set(unpaired);
    let strangers = 0;
    resident.pairs((first, second) => {
      if (!before.has(first)) strangers++;
      unpaired.delete(first);
      unpaired.delete(second);
    }, world.query());
    expect({ strangers, unpaired: unpaired.size }).toEqual({ strangers: 0, unpaired: 0 });
    await world.close();
  }
});

test('`pairs` loads only the regions that have something for its filter', async () => {
  const world = await open(await savedRow(), { memoryBudget: 2 ** 24 });
  const units = world.table('unit', UNIT);
  const player = units.spawn({ x: FAR * 2, y: 0, category: 1 << 9 });
  const pairs: number[][] = [];
  world.query({ any: 1 << 9 }).pairs((first, second) => pairs.push([first, second]), world.query());
  expect(pairs).toEqual([[player, 3]]);
  expect(world.query({ resident: true }).box(-1, -1, Infinity, 1).toArray()).toEqual([3, player]);
});

test('a tick near the end of the interval starts the checkpoint', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const checkpointInterval = 1e6;
  const world = await open(await savedRow(), { checkpointInterval });
  world.move(1, 1, 1);
  clock.mockReturnValue(checkpointInterval * 0.9);
  world.tick();
  await setTimeout(50);
  expect(world.stats().checkpoints).toBe(0);
  clock.mockReturnValue(checkpointInterval * 0.95);
  world.tick();
  await vi.waitUntil(() => world.stats().checkpoints === 1, { timeout: 30_000 });
});

test('a region that is written by id outlasts those that were loaded after it', async () => {
  const count = 200;
  const world = await open(await savedRow(count), { memoryBudget: 2 ** 17 });
  const units = world.table('unit', UNIT);
  const resident = () => world.query({ resident: true }).box(-1, -1, Infinity, 1).toArray();
  for (let id = 1; id <= 10; id++) units.get(id, 'hp');
  units.set(1, 'hp', 9);
  await world.checkpoint();
  for (let id = 11; id <= count && resident().includes(2); id++) units.get(id, 'hp');
  expect(resident()).not.toContain(2);
  expect(resident()).toContain(1);
});
