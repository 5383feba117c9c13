import { World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { Game } from '../../docs/examples/tower-defence/game.js';
import { createFixture, describeKinds, EVERYWHERE, type Fixture } from '../support/fixture.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { contentsOf, expectError, expectRefusal, untyped } from '../support/refusals.js';

/** The same writes, queries and ticks every time. Returns what they gave. */
function play({ world, table, query, add }: Fixture) {
  const random = new Random(5);
  return times(6, () => {
    const born = times(80, () => add(random.integer(0, 60), random.integer(0, 60), 0, { name: 'imp' }));
    for (const id of random.subset([...table], 0.1)) world.despawn(id);
    for (const id of random.subset([...table], 0.5)) world.move(id, random.integer(0, 60), random.integer(0, 60));
    world.tick();
    const order = [...query.box(...EVERYWHERE)];
    return { born, order, hash: world.hash(), repaired: world.stats().repairedEntities };
  });
}

describeKinds(({ setUp }) => {
  test('restore brings back entities, meta and queued commands, any number of times', () => {
    const fixture = setUp();
    const { world, table, scatter } = fixture;
    const [first, second] = scatter(500, 60);
    table.set(first, 'name', 'Ælfric');
    world.meta.set('wave', { number: 3 });
    world.commands.despawn(second);
    const [before, snapshot] = [contentsOf(world), world.snapshot()];
    for (let round = 0; round < 3; round++) {
      play(fixture);
      world.meta.delete('wave');
      world.meta.set('later', round);
      if (round === 1) world.clear();
      world.restore(snapshot);
      world.validate();
      expect(contentsOf(world)).toEqual(before);
      world.commands.flush();
      expect(world.has(second)).toBe(false);
    }
  });

  test('after a restore, the same calls give the same ids, walk order and hash', () => {
    const fixture = setUp({ repair: 60 });
    fixture.scatter(900, 60);
    const snapshot = fixture.world.snapshot();
    const first = play(fixture);
    fixture.world.restore(snapshot);
    expect(play(fixture)).toEqual(first);
  });
});

test('an adaptive tick after a restore heeds the queries from before the snapshot, and none since', () => {
  const repairedAfter = (restores: boolean) => {
    const { world, query, table } = createFixture('circle', 'f64', { repair: 'adaptive' });
    const random = new Random(2);
    const scattered = () => times(40_000, () => random.between(0, 16));
    const ids = table.spawnMany({ x: scattered(), y: scattered() });
    world.tick();
    for (const id of ids) if (random.chance(0.9)) world.despawn(id);
    world.tick();
    table.update(['x'], ({ count, x }) => {
      for (let i = 0; i < count; i++) x[i] = 16 - x[i];
    });
    query.circle(8, 8, 0.01).count();
    const snapshot = world.snapshot();
    if (restores) {
      world.tick();
      query.box(...EVERYWHERE).count();
      world.restore(snapshot);
    }
    world.tick();
    world.tick();
    return world.stats().repairedEntities;
  };
  expect(repairedAfter(true)).toBe(repairedAfter(false));
});

describe('a snapshot', () => {
  test('copies the memory in use, not the memory reserved', () => {
    const { world, scatter } = createFixture();
    const empty = world.snapshot();
    scatter(10_000, 160);
    expect(world.snapshot().byteLength).toBeLessThan(world.stats().usedBytes * 1.25);
    world.restore(empty);
    expect(world.snapshot().byteLength).toBeLessThan(4096);
  });

  test('is overwritten when reused, whether the world has grown or shrunk', () => {
    const { world, scatter } = createFixture();
    const [empty, reused] = [world.snapshot(), world.snapshot()];
    for (const count of [10, 20_000, 0, 300]) {
      world.restore(empty);
      scatter(count, 160);
      world.meta.set('count', count);
      const hash = world.hash();
      expect(world.snapshot(reused)).toBe(reused);
      scatter(50, 160);
      world.restore(reused);
      world.validate();
      expect([world.size, world.hash()]).toEqual([count, hash]);
    }
  });

  test('takes no new buffers when reused', () => {
    const { world, scatter } = createFixture();
    scatter(20_000, 160);
    const snapshot = world.snapshot();
    const before = process.memoryUsage().arrayBuffers;
    for (let round = 0; round < 5; round++) world.restore(world.snapshot(snapshot));
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(snapshot.byteLength / 4);
  });

  test('of another world, or anything else, is refused', () => {
    const { world, scatter } = createFixture();
    scatter(20, 60);
    const foreign = createFixture().world.snapshot();
    expectRefusal(world, () => world.restore(foreign), 'INVALID_SNAPSHOT', 'another world');
    expectRefusal(world, () => world.snapshot(foreign), 'INVALID_SNAPSHOT', 'another world');
    for (const value of [undefined, null, 7, {}, new Uint8Array(8)]) {
      expectRefusal(world, () => world.restore(untyped(value)), 'INVALID_SNAPSHOT');
    }
  });

  test('cannot be restored from inside an update', () => {
    const { world, table, scatter } = createFixture();
    const snapshot = world.snapshot();
    scatter(20, 60);
    expectRefusal(world, () => table.update(['hp'], () => world.restore(snapshot)), 'WRITE_LOCKED');
  });
});

describe('a table declared after a snapshot', () => {
  test('comes back empty and usable, and gives the same walk order again', () => {
    const fixture = createFixture();
    const { world, query } = fixture;
    fixture.scatter(300, 60);
    const [snapshot, hash] = [world.snapshot(), world.hash()];
    const extend = () => {
      play(fixture);
      world.table('chest', { shape: 'circle' }).spawnMany({ x: times(200, (i) => i % 50), y: 7 });
      return [play(fixture), [...query.box(...EVERYWHERE)]];
    };
    const first = extend();
    const later = world.snapshot();
    const chests = world.table('chest', { shape: 'circle' });

    world.restore(snapshot);
    world.validate();
    expect([chests.size, [...chests], world.hash()]).toEqual([0, [], hash]);
    expect(extend()).toEqual(first);
    world.restore(later);
    world.validate();
    expect(chests.size).toBe(200);
  });

  test('never breaks the restore of a full world', () => {
    const { world, add } = createFixture('circle', 'f64', { maxBytes: 2 ** 19 });
    const fill = (spawn: (index: number) => unknown) => expectError(() => times(1e5, spawn), 'OUT_OF_MEMORY');
    fill((index) => add(index, 0));
    fill((index) => world.table(`early ${index}`, { shape: 'circle' }));
    const full = world.snapshot();
    world.clear();
    world.restore(full);
    world.clear();
    world.table('late', { shape: 'circle' });
    expectRefusal(world, () => world.restore(full), 'OUT_OF_MEMORY', 'maxBytes');
  });
});

test('a cursor aimed before a restore is stale, and its current hit keeps its values', () => {
  const { world, query, add } = createFixture();
  const snapshot = world.snapshot();
  add(3, 4);
  add(3, 4);
  query.circle(0, 0, 9).moveNext();
  world.restore(snapshot);
  add(1, 1);
  expect([query.current.x, query.current.y]).toEqual([3, 4]);
  expectError(() => query.moveNext(), 'STALE_CURSOR');
  expect(query.circle(0, 0, 9).toArray()).toEqual([1]);
});

test('the tower-defence game is the same with a rollback at every tick', () => {
  const DEPTH = 3;
  const [straight, rolled] = [new Game(1), new Game(1)];
  const { world } = rolled;
  const ring = times(DEPTH, () => world.snapshot());
  const everything = world.changes();
  const mirror = new Map<number, unknown>();
  const step = (tick: number) => {
    world.snapshot(ring[tick % DEPTH]);
    rolled.step();
  };
  for (let tick = 0; tick < 400; tick++) {
    straight.step();
    // Guess wrongly first, as a client does that lacks another player's input.
    world.snapshot(ring[tick % DEPTH]);
    for (const id of world.query().circle(200, 200, 150).toArray()) world.despawn(id);
    rolled.step();
    const from = Math.max(tick - DEPTH + 1, 0);
    world.restore(ring[from % DEPTH]);
    for (let again = from; again <= tick; again++) step(again);
    expect(world.hash(), `tick ${tick}`).toBe(straight.world.hash());

    const { spawned, changed, despawned } = everything.poll();
    for (const id of despawned) mirror.delete(id);
    for (const id of [...spawned, ...changed]) mirror.set(id, world.tableOf(id)?.get(id));
  }
  expect(rolled.score.kills).toBeGreaterThan(10);
  expect(contentsOf(world)).toEqual(contentsOf(straight.world));
  expect([...world.query().box(...EVERYWHERE)]).toEqual([...straight.world.query().box(...EVERYWHERE)]);
  expect(mirror).toEqual(new Map(world.tables.flatMap((table) => [...table].map((id) => [id, table.get(id)]))));
});

test('an empty world can be saved and restored, and keeps its first id', () => {
  const world = new World({ firstId: 500 });
  const snapshot = world.snapshot();
  const table = world.table('unit', { shape: 'circle' });
  expect(table.spawn({ x: 0, y: 0 })).toBe(500);
  world.restore(snapshot);
  expect(table.spawn({ x: 0, y: 0 })).toBe(500);
});
