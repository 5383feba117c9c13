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

function createCrowd(random: Random, shape: Exclude<Schema['shape'], 'none'>, tolerance: number) {
  const plain = random.shuffled(PLAIN_TYPES, random.pick([0, 1, 3, 11]));
  const angles = times(random.pick([0, 1, 2, 6]), (index) => `angle${index}`);
  const world = new World();
  const table = world.table<Schema>('unit', {
    shape,
    tolerance,
    fields: Object.fromEntries([...plain.map((type) => [type, type]), ...angles.map((name) => [name, 'f64'])]),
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
      if (random.chance(0.01)) world.teleport(unit.id, hasZ ? { x, y, z } : { x, y });
      else world.move(unit.id, x, y, hasZ ? z : undefined);
      for (const type of random.subset(plain, 0.1)) table.set(unit.id, type, randomValue(random, type));
      for (const name of random.subset(angles, 0.3)) table.set(unit.id, name, stride());
      if ('radius' in origin && random.chance(0.03)) table.set(unit.id, 'radius', random.between(0, 3));
    }
    world.tick();
  }
  const connect = (options: object) => new Client(world, world.observe({ x: 0, y: 0, radius: 1e7, ...options }));
  return { world, step, connect };
}

describe.each(['circle', 'sphere', 'box', 'box3'] as const)('a table of the shape %s', (shape) => {
  test.each(times(12, (seed) => [seed, [0, 0.05, 0.001][seed % 3]]))(
    'reaches every kind of client: seed %i, tolerance %f',
    (seed, tolerance) => {
      const random = new Random(seed);
      const { world, step, connect } = createCrowd(random, shape, tolerance);
      const [steady, skipping, roomy] = [connect({}), connect({}), connect({ maxBytes: 1e6 })];
      const slowed = connect({ rates: [{ beyond: 10, every: SLOWEST_RATE }] });
      const starved = connect({ maxBytes: 256 });
      for (let tick = 0; tick < TICKS; tick++) {
        step();
        for (const client of random.chance(0.3) ? [steady, roomy, skipping] : [steady, roomy]) client.sync();
        for (const { replica, observer } of [slowed, starved]) replica.apply(observer.encode());
      }

      for (let tick = 0; tick < TICKS; tick++) {
        world.tick();
        for (const { replica, observer } of [slowed, starved]) replica.apply(observer.encode());
      }
      for (const client of [slowed, starved]) expect(client.sync().length).toBe(EMPTY_PACKET_BYTES);
    },
  );
});
