// A client that skips ticks, has rates or a budget, or extrapolates, gets changes that are coded for it alone.
import { GEOMETRY_COLUMNS, type Schema, World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { type FieldType, randomValue } from '../support/fields.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { Client, EMPTY_PACKET_BYTES } from './mirror.js';

const PLAIN_TYPES: FieldType[] = ['u8', 'i8', 'u16', 'i16', 'u32', 'i32', 'f32', 'f64', 'bool', 'entity', 'string'];
/** From far less than a step of 0.01 to more than 2^15 of them. */
const STRIDES = [0.001, 0.02, 0.3, 5, 150, 400];
const TICKS = 60;
const SLOWEST_RATE = 5;

function createCrowd(random: Random, shape: Schema['shape'], tolerance: number) {
  const plain = random.shuffled(PLAIN_TYPES, random.pick([0, 1, 3, 11]));
  const angles = times(random.pick([0, 1, 2, 6]), (index) => `angle${index}`);
  const world = new World();
  const table = world.table<Schema>('unit', {
    shape,
    ...(shape !== 'none' && { tolerance }),
    fields: Object.fromEntries([
      ['unsent', 'u8'],
      ...plain.map((type) => [type, type]),
      ...angles.map((name) => [name, 'f64']),
    ]),
    replicate: Object.fromEntries([
      ...plain.map((type) => [type, 'all']),
      ...angles.map((name) => [name, { to: 'all', step: 0.01 }]),
    ]),
  });
  const hasZ = shape === 'sphere' || shape === 'box3';
  const origin = Object.fromEntries(GEOMETRY_COLUMNS[shape].map((name) => [name, 0]));
  const units = times(40, () => ({ id: table.spawn(origin), place: [0, 0, 0], velocity: [0, 0, 0] }));
  const stride = () => random.between(-1, 1) * random.pick(STRIDES);

  function step(): void {
    for (const unit of units) {
      if (random.chance(0.3)) unit.velocity = random.chance(0.4) ? [0, 0, 0] : times(3, stride);
      unit.place = unit.place.map((value, axis) => value + unit.velocity[axis]);
      const [x, y, z] = unit.place;
      if (shape === 'none') table.set(unit.id, 'unsent', world.ticks);
      else if (random.chance(0.01)) world.teleport(unit.id, hasZ ? { x, y, z } : { x, y });
      else world.move(unit.id, x, y, hasZ ? z : undefined);
      for (const type of random.subset(plain, 0.1)) table.set(unit.id, type, randomValue(random, type));
      for (const name of random.subset(angles, 0.3)) table.set(unit.id, name, stride());
      if ('radius' in origin && random.chance(0.03)) table.set(unit.id, 'radius', random.between(0, 3));
    }
    world.tick();
  }
  const always = shape === 'none' ? units.map(({ id }) => id) : [];
  const connect = (options: object) =>
    new Client(world, world.observe({ x: 0, y: 0, radius: 1e7, always, ...options }));
  return { world, step, connect };
}

describe.each(['circle', 'sphere', 'box', 'box3', 'none'] as const)('a table of the shape %s', (shape) => {
  test.each(times(12, (seed) => [seed, [0, 0.05, 0.001][seed % 3]]))(
    'reaches every kind of client: seed %i, tolerance %f',
    (seed, tolerance) => {
      const random = new Random(seed);
      const { world, step, connect } = createCrowd(random, shape, tolerance);
      const [steady, skipping, roomy] = [connect({}), connect({}), connect({ maxBytes: 1e6 })];
      const slowed = connect({ rates: [{ beyond: 10, every: SLOWEST_RATE }] });
      const starved = connect({ maxBytes: random.pick([32, 64, 256]) });
      for (let tick = 0; tick < TICKS; tick++) {
        step();
        for (const client of random.chance(0.3) ? [steady, roomy, skipping] : [steady, roomy]) client.sync();
        for (const { replica, observer } of [slowed, starved]) replica.apply(observer.encode());
      }

      for (let tick = 0; tick < TICKS * 5; tick++) {
        world.tick();
        for (const { replica, observer } of [slowed, starved]) replica.apply(observer.encode());
      }
      for (const client of [slowed, starved]) expect(client.sync().length).toBe(EMPTY_PACKET_BYTES);
    },
  );
});

function createLoner(schema: Schema, options: object = {}) {
  const world = new World();
  const table = world.table<Schema>('unit', schema);
  const id = table.spawn(Object.fromEntries(GEOMETRY_COLUMNS[schema.shape].map((name) => [name, 0])));
  const client = new Client(world, world.observe({ always: [id], x: -100, y: 0, radius: 1e7, ...options }));
  client.sync();
  return { world, table, id, client };
}

test.each([32, 36, 40, 60, 64])('a long move gets through a budget of %i bytes', (maxBytes) => {
  const { world, id, client } = createLoner({ shape: 'box3' }, { maxBytes });
  world.move(id, 50, 50, 50);
  world.tick();
  expect(client.sync().length).toBeGreaterThan(EMPTY_PACKET_BYTES);
});

test.each([
  [1, 1],
  [0.05, 0.01],
  [6, 3],
])('an error of exactly a tolerance of %f is not corrected', (tolerance, positionStep) => {
  const { world, id, client } = createLoner({ shape: 'circle', tolerance, positionStep });
  for (let tick = 1; tick < 5; tick++) {
    world.move(id, 0, (tick % 2) * tolerance);
    world.tick();
    expect(client.sync().length).toBe(EMPTY_PACKET_BYTES);
  }
});

test('under a rate, an entity whose stepped field has leapt stops once', () => {
  const replicate = { heat: { to: 'all', step: 0.01 } } as const;
  const schema = { shape: 'circle', tolerance: 2, fields: { heat: 'f64' }, replicate } as const;
  const { world, table, id, client } = createLoner(schema, { always: [], rates: [{ beyond: 10, every: 5 }] });
  const shown = times(15, (tick) => {
    if (tick < 6) table.set(id, { x: 2 * (tick + 1), heat: 400 });
    world.tick();
    client.replica.apply(client.observer.encode());
    return client.replica.get(id)?.x;
  });
  expect(shown.slice(9)).toEqual(times(6, () => 12));
});

test('a correction is right after the replica has extrapolated for more than 2^31 steps', () => {
  const { world, id, client } = createLoner({ shape: 'sphere', tolerance: 0.05 });
  world.tick();
  world.move(id, -300, -300, 0);
  client.sync();
  times(80_000, () => world.tick());
  world.move(id, -300, -300, 1);
  client.sync();
  expect(client.replica.get(id)).toMatchObject({ x: -300, y: -300, z: 1 });
});

test('an entity with no place gets no position from a reset', () => {
  const { client, id } = createLoner({ shape: 'none' });
  client.observer.reset();
  client.sync();
  expect(client.replica.get(id)).toEqual({ id });
});

test('a write to a field that is not replicated leaves the prediction of one that has leapt', () => {
  const replicate = { heat: { to: 'all', step: 1 } } as const;
  const { table, id, client } = createLoner({ shape: 'none', fields: { heat: 'i32', timer: 'u8' }, replicate });
  for (const values of [{ heat: 50_000 }, { timer: 1 }, { heat: 2 }]) {
    table.set(id, values);
    client.sync();
  }
  expect(client.replica.get(id)?.heat).toBe(2);
});

test('under a budget, a short teleport is not interpolated across', () => {
  const { world, id, client } = createLoner({ shape: 'circle' }, { maxBytes: 1000 });
  world.teleport(id, { x: 10, y: 0 });
  world.tick();
  client.sync();
  expect(client.replica.sample(id, 0.5)?.x).toBe(0);
});

test('with a tolerance, further packets in one tick neither stop an entity nor give it a speed', () => {
  const { world, id, client } = createLoner({ shape: 'circle', tolerance: 0.05 });
  const goTo = (x: number) => {
    world.move(id, x, 0);
    world.tick();
    return client.sync().length;
  };
  goTo(1);
  expect([client.sync().length, goTo(2)]).toEqual([EMPTY_PACKET_BYTES, EMPTY_PACKET_BYTES]);
  goTo(9);
  world.move(id, 20, 0);
  client.sync();
  expect(goTo(31)).toBeGreaterThan(EMPTY_PACKET_BYTES);
});

test('long moves in a small table survive those of a large one', () => {
  const { world, id, client } = createLoner({ shape: 'box3' }, { maxBytes: 1e6 });
  const crowd = world.table('crowd', { shape: 'circle' }).spawnMany({ x: new Float64Array(300), y: 0 });
  client.sync();
  for (const mover of [id, ...crowd]) world.move(mover, 50, 50, mover === id ? 50 : undefined);
  client.sync();
  expect(client.replica.get(id)?.minX).toBe(50);
});
