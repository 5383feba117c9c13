import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { ascending, times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { FAR, open, runScript, temporaryDirectory, UNIT } from './support.js';

function runWithGc(script: string) {
  const { stdout, stderr } = runScript(temporaryDirectory(), script, { flags: ['--expose-gc'] });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

const OPEN = `
  const world = await openWorld(path, { cellSize: 16, memoryBudget: 2 ** 18, checkpointInterval: Infinity });
  const units = world.table('unit', UNIT);
  const heapUsed = async () => {
    // Node runs the callbacks of one FinalizationRegistry in each turn, and what they release needs another collection.
    for (let pass = 0; pass < 8; pass++) await new Promise((resolve) => setTimeout(resolve, gc()));
    return process.memoryUsage().heapUsed;
  };`;

test.each([
  ['an observer', 'world.observe({ x: 0, y: 0, radius: 50 })', 'poll()'],
  ['a change feed', 'world.changes()', 'poll()'],
  ['a cursor', 'world.query().circle(0, 0, 50)', 'moveNext()'],
])('memory stays flat under writes while %s is left unread', (_, create, read) => {
  const { heapGrowth, residentBytes } = runWithGc(`${OPEN}
    units.spawnMany({ x: [1, 2, 3], y: 0 });
    globalThis.reader = ${create};
    reader.${read};
    let row = 0;
    const write = async (rounds) => {
      for (let round = 0; round < rounds; round++) {
        units.spawnMany({ x: Array.from({ length: 2000 }, (_, n) => n * 16), y: ++row * 64 });
        world.tick();
        await world.checkpoint();
      }
      return heapUsed();
    };
    const before = await write(15);
    console.log(JSON.stringify({ heapGrowth: (await write(24)) - before, ...world.stats() }));`);
  expect(heapGrowth).toBeLessThan(3 * 2 ** 20);
  expect(residentBytes).toBeLessThan(2 ** 19);
});

test('observers and feeds that are dropped without dispose() release their memory and their cells', () => {
  const { heapGrowth, pinnedBytes } = runWithGc(`${OPEN}
    units.spawnMany({ x: Array.from({ length: 2000 }, (_, n) => n * 16), y: 0 });
    await world.checkpoint();
    const drop = (count) => {
      world.changes().poll();
      for (let n = 0; n < count; n++) world.observe({ x: n, y: 0, radius: 50 })[n % 2 ? 'poll' : 'encode']();
    };
    // Hash tables keep some of the size that they once had.
    drop(10_000);
    const before = await heapUsed();
    drop(10_000);
    console.log(JSON.stringify({ heapGrowth: (await heapUsed()) - before, ...world.stats() }));`);
  expect(heapGrowth).toBeLessThan(2 ** 20);
  expect(pinnedBytes).toBe(0);
});

test('hundreds of unfinished walks stay exact while their land is evicted and other land is loaded', async () => {
  const world = await open(temporaryDirectory());
  const units = world.table('unit', UNIT);
  const groups = times(300, (n) => [...units.spawnMany({ x: times(100, (k) => n * FAR + k / 10), y: 0 })]);
  await world.checkpoint();
  const walks = groups.map((_, n) => {
    const cursor = world.query().circle(n * FAR, 0, 12);
    cursor.moveNext();
    return { cursor, found: [cursor.current.id] };
  });
  expect(world.stats().coldCells).toBeGreaterThan(100);
  for (const { cursor, found } of walks) while (cursor.moveNext()) found.push(cursor.current.id);
  expect(walks.map(({ found }) => ascending(found))).toEqual(groups);
});

test.each([1, 2, 3])('late polls are exact after many checkpoints and evictions, seed %i', async (seed) => {
  const random = new Random(seed);
  const below = (end: number) => Math.floor(random.fraction() * end);
  const world = await open(temporaryDirectory());
  const units = world.table('unit', { ...UNIT, replicate: ['hp'] });
  const model: Record<number, { x: number; bornAt: number; changedAt: number }> = {};
  const ids = times(400, (n) => n + 1);
  let time = 0;
  // Each x is new, so that a move is always a change.
  const somewhere = () => below(600) * FAR + ++time / 2 ** 16;
  const spawn = (id: number) => {
    const x = somewhere();
    units.spawn({ id, x, y: 0 });
    model[id] = { x, bornAt: time, changedAt: time };
  };
  ids.forEach(spawn);
  // These fill the other regions, so that evictions keep the stamps of many entities that no observer saw.
  const crowd = world.table('crowd', { shape: 'circle' });
  const watchers = [20, 100, 250].map((regions) => {
    const options = { x: 300 * FAR, y: 0, radius: regions * FAR + 8, tables: [units] };
    const [observer, sender] = [world.observe(options), world.observe(options)];
    return { ...options, observer, sender, replica: new Replica(), seen: [] as number[], polledAt: 0 };
  });

  for (let round = 0; round <= 60; round++) {
    for (let step = 0; step < 20; step++) {
      const id = ids[below(ids.length)];
      const entity = model[id];
      const action = below(3);
      if (action === 0) {
        world.despawn(id);
        spawn(id);
        continue;
      }
      if (action === 1) entity.x = somewhere();
      world.move(id, entity.x, 0);
      units.set(id, { hp: ++time });
      entity.changedAt = time;
    }
    crowd.spawnMany({ x: times(1000, (n) => n), y: (round + 1) * FAR });
    world.tick();
    await world.checkpoint();
    if (round % 15 !== 0) continue;

    for (const watcher of watchers) {
      if (round > 0 && round < 60 && below(3) === 0) continue;
      const { observer, sender, replica, seen, polledAt } = watcher;
      if (below(2)) {
        watcher.x = below(600) * FAR;
        for (const each of [observer, sender]) each.moveTo(watcher.x, 0);
      }
      const visible = ids.filter((id) => Math.abs(model[id].x - watcher.x) <= watcher.radius);
      const stayed = visible.filter((id) => seen.includes(id) && model[id].bornAt <= polledAt);
      const { entered, left, changed } = observer.poll();
      expect(ascending(entered)).toEqual(visible.filter((id) => !stayed.includes(id)));
      expect(ascending(left)).toEqual(seen.filter((id) => !stayed.includes(id)));
      expect(ascending(changed)).toEqual(stayed.filter((id) => model[id].changedAt > polledAt));
      replica.apply(sender.encode());
      expect(replica.ids()).toEqual(visible);
      expect(visible.map((id) => replica.get(id)?.hp)).toEqual(visible.map((id) => units.get(id, 'hp')));
      Object.assign(watcher, { seen: visible, polledAt: time });
    }
  }
});
