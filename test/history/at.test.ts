import { type Space, World } from 'hinterland';
import { expect, test } from 'vitest';
import { undone } from '../database/support.js';
import { EVERYWHERE } from '../support/fixture.js';
import { expectError, untyped } from '../support/refusals.js';
import { RUNNER, race } from './support.js';

test('ticks counts the calls of tick() that finished, and a restore takes it back', () => {
  const world = new World();
  const [start, hash] = [world.snapshot(), world.hash()];
  world.tick();
  world.tick();
  world.clear();
  expect([world.ticks, world.hash()]).toEqual([2, hash]);
  const units = world.table('unit', RUNNER);
  units.spawn({ x: 0, y: 0 });
  units.update(['x'], () => expectError(() => world.tick(), 'WRITE_LOCKED'));
  expect(world.ticks).toBe(2);
  world.restore(start);
  expect(world.ticks).toBe(0);
});

test('history is a whole number of ticks, and part of the schema', () => {
  const world = new World();
  for (const history of [-1, 1.5, 1025, Infinity, Number.NaN, untyped('3'), untyped(null)])
    expectError(() => world.table('unit', { shape: 'circle', history }), 'INVALID_SCHEMA', 'history');
  expect(world.table('unit', { shape: 'circle' }).schema.history).toBe(0);
  expectError(() => world.table('unit', { shape: 'circle', history: 3 }), 'SCHEMA_MISMATCH', 'history');
});

test('a shot sees where bodies were, at and between ticks, and writes nothing', () => {
  const { world, ids, shoot } = race();
  const hash = world.hash();
  expect(shoot(5, 50).toArray()).toEqual(ids);
  expect(shoot(5, 80).toArray()).toEqual([]);
  expect(shoot(5.25, 52.5).toArray()).toEqual(ids);
  expect(shoot(5.25, 50).toArray()).toEqual([]);
  expect(shoot(undefined, 80).toArray()).toEqual(ids);
  expect(world.hash()).toBe(hash);
});

test('the last tick is not the present once something has moved', () => {
  const { world, ids, shoot } = race();
  world.move(ids[0], 500, 0);
  expect(shoot(8, 80).toArray()).toEqual(ids);
  world.move(ids[0], 90, 0);
  world.tick();
  expect(shoot(8.5, 85).toArray()).toEqual([ids[0]]);
});

test('current and fill give past geometry and present fields, also through a current that was kept', () => {
  const { runners, ids, cursor, shoot } = race();
  const { current } = cursor;
  runners.set(ids[0], { hp: 7, radius: 3 });
  shoot(4.5, 45).moveNext();
  const { id, table, x, y, minX, maxY, distance, normalY } = current;
  expect([id, table, x, y, minX, maxY, distance, normalY]).toEqual([ids[0], runners, 45, 0, 44, 1, 9, -1]);
  expect([current.get('hp'), current.get('x')]).toEqual([7, 80]);
  expect(cursor.openCluster(current.cluster).ids[current.slot]).toBe(id);

  const columns = { x: [0, 0], radius: [0, 0], maxY: [0, 0], distance: [0, 0], hp: [0, 0], name: ['', ''] };
  expect(shoot(4.5, 45).fill(new Float64Array(2), columns)).toBe(2);
  expect(columns).toEqual({
    x: [45, 45],
    radius: [1, 1],
    maxY: [1, 11],
    distance: [9, 19],
    hp: [7, 100],
    name: ['lane 0', 'lane 10'],
  });
  expectError(() => cursor.fill(new Float64Array(3), columns), 'INVALID_QUERY', 'at least as long');
  expectError(() => cursor.fill(new Float64Array(1), { mana: [0] }), 'UNKNOWN_FIELD');
  expect(cursor.toArray()).toEqual([ids[2]]);

  shoot(undefined, 80).moveNext();
  expect([current.x, current.minX]).toEqual([80, 77]);
});

test('at changes later aims, and leaves the walk that is under way', () => {
  const { ids, cursor } = race();
  cursor.ray(80, -10, 0, 1).moveNext();
  expect(cursor.at(4).toArray()).toEqual(ids.slice(1));
  cursor.ray(40, -10, 0, 1).moveNext();
  expectError(() => cursor.ray(0, 0, 0, 0), 'INVALID_QUERY');
  expect(cursor.at().toArray()).toEqual(ids.slice(1));
});

test('entities that were born or have died since are left out, also under a reused id', () => {
  const { world, runners, ids, cursor, step } = race();
  const others = world.table('other', RUNNER);
  world.despawn(ids[0]);
  others.spawn({ id: ids[0], x: 50, y: 0 });
  world.despawn(ids[1]);
  runners.spawn({ id: ids[1], x: 50, y: 10 });
  const everyone = (tick: number) => [...cursor.at(tick).box(...EVERYWHERE)];
  expect([everyone(5), everyone(8)]).toEqual([[ids[2]], [ids[2]]]);
  step();
  expect([everyone(5), everyone(8.5), everyone(9)]).toEqual([[ids[2]], [ids[2]], ids]);
});

test('a table without history is seen as it is now', () => {
  const { world, ids, shoot } = race();
  const walls = world.table('wall', { shape: 'box' });
  const wall = walls.spawn({ minX: 0, minY: 4, maxX: 99, maxY: 5 });
  expect(shoot(5, 50).toArray()).toEqual([ids[0], wall, ids[1], ids[2]]);
  expect([
    ...world
      .query({ tables: [walls] })
      .at(5)
      .circle(50, 5, 9),
  ]).toEqual([wall]);
});

test('a tick outside the history is refused, at the call and at each aim', () => {
  const { world, runners, ids, cursor, step } = race();
  cursor.at(3);
  for (const tick of [2.99, 8.01, -1, Infinity, Number.NaN, untyped('4'), untyped(null)])
    expectError(() => cursor.at(tick), 'INVALID_QUERY', 'at(');
  expect(cursor.circle(30, 0, 1).toArray()).toEqual([ids[0]]);
  step();
  expectError(() => cursor.circle(30, 0, 1), 'INVALID_QUERY', 'ticks 4 to 9');

  world.table('brief', { shape: 'circle', history: 1 });
  expectError(() => cursor.at(7), 'INVALID_QUERY', 'history of 1');
  expect([
    ...world
      .query({ tables: [runners] })
      .at(7)
      .circle(70, 0, 1),
  ]).toEqual([ids[0]]);

  const plain = new World();
  plain.tick();
  expectError(() => plain.query().at(0), 'INVALID_QUERY', 'history of 0');
});

test('a tick, a restore or dispose ends a walk in the past', () => {
  const { world, cursor, step, shoot } = race();
  const snapshot = world.snapshot();
  for (const end of [step, () => world.restore(snapshot)]) {
    shoot(5, 50).moveNext();
    end();
    expectError(() => cursor.moveNext(), 'STALE_CURSOR');
  }
  cursor.circle(50, 10, 20).moveNext();
  world.dispose();
  expectError(() => cursor.moveNext(), 'CLOSED');
  expectError(() => cursor.at(5), 'CLOSED');
});

test('clusters and pairs are refused in the past, and work again in the present', () => {
  const { world, cursor } = race();
  const buffer = new Float64Array(9);
  cursor.at(5).box(...EVERYWHERE);
  expectError(() => cursor.moveNextCluster(), 'INVALID_QUERY', 'past');
  expectError(() => cursor.moveNextClusterUnopened(), 'INVALID_QUERY', 'past');
  expectError(() => cursor.fillClusters(buffer), 'INVALID_QUERY', 'past');
  expectError(() => cursor.fillCurrentCluster(buffer), 'INVALID_QUERY', 'past');
  expectError(() => cursor.pairs(() => {}), 'UNSUPPORTED');
  expectError(() => world.query().pairs(() => {}, cursor), 'UNSUPPORTED');
  cursor.at().pairs(() => expect.unreachable());
  expect(cursor.box(...EVERYWHERE).moveNextCluster()).toBe(true);
});

test('update writes to the entities that a past aim met, and a past aim works inside update', () => {
  const { runners, ids, cursor, shoot } = race();
  cursor
    .at(5)
    .circle(50, 5, 6)
    .update(['hp'], ({ count, hp }) => hp.fill(1, 0, count));
  expect(ids.map((id) => runners.get(id, 'hp'))).toEqual([1, 1, 100]);
  runners.update(['x'], ({ count, x }) => {
    x.fill(300, 0, count);
    expect(shoot(8, 80).toArray()).toEqual(ids);
  });
  expect(shoot(8, 80).toArray()).toEqual(ids);
});

test.for(['ray', 'box', 'nearest'])('a %s in the past follows the writes that are made during its walk', (kind) => {
  const { world, runners, ids } = race();
  const posts = world.table('post', { shape: 'circle' });
  const [leaver, stayer] = [30, 40].map((y) => posts.spawn({ x: 50, y, radius: 1 }));
  const [sleeper, hidden] = [50, 60].map((y) => runners.spawn({ x: 50, y, radius: 1 }));
  world.tick();
  for (const [lane, id] of ids.entries()) world.move(id, 50, lane * 10);
  world.tick();
  const cursor = world.query({ none: 2, order: 'id' }).at(10);
  if (kind === 'ray') cursor.ray(50, -10, 0, 1);
  else if (kind === 'box') cursor.box(49, 0, 51, 99);
  else cursor.nearest(50, -10, 20, 99);

  expect([cursor.moveNext(), cursor.current.id]).toEqual([true, ids[0]]);
  for (const id of [ids[0], ids[2], leaver, sleeper]) world.move(id, 900, 900);
  world.despawn(ids[1]);
  runners.set(hidden, 'category', 2);
  posts.spawn({ x: 50, y: 70, radius: 1 });
  expect(cursor.current.y).toBe(0);
  expect([...cursor]).toEqual([ids[2], stayer, sleeper]);
});

test('except is applied before k is counted, also in the middle of a walk', () => {
  const { ids, cursor } = race();
  expect(cursor.at(5).nearest(50, 0).except(ids[0]).toArray()).toEqual([ids[1]]);
  cursor.nearest(50, 0, 2).moveNext();
  expect(cursor.except(ids[1]).toArray()).toEqual([ids[2]]);
});

test('a snapshot brings its history back, and a younger table comes back with none', () => {
  const { world, ids, step, shoot } = race();
  world.move(ids[0], -7, 0);
  const snapshot = world.snapshot();
  world.table('young', RUNNER).spawn({ x: 30, y: 5, radius: 1 });
  for (let round = 0; round < 2; round++) {
    for (let tick = 0; tick < 9; tick++) step();
    world.restore(snapshot);
    expect([shoot(3, 30).toArray(), shoot(8, 80).toArray()]).toEqual([ids, ids]);
  }
});

test('a tilted plane finds a circle in the past just as it did then', () => {
  const world = new World();
  const id = world.table('runner', RUNNER).spawn({ x: 0, y: 0, radius: 1 });
  world.tick();
  const planes = [[1, 0, 1, -1.25]];
  expect(world.query().convex(planes).toArray()).toEqual([id]);
  world.move(id, -5, 0);
  world.tick();
  expect(world.query().at(1).convex(planes).toArray()).toEqual([id]);
});

test.each([
  ['a move', 'before', 5],
  ['a move', 'after', 5],
  ['a teleport', 'before', 0],
  ['a teleport', 'after', 0],
])('%s %s an undone teleport is seen as if that had never happened', (kind, when, halfway) => {
  const world = new World();
  const id = world.table('unit', { shape: 'circle', history: 4 }).spawn({ x: 0, y: 0 });
  world.tick();
  const go = () => (kind === 'a move' ? world.move(id, 10, 0) : world.teleport(id, { x: 10, y: 0 }));
  const look = (tick: number) => world.query().at(tick).circle(0, 0, 100);
  if (when === 'before') go();
  look(1).count();
  undone(world, () => {
    world.teleport(id, { x: 10, y: 0 });
    look(1).count();
  });
  if (when === 'after') go();
  world.tick();
  const cursor = look(1.5);
  expect([cursor.moveNext(), cursor.current.x]).toEqual([true, halfway]);
});

test.each(['before', 'inside'])(
  'a teleport %s a transaction keeps its past through a despawn that is recorded and undone',
  (when) => {
    const world = new World();
    const units = world.table('unit', { shape: 'circle', history: 4 });
    const cave = world.space('cave');
    const [hero, bystander] = units.spawnMany({ x: [0, 100], y: 0 });
    const seenAt = (tick: number, space: Space): number[] => world.query({ space }).at(tick).circle(0, 0, 10).toArray();
    const teleport = (): void => world.teleport(hero, { space: cave, x: 500, y: 0 });
    world.tick();

    if (when === 'before') teleport();
    undone(world, () => {
      if (when === 'inside') teleport();
      world.despawn(hero);
      world.move(bystander, 101, 0);
      expect(seenAt(1, cave)).toEqual([]);
    });
    world.tick();
    for (const tick of [1, 1.5]) expect([seenAt(tick, world.space('main')), seenAt(tick, cave)]).toEqual([[hero], []]);
  },
);
