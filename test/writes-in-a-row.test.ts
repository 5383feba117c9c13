// Single writes that follow each other are made in batches. No reader may be able to tell.
import { World } from 'hinterland';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { times } from './support/lists.js';
import { Random } from './support/random.js';
import { errorFrom } from './support/refusals.js';

const UNIT = { shape: 'circle', fields: { hp: 'u16', gold: 'f64' }, replicate: ['hp'] } as const;
const CRATE = { shape: 'box3', precision: 'f32' } as const;

afterEach(() => vi.restoreAllMocks());

function setUp() {
  const world = new World({ cellSize: 16 });
  const units = world.table('unit', UNIT);
  const ids = times(20, (x) => units.spawn({ x: x / 2, y: 1, hp: x }));
  const observer = world.observe({ x: 0, y: 0, radius: 50 });
  const sender = world.observe({ x: 0, y: 0, radius: 50 });
  const feed = world.changes();
  const cursor = world.query();
  observer.poll();
  sender.encode();
  feed.poll();
  cursor.box(-50, -50, 50, 50).moveNext();
  return { world, units, ids, observer, sender, feed, cursor };
}

type Game = ReturnType<typeof setUp>;

const WRITES: Record<string, (game: Game, index: number) => unknown> = {
  steps: ({ world, ids }, index) => world.move(ids[index], index / 2, 2),
  jumps: ({ world, ids }, index) => world.move(ids[index], index * 20, 30),
  spawns: ({ units }, index) => units.spawn({ x: index * 9, y: 3, gold: index }),
  despawns: ({ world, ids }, index) => world.despawn(ids[index + 1]),
};

const READS: Record<string, (game: Game) => unknown> = {
  size: ({ world }) => world.size,
  "a table's size": ({ units }) => units.size,
  has: ({ world }) => [world.has(5), world.has(24)],
  get: ({ units }) => [units.get(5), units.get(24)],
  'a loop over a table': ({ units }) => [...units],
  'a new aim': ({ world }) => world.query().box(-50, 1.5, 50, 50).toArray(),
  nearest: ({ world }) => world.query().nearest(2, 3, 3).toArray(),
  'an open walk': ({ cursor }) => cursor.toArray(),
  "a hit's get": ({ cursor }) => cursor.current.get('y'),
  'a poll': ({ observer }) => structuredClone(observer.poll()),
  'a packet': ({ sender }) => sender.encode(),
  'the change feed': ({ feed }) => structuredClone(feed.poll()),
  hash: ({ world }) => world.hash(),
  stats: ({ world }) => ({ ...world.stats(), reservedBytes: 0 }),
  'a snapshot': ({ world }) => {
    world.restore(world.snapshot());
    return world.hash();
  },
  'a command': ({ world }) => {
    world.commands.set(5, 'hp', 1);
    world.commands.set(24, 'hp', 1);
    return world.commands.size;
  },
};

describe.each(Object.keys(WRITES))('after several %s', (write) => {
  test.each(Object.keys(READS))('%s is as it would be with a read after each', (read) => {
    const [inARow, oneByOne] = [setUp(), setUp()];
    for (let index = 0; index < 6; index++) {
      WRITES[write](inARow, index);
      WRITES[write](oneByOne, index);
      oneByOne.world.has(1);
    }
    expect(READS[read](inARow)).toEqual(READS[read](oneByOne));
  });
});

test('the second despawn of an id is false, and a move of it throws, with no read between', () => {
  const { world, ids } = setUp();
  expect([0, 1, 2, 1, 3, 3].map((index) => world.despawn(ids[index]))).toEqual([true, true, true, false, true, false]);
  world.despawn(ids[4]);
  world.despawn(ids[5]);
  expect(errorFrom(() => world.move(ids[5], 0, 0)).code).toBe('NO_SUCH_ENTITY');
});

/** Runs of writes of one kind, in a town and the wilderness around it. Returns each entity's cluster and slot. */
function layoutAfterPlay(readsEach: boolean): number[] {
  const random = new Random(1);
  const world = new World({ cellSize: 16 });
  const units = world.table('unit', UNIT);
  const crates = world.table('crate', CRATE);
  const somewhere = () => random.between(0, random.pick([20, 2000]));
  const live: number[] = [];
  const spawn = () => {
    const [x, y, size] = [somewhere(), somewhere(), random.chance(0.01) ? 30 : 1];
    const crate = { minX: x, minY: y, minZ: 0, maxX: x + size, maxY: y + 1, maxZ: 1 };
    live.push(
      random.chance(0.5) ? units.spawn({ x, y, radius: size, category: random.pick([1, 2]) }) : crates.spawn(crate),
    );
  };
  const move = () => world.move(random.pick(live.slice(-40)), somewhere(), somewhere());
  const despawn = () => world.despawn(live.splice(random.integer(0, live.length - 1), 1)[0]);
  for (let round = 0; round < 60; round++) {
    for (const write of [spawn, spawn, move, despawn]) {
      for (let left = random.integer(100, 150); left > 0; left--) {
        write();
        if (readsEach) world.query().circle(0, 0, 1).count();
      }
    }
    if (round % 4 === 0) world.tick();
  }
  world.validate();
  const layout = [world.stats().usedBytes];
  const cursor = world.query().box(-100, -100, 2100, 2100);
  while (cursor.moveNext()) layout.push(cursor.current.id, cursor.current.cluster, cursor.current.slot);
  return layout;
}

test('entities end up in the same slots, whether or not reads come between the writes', () => {
  expect(layoutAfterPlay(false)).toEqual(layoutAfterPlay(true));
});

test.each(['spawn', 'move'])(
  'when the system refuses memory, the %s that needs it throws, and no earlier one is lost',
  (call) => {
    const world = new World({ cellSize: 16 });
    const units = world.table('unit', UNIT);
    const ids = units.spawnMany({ x: times(20_000, (index) => index / 2000), y: 1 });
    const place = (index: number) => 100 + index * 1000;
    const write = (index: number) => {
      if (call === 'move') world.move(ids[index], place(index), 1);
      return call === 'move' ? ids[index] : units.spawn({ x: place(index), y: 1 });
    };
    const written = [write(0), write(1)];
    vi.spyOn(WebAssembly.Memory.prototype, 'grow').mockImplementation(() => {
      throw new RangeError('out of memory');
    });
    const error = errorFrom(() => {
      while (written.length < ids.length) written.push(write(written.length));
    });
    expect(error.code).toBe('OUT_OF_MEMORY');
    expect(written.map((id) => units.get(id, 'x'))).toEqual(times(written.length, place));
    world.validate();
  },
);

test('a box too wide for its width to be finite can be moved', () => {
  const world = new World();
  const walls = world.table('wall', { shape: 'box' });
  const id = walls.spawn({ minX: -Number.MAX_VALUE, minY: 0, maxX: Number.MAX_VALUE, maxY: 2 });
  world.move(id, 5, 10);
  expect(walls.get(id)).toMatchObject({ minX: -Number.MAX_VALUE, minY: 9, maxX: Number.MAX_VALUE, maxY: 11 });
});

/** Each gets a function that spawns an entity and moves it a few times, and returns the id of one that is gone again. */
const ENDINGS: Record<string, (game: Game, spawnAndMove: () => number) => number> = {
  despawned({ world }, spawnAndMove) {
    const id = spawnAndMove();
    world.despawn(id);
    return id;
  },
  'restored away'({ world }, spawnAndMove) {
    const snapshot = world.snapshot();
    const id = spawnAndMove();
    world.restore(snapshot);
    return id;
  },
  undone({ world }, spawnAndMove) {
    let id = 0;
    errorFrom(() =>
      world.transaction(() => {
        id = spawnAndMove();
        world.move(id, Number.NaN, 0);
      }),
    );
    return id;
  },
  'cleared with its table'({ world }, spawnAndMove) {
    const id = spawnAndMove();
    world.tableOf(id)?.clear();
    return id;
  },
};

test.each(Object.keys(ENDINGS))('an entity that has moved and is then %s cannot join a row of moves', (ending) => {
  const game = setUp();
  const { world, ids } = game;
  const pets = world.table('pet', UNIT);
  const gone = ENDINGS[ending](game, () => {
    const id = pets.spawn({ x: 1, y: 1 });
    for (const x of [2, 3, 4]) world.move(id, x, 1);
    return id;
  });
  world.move(ids[0], 1, 2);
  expect(errorFrom(() => world.move(gone, 5, 1)).code).toBe('NO_SUCH_ENTITY');
  expect(errorFrom(() => world.moveMany([gone], [5], [1])).code).toBe('NO_SUCH_ENTITY');
  world.validate();
});
