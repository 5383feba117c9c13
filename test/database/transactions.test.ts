import { type SpaceHandle, World } from 'hinterland';
import { expect, onTestFinished, test, vi } from 'vitest';
import { REBASE_BY } from '../../storage/entities/clock.js';
import { createRealm } from '../packets/realm.js';
import { FAR, open, savedRow, temporaryDirectory, UNIT } from '../persistence/support.js';
import { leapTowardsRebase } from '../support/clock.js';
import { createFixture, describeKinds } from '../support/fixture.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { contentsOf, expectError, expectRefusal, untyped } from '../support/refusals.js';
import { undone } from './support.js';

const NO_EVENTS = { entered: [], left: [], changed: [] };

test('a transaction sees its own writes, keeps them, and returns its result', () => {
  const { world, table, query, add } = createFixture();
  const id = world.transaction(() => {
    const made = add(1, 1);
    table.set(made, 'hp', 7);
    world.move(made, 500, 500);
    expect(query.circle(500, 500, 1).toArray()).toEqual([made]);
    return made;
  });
  expect(table.get(id)).toMatchObject({ x: 500, hp: 7 });
});

describeKinds(({ setUp }) => {
  test('every kind of write is undone, and an observer sees nothing of it', () => {
    const { world, table, add, at, scatter } = setUp();
    const ids = scatter(300, 100);
    for (const id of ids) table.set(id, { hp: id, name: `unit ${id}` });
    const observer = world.observe({ x: 50, y: 50, radius: 60 });
    const feed = world.changes();
    const writes = [
      () => table.set(ids[0], { ...at(900, 900, 40), hp: 1, name: 'other', category: 6 }),
      () => world.move(ids[1], -700, 3),
      () => world.moveMany(ids, ids.toReversed(), ids),
      () => world.despawn(ids[2]) && add(5, 5, 0, { id: ids[2] }),
      () => table.spawnMany({ ...at(3, 3), hp: times(200, () => 1) }).fill(0),
      () => table.update(['hp'], ({ hp }) => void hp.fill(9)),
      () => table.advance({ x: 'hp' }, 0.5),
      () => table.clear(),
      () => world.clear(),
    ];
    const [before, hash] = [contentsOf(world), world.hash()];
    observer.poll();
    feed.poll();
    for (const write of [...writes, () => writes.map((each) => each())]) {
      undone(world, write);
      world.validate();
      expect(contentsOf(world)).toEqual(before);
      expect(world.hash()).toBe(hash);
      expect(observer.poll()).toEqual(NO_EVENTS);
      expect(feed.poll()).toEqual({ spawned: [], changed: [], despawned: [] });
    }
  });
});

test('a long moveMany is undone across tables, with repeated and parked ids', () => {
  const world = new World({ cellSize: 16 });
  const [units, walls] = [world.table('unit', UNIT), world.table('wall', { shape: 'box3', precision: 'f32' })];
  const ids = times(3000, (x) =>
    x % 3 ? units.spawn({ x, y: 1 }) : walls.spawn({ minX: x, minY: 0, minZ: 0, maxX: x + 2, maxY: 1, maxZ: 5 }),
  );
  world.park(ids[1]);
  const listed = [...ids, ...ids.slice(500, 1500)];
  const [before, feed] = [contentsOf(world), world.changes()];
  feed.poll();
  undone(world, () => world.moveMany(listed, listed.toReversed(), listed));
  world.validate();
  expect(contentsOf(world)).toEqual(before);
  expect(feed.poll()).toEqual({ spawned: [], changed: [], despawned: [] });
});

test('a write just before an undone one is still reported', () => {
  const { world, table, add } = createFixture();
  const id = add(0, 0);
  const observer = world.observe({ x: 0, y: 0, radius: 50 });
  observer.poll();
  world.move(id, 2, 2);
  undone(world, () => world.despawn(id));
  expect(observer.poll()).toEqual({ ...NO_EVENTS, changed: [id] });
  expect(table.get(id, 'x')).toBe(2);
});

test('an inner transaction can fail alone, and an outer one undoes an inner success', () => {
  const { world, table, add } = createFixture();
  const id = add(0, 0);
  world.transaction(() => {
    table.set(id, 'hp', 1);
    undone(world, () => table.set(id, { hp: 2, name: 'inner' }));
  });
  undone(world, () => world.transaction(() => table.set(id, 'hp', 3)));
  expect(table.get(id)).toMatchObject({ hp: 1, name: '' });
});

test('commands are dropped, and those that were flushed or cleared are queued again', () => {
  const { world, table, add, at } = createFixture();
  const [kept, doomed] = [add(0, 0), add(1, 1)];
  const born = world.commands.spawn(table, at(2, 2));
  world.commands.set(kept, 'hp', 5);
  world.commands.despawn(doomed);
  undone(world, () => world.commands.despawn(born));
  undone(world, () => world.commands.flush());
  undone(world, () => world.clear());
  world.commands.set(born, 'hp', 6);
  expect([...table]).toEqual([kept, doomed]);
  world.tick();
  expect([...table].map((id) => [id, table.get(id, 'hp')])).toEqual([
    [kept, 5],
    [born, 6],
  ]);
});

test('events are sent in order if it succeeds, and never if it fails', () => {
  const { world, spawn, connect } = createRealm();
  const hero = spawn(0);
  const client = connect({ follow: hero, radius: 10 });
  client.sync();
  const say = (text: string) => world.emit({ from: hero }, 'say', text);
  say('a');
  world.transaction(() => {
    say('b');
    undone(world, () => {
      say('never');
      client.observer.configure({ radius: 9 });
      world.despawn(hero);
    });
    say('c');
  });
  expect(client.hear()).toEqual(['a', 'b', 'c'].map((text) => ['say', text]));
});

test('a look at the past inside an undone transaction leaves the history right', () => {
  const world = new World();
  const id = world.table('unit', { shape: 'circle', history: 5 }).spawn({ x: 0, y: 0 });
  const foundAt = (x: number) => world.query().at(world.ticks).circle(x, 0, 1).toArray();
  world.tick();
  undone(world, () => {
    world.move(id, 900, 0);
    expect(foundAt(0)).toEqual([id]);
  });
  world.tick();
  world.move(id, 50, 0);
  expect([foundAt(0), foundAt(900)]).toEqual([[id], []]);
});

test('an entity keeps its past when another had its id inside an undone transaction', () => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle', history: 5 });
  const id = units.spawn({ x: 0, y: 0 });
  const foundAt = (x: number) => world.query().at(1).circle(x, 0, 1).toArray();
  world.tick();
  world.move(id, 50, 0);
  undone(world, () => {
    world.despawn(id);
    units.spawn({ id, x: 900, y: 0 });
    expect(foundAt(0)).toEqual([]);
  });
  expect([foundAt(0), foundAt(50), foundAt(900)]).toEqual([[id], [], []]);
});

test('a transaction that runs out of memory is undone', () => {
  const { world, add, scatter } = createFixture('circle', 'f64', { maxBytes: 2 ** 20 });
  const ids = scatter(2000, 300);
  const churn = () => {
    for (const id of ids) world.despawn(id);
    for (let count = 0; ; count++) add(count * 64, 1000, 0, { name: 'filler' });
  };
  for (let round = 0; round < 3; round++) expectRefusal(world, () => world.transaction(churn), 'OUT_OF_MEMORY');
  expect(world.stats().reservedBytes).toBeLessThanOrEqual(2 ** 20);
});

test('undoing stays within maxBytes, however full and fragmented the world is', () => {
  const random = new Random(1);
  let undoneWrites = 0;
  for (let round = 0; round < 60; round++) {
    const maxBytes = random.integer(6, 24) * 2 ** 16;
    const world = new World({ maxBytes, cellSize: 16 });
    const units = world.table('unit', { ...UNIT, index: random.chance(0.5) ? ['hp'] : [] });
    const [span, longest] = [10 ** random.integer(1, 5), random.pick([0, 200])];
    const spawn = (space = world.space('main')): number => {
      const [x, y, hp, length] = [span, span, 999, longest].map((most) => random.integer(0, most));
      return units.spawn({ x, y, hp, name: 'n'.repeat(length) }, { space });
    };
    const fill = (ids: number[], space?: SpaceHandle): void => {
      for (;;) ids.push(spawn(space));
    };
    const cave = world.space('cave');
    const ids: number[] = [];
    expectError(() => fill(ids, cave), 'OUT_OF_MEMORY');
    for (const id of ids.splice(random.integer(0, ids.length))) world.despawn(id);
    const write = random.pick<(id: number) => unknown>([
      (id) => world.despawn(id),
      (id) => world.move(id, random.integer(0, 1e5), 0),
      (id) => units.set(id, { name: '', hp: 5 }),
      (id) => world.park(id),
      () => cave.drop(),
    ]);
    const hash = world.hash();
    const churn = (): void => {
      for (const id of ids.filter(() => random.chance(0.2))) {
        write(id);
        undoneWrites++;
      }
      fill([]);
    };
    expectError(() => world.transaction(churn), 'OUT_OF_MEMORY');
    world.validate();
    expect(world.hash()).toBe(hash);
    expect(world.stats().reservedBytes).toBeLessThanOrEqual(maxBytes);
  }
  expect(undoneWrites).toBeGreaterThan(1000);
});

test('undoing stays within maxBytes when a look-up comes back less tightly packed than it was', () => {
  const maxBytes = 2 ** 21;
  const world = new World({ maxBytes });
  const units = world.table('unit', { shape: 'circle', fields: { key: 'u32' }, index: ['key'] });
  const random = new Random(1);
  const keys = times(12_000, () => random.integer(1, 2 ** 30));
  const ids = units.spawnMany({ x: keys.map((key) => key % 100), y: 0, key: keys });
  const fill = (): void => {
    for (;;) units.spawn({ x: 0, y: 0 });
  };
  const spare = units.spawnMany({ x: times(2000, () => 500), y: 0 });
  expectError(fill, 'OUT_OF_MEMORY');
  for (const id of spare) world.despawn(id);
  const inKeyOrder = [...keys.keys()].sort((a, b) => keys[a] - keys[b]);
  const clearKeys = (): void => {
    for (const row of inKeyOrder) units.set(ids[row], 'key', 0);
    fill();
  };
  expectRefusal(world, () => world.transaction(clearKeys), 'OUT_OF_MEMORY');
  expect(world.stats().reservedBytes).toBeLessThanOrEqual(maxBytes);
});

test('undoing stays within maxBytes when long strings come back', () => {
  const maxBytes = 2 ** 22;
  const world = new World({ maxBytes });
  const notes = world.table('note', { shape: 'circle', fields: { text: 'string' } });
  const ids = times(20, () => notes.spawn({ x: 0, y: 0, text: 'a'.repeat(50_000) }));
  const eraseAndGrow = (): void => {
    for (const id of ids) notes.set(id, 'text', '');
    for (let n = 0; ; n++) notes.spawn({ x: n, y: 0 });
  };
  expectRefusal(world, () => world.transaction(eraseAndGrow), 'OUT_OF_MEMORY');
  expect(world.stats().reservedBytes).toBeLessThanOrEqual(maxBytes);
});

test('an undone write keeps a reborn entity new, after the stamps have been lowered', () => {
  const { world, table, add } = createFixture();
  const id = add(0, 0);
  const { clock } = Reflect.get(world, 'store');
  leapTowardsRebase(world, 1);
  const observer = world.observe({ x: 0, y: 0, radius: 5 });
  for (let hp = 0; hp < 3; hp++) {
    table.set(id, 'hp', hp);
    observer.poll();
  }
  expect(clock.rebasedBy).toBe(REBASE_BY);
  world.despawn(id);
  table.spawn({ id, x: 0, y: 0 });
  undone(world, () => table.set(id, 'hp', 9));
  expect(observer.poll()).toEqual({ entered: [id], left: [id], changed: [] });
});

test('undoing stays within maxBytes when dropped spaces come back', () => {
  const maxBytes = 2 ** 20;
  const world = new World({ maxBytes });
  const units = world.table('unit', UNIT);
  const spaces = times(2000, (n) => world.space(`cave ${n}`));
  const fill = (): void => {
    for (;;) units.spawn({ x: 0, y: 0 });
  };
  for (let n = 0; n < 200; n++) units.spawn({ x: n * FAR, y: FAR });
  expectError(fill, 'OUT_OF_MEMORY');
  // Undoing a spawn frees its lane, but not the larger page that it has made its cluster take.
  const dropAndGrow = (): void => {
    for (const space of spaces) space.drop();
    for (let n = 0; ; n++) units.spawn({ x: Math.floor(n / 60) * FAR, y: FAR });
  };
  expectRefusal(world, () => world.transaction(dropAndGrow), 'OUT_OF_MEMORY');
  expect(world.spaces.length).toBe(spaces.length + 1);
  expect(world.stats().reservedBytes).toBeLessThanOrEqual(maxBytes);
});

test('a transaction gives back the memory that it set aside, whether it succeeds or not', () => {
  const { world, add } = createFixture('circle', 'f64', { maxBytes: 2 ** 19 });
  const id = add(0, 0);
  for (let round = 0; round < 200; round++) {
    world.transaction(() => world.transaction(() => world.move(id, round % 2, 0)));
    undone(world, () => world.despawn(id));
  }
  expect(world.has(id)).toBe(true);
});

test.each(['in memory', 'on disk'])('a world %s closes if the system refuses the memory for an undo', async (kind) => {
  const path = temporaryDirectory();
  const saved = kind === 'on disk' ? await open(path) : undefined;
  const world = saved ?? new World();
  const units = world.table('unit', UNIT);
  const id = units.spawn({ x: 0, y: 0, name: 'n'.repeat(2 ** 21) });
  await saved?.checkpoint();
  const fail = (): void => {
    world.meta.set('half', true);
    units.set(id, 'name', '');
    // The pages of these stay large after the undo, in the block that the name has left.
    for (let n = 0; n < 63; n++) units.spawn({ x: 0, y: 0 });
    for (let n = 0; n < 30_000; n++) units.spawn({ x: n * FAR, y: 0 });
    const grow = vi.spyOn(WebAssembly.Memory.prototype, 'grow').mockImplementation(() => {
      throw new RangeError('refused');
    });
    onTestFinished(() => grow.mockRestore());
    throw new Error('planned');
  };
  expectError(() => world.transaction(fail), 'OUT_OF_MEMORY');
  for (const use of [() => world.size, () => units.get(id), () => world.meta.get('half'), () => world.tick()])
    expectError(use, 'CLOSED', 'could not be undone');
  vi.restoreAllMocks();
  if (saved === undefined) return;
  await saved.close();
  const reopened = await open(path);
  reopened.validate();
  expect([reopened.size, reopened.meta.get('half')]).toEqual([1, undefined]);
  expect(reopened.table('unit', UNIT).get(id, 'name')).toHaveLength(2 ** 21);
});

test('what cannot be undone is refused', () => {
  const { world, table, add } = createFixture();
  const id = add(0, 0);
  const [observer, feed, snapshot] = [world.observe({ follow: id, radius: 1 }), world.changes(), world.snapshot()];
  const calls = [
    () => world.tick(),
    () => observer.poll(),
    () => observer.encode(),
    () => world.encode([observer]),
    () => feed.poll(),
    () => world.table('other', UNIT),
    () => world.snapshot(),
    () => world.restore(snapshot),
    () => world.dispose(),
  ];
  for (const call of calls) {
    const writeAndCall = () => {
      table.set(id, 'hp', 1);
      call();
    };
    expectRefusal(world, () => world.transaction(writeAndCall), 'IN_TRANSACTION');
  }
  expectRefusal(world, () => world.transaction(async () => add(0, 0)), 'ASYNC_CALLBACK');
  expectRefusal(world, () => world.transaction(() => Promise.resolve(add(0, 0))), 'ASYNC_CALLBACK');
  expectError(() => world.transaction(untyped(1)), 'INVALID_VALUE');
  expect(world.transaction(() => world.table('unit', UNIT))).toBe(table);
});

test('a persistent world saves nothing of an undone transaction, even one that cleared cold land', async () => {
  const path = await savedRow();
  const world = await open(path);
  const units = world.table('unit', UNIT);
  world.meta.set('kept', 1);
  const [before, hash] = [contentsOf(world), world.hash()];
  await world.checkpoint();
  undone(world, () => {
    world.checkpoint();
    world.move(1, 7 * FAR, 0);
    world.meta.delete('kept');
    world.meta.set('added', 2);
    units.clear();
    units.spawn({ x: 0, y: 0 });
    world.clear();
  });
  for (const call of [
    () => world.dropTable('unit'),
    () => world.table('unit', { ...UNIT, history: 2 }),
    () => world.table('unit', UNIT, { version: 3 }),
  ])
    expectError(() => world.transaction<unknown>(call), 'IN_TRANSACTION');
  expect(world.hash()).toBe(hash);
  await world.close();
  const reopened = await open(path);
  reopened.validate();
  expect(contentsOf(reopened)).toEqual(before);
});

test('an update that writes a few rows of each batch is undone', () => {
  const { world, table, scatter } = createFixture();
  scatter(3000, 100);
  const before = world.hash();
  undone(world, () =>
    table.update(['x', 'hp'], ({ count, x, hp }) => {
      x[0] += 500;
      hp[count - 1] = 9;
    }),
  );
  expect(world.hash()).toBe(before);
  world.validate();
});
