import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { describe, expect, test } from 'vitest';
import { undone } from '../database/support.js';
import { open, temporaryDirectory } from '../persistence/support.js';
import { CELL_SIZE, EVERYWHERE } from '../support/fixture.js';
import { expectError } from '../support/refusals.js';

const UNIT = { shape: 'circle', fields: { name: 'string' }, replicate: ['name'], history: 4 } as const;
const EDGE = CELL_SIZE * 2 ** 31;

describe.each([
  { kind: 'in memory', create: async () => new World({ cellSize: CELL_SIZE }) },
  { kind: 'on disk', create: () => open(temporaryDirectory()) },
])('$kind', ({ create }) => {
  async function setUp() {
    const world: World = await create();
    const units = world.table('unit', UNIT);
    const [main, cave] = [world.space('main'), world.space('cave')];
    const hero = units.spawn({ x: 0, y: 0, name: 'hero' });
    const bat = units.spawn({ x: 0, y: 0, name: 'bat' }, { space: cave });
    return { world, units, main, cave, hero, bat };
  }

  test('each space has the whole range of coordinates to itself', async () => {
    const { world, units, main, cave, hero, bat } = await setUp();
    const corners = { x: [-EDGE, EDGE, EDGE], y: [-EDGE, -EDGE, EDGE] };
    const [inMain, inCave] = [main, cave].map((space) => [...units.spawnMany(corners, { space })]);
    const giant = units.spawn({ x: 0, y: 0, radius: CELL_SIZE * 9 }, { space: cave });
    const cursor = world.query();
    expect(cursor.box(...EVERYWHERE).toArray()).toEqual([hero, ...inMain]);
    expect(cursor.in(cave).nearest(EDGE, EDGE).toArray()).toEqual([inCave[2]]);
    expect(cursor.ray(-9, 0, 1, 0).toArray()).toEqual([giant, bat]);
    const pairs: number[][] = [];
    cursor.pairs((a, b) => pairs.push([a, b]));
    expect(pairs).toEqual([[bat, giant]]);
    expect([main.size, cave.size, world.size, units.size]).toEqual([4, 5, 9, 9]);
    expect(world.spaces).toEqual([main, cave]);
    expect(world.space('cave')).toBe(cave);
    world.validate();
  });

  test('a teleport keeps the id and the fields, and an observer goes along', async () => {
    const { world, units, main, cave, hero, bat } = await setUp();
    const tree = units.spawn({ x: 1, y: 1 });
    const view = world.observe({ follow: hero, radius: 10 });
    view.poll();
    const hash = world.hash();
    world.teleport(hero, { space: cave, x: 0, y: 0 });
    expect(world.hash()).not.toBe(hash);
    expect([world.spaceOf(hero), units.get(hero, 'name')]).toEqual([cave, 'hero']);
    expect(view.poll()).toEqual({ entered: [bat], left: [tree], changed: [hero] });
    world.teleport(hero, { x: 0, y: 0 });
    expect(world.spaceOf(hero)).toBe(cave);
    world.commands.teleport(hero, { space: main, x: 0, y: 0 });
    world.tick();
    expect(world.hash()).toBe(hash);
  });

  test('clients and history see a teleport as a jump', async () => {
    const { world, cave, hero, bat } = await setUp();
    const jumps: boolean[] = [];
    const replica = new Replica({ onChange: (_entity, _table, { teleported }) => jumps.push(teleported) });
    const view = world.observe({ x: 0, y: 0, radius: 1, always: [hero, bat] });
    const step = (write: () => void) => {
      write();
      world.tick();
      replica.apply(view.encode());
    };
    step(() => {});
    step(() => world.teleport(hero, { x: 10, y: 0 }));
    step(() => world.move(hero, 20, 0));
    expect([hero, bat, 99].map((id) => replica.spaceOf(id))).toEqual(['main', 'cave', undefined]);
    step(() => world.teleport(hero, { space: cave, x: 20, y: 0 }));
    expect(jumps).toEqual([true, false, true]);
    expect(replica.spaceOf(hero)).toBe('cave');
    expect([1.5, 2.5].map((tick) => replica.sample(hero, tick).x)).toEqual([0, 15]);
    const cursor = world.query();
    const holdsHero = (tick: number, x: number) => cursor.at(tick).circle(x, 0, 0.1).toArray().includes(hero);
    expect([holdsHero(1.5, 0), holdsHero(1.5, 5), holdsHero(2.5, 15), holdsHero(3.5, 20), holdsHero(4, 20)]).toEqual([
      true,
      false,
      true,
      true,
      false,
    ]);
    cursor.in(cave);
    expect([holdsHero(3.5, 20), holdsHero(4, 20)]).toEqual([false, true]);
  });

  test('a drop despawns what is there, and frees the name', async () => {
    const { world, units, cave, hero, bat } = await setUp();
    const view = world.observe({ space: cave, x: 0, y: 0, radius: 10 });
    const feed = world.changes();
    expect([view.poll().entered, feed.poll().spawned.sort()]).toEqual([[bat], [hero, bat]]);
    const queued = world.commands.spawn(units, { x: 0, y: 0 }, { space: cave });
    cave.drop();
    cave.drop();
    const again = world.space('cave');
    world.tick();
    expect([world.has(bat), world.has(queued), world.spaceOf(bat), units.size]).toEqual([false, false, undefined, 1]);
    expect([cave.size, cave.isDropped, again.size, again.isDropped]).toEqual([0, true, 0, false]);
    units.spawn({ x: 0, y: 0 }, { space: again });
    expect([view.poll(), feed.poll().despawned]).toEqual([{ entered: [], left: [bat], changed: [] }, [bat]]);
    world.validate();
  });

  test('a bad space or target gets a clear error, and changes nothing', async () => {
    const { world, units, main, cave, hero } = await setUp();
    const gone = world.space('gone');
    const stale = world.query({ space: gone });
    world.commands.teleport(hero, { space: gone, x: 1, y: 1 });
    gone.drop();
    const hash = world.hash();
    expectError(() => world.tick(), 'NO_SUCH_SPACE');
    expectError(() => stale.circle(0, 0, 1), 'NO_SUCH_SPACE');
    const foreign = new World().space('cave');
    for (const [space, code] of [
      [gone, 'NO_SUCH_SPACE'],
      [foreign, 'INVALID_OPTION'],
      ['cave', 'INVALID_OPTION'],
      [null, 'INVALID_OPTION'],
    ] as [never, string][]) {
      const point = { x: 0, y: 0 };
      expectError(() => units.spawn(point, { space }), code);
      expectError(() => units.spawnMany({ x: [0], y: [0] }, { space }), code);
      expectError(() => world.commands.spawn(units, point, { space }), code);
      expectError(() => world.teleport(hero, { space, ...point }), code);
      expectError(() => world.commands.teleport(hero, { space, ...point }), code);
      expectError(() => world.query({ space }), code);
      expectError(() => world.query().in(space), code);
      expectError(() => world.observe({ space, ...point, radius: 1 }), code);
      expectError(() => world.emit({ space, ...point, radius: 1 }, 'bang'), code);
    }
    for (const name of ['', '\0cave', 'a\nb', '\ud800', 'x'.repeat(201), 7])
      expectError(() => world.space(name as string), 'INVALID_OPTION');
    expectError(() => units.spawn({ x: 0, y: 0 }, cave as never), 'INVALID_OPTION');
    expectError(() => world.teleport(hero, { space: cave, x: Number.NaN, y: 0 }), 'INVALID_GEOMETRY');
    expectError(() => world.teleport(hero, { space: cave, x: EDGE * 2, y: 0 }), 'OUT_OF_RANGE');
    expectError(() => world.teleport(99, { x: 0, y: 0 }), 'NO_SUCH_ENTITY');
    expectError(() => world.query().pairs(() => {}, world.query({ space: cave })), 'INVALID_QUERY');
    expectError(() => world.query().circle(0, 0, 1).in(cave).toArray(), 'INVALID_QUERY');
    expectError(() => main.drop(), 'INVALID_OPTION');
    expect([world.hash(), world.commands.size]).toEqual([hash, 0]);
    world.validate();
  });

  test('a transaction undoes teleports, drops and declarations', async () => {
    const { world, units, main, cave, hero, bat } = await setUp();
    const hash = world.hash();
    undone(world, () => {
      world.teleport(hero, { space: cave, x: 5, y: 5 });
      world.teleport(bat, { space: world.space('attic'), x: 5, y: 5 });
      cave.drop();
      units.spawn({ x: 0, y: 0 }, { space: world.space('cave') });
    });
    expect([world.hash(), world.spaces, world.spaceOf(hero), world.spaceOf(bat)]).toEqual([
      hash,
      [main, cave],
      main,
      cave,
    ]);
    world.validate();
  });
});

test('a restore brings back dropped spaces, and drops those that were declared since', () => {
  const world = new World();
  const units = world.table('unit', UNIT);
  const cave = world.space('cave');
  const bat = units.spawn({ x: 0, y: 0 }, { space: cave });
  const cursor = world.query({ space: cave });
  const snapshot = world.snapshot();
  cave.drop();
  const later = world.space('cave');
  world.restore(snapshot);
  expect([world.space('cave') === cave, later.isDropped, cursor.circle(0, 0, 1).toArray()]).toEqual([
    true,
    true,
    [bat],
  ]);
  world.validate();
});

test('spaces that come and go leave no memory behind', () => {
  const world = new World();
  const units = world.table('unit', UNIT);
  const x = Array.from({ length: 200 }, (_, index) => index * 50);
  const visit = (index: number) => {
    const space = world.space(`dungeon ${index}`);
    world.teleport(units.spawnMany({ x, y: 0 }, { space })[0], { x: 1, y: 1 });
    space.drop();
    world.tick();
    return world.stats().usedBytes;
  };
  const used = Array.from({ length: 300 }, (_, index) => visit(index));
  expect(Math.max(...used.slice(100))).toBeLessThanOrEqual(Math.max(...used.slice(0, 100)));
});

test('the commands that follow a spawn into a dropped space never reach another entity with its id', () => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle', fields: { hp: 'u8' } });
  const id = world.commands.spawn(units, { x: 0, y: 0 }, { space: world.space('cave') });
  world.commands.set(id, 'hp', 3);
  world.space('cave').drop();
  units.spawn({ id, x: 0, y: 0, hp: 9 });
  world.tick();
  expect([units.get(id, 'hp'), world.size]).toEqual([9, 1]);
});

test('a space that has been emptied takes no more memory than one that was never used', () => {
  const world = new World();
  const units = world.table('unit', UNIT);
  const spaces = Array.from({ length: 11 }, (_, index) => world.space(`dungeon ${index}`));
  const used = spaces.map((space) => {
    world.despawn(units.spawn({ x: 0, y: 0 }, { space }));
    world.tick();
    return world.stats().usedBytes;
  });
  expect(used[10]).toBe(used[0]);
});

test('maxEnters measures to an eye only within its space', () => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  const ward = units.spawn({ x: 90, y: 0, category: 2 }, { space: world.space('crypt') });
  const [far, near] = [90, 3].map((x) => units.spawn({ x, y: 0 }));
  const observer = world.observe({ x: 0, y: 0, radius: 95, eyes: [ward], none: 2, maxEnters: 1 });
  expect([observer.poll().entered, observer.poll().entered]).toEqual([[near], [far]]);
});
