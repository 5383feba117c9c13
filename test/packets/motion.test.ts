import { type Schema, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { REBASE_BY } from '../../storage/entities/clock.js';
import { geometryAround, KINDS } from '../support/bodies.js';
import { leapTowardsRebase } from '../support/clock.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError } from '../support/refusals.js';
import { Client, createTown, EMPTY_PACKET_BYTES } from './mirror.js';
import { createRealm } from './realm.js';

/** 200 bodies that each go straight at their own speed. `step` returns the bytes for each. */
function createMarch(schema: Schema) {
  const world = new World();
  const table = world.table<Schema>('marcher', schema);
  const random = new Random(1);
  const marchers = times(200, () => ({
    id: table.spawn(geometryAround(schema.shape, [0, 0, 0], [1, 1, 1])),
    speed: times(2, () => random.between(-0.3, 0.3)),
  }));
  const watch = () => new Client(world, world.observe({ x: 0, y: 0, radius: 1000 }));
  let time = 0;
  function march(): void {
    time++;
    for (const { id, speed } of marchers) world.move(id, speed[0] * time, speed[1] * time);
  }
  const step = (client: Client): number => {
    march();
    world.tick();
    return client.sync().length / marchers.length;
  };
  return { world, watch, march, step };
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;

test.each(KINDS)(
  'steady motion of a $precision $shape takes under 2 bytes, and with a tolerance almost none',
  (kind) => {
    const [exact, tolerant] = [0, 0.05].map((tolerance) => {
      const { watch, step } = createMarch({ ...kind, tolerance });
      const client = watch();
      return mean(times(60, () => step(client)).slice(30));
    });
    expect(exact).toBeLessThan(2);
    expect(tolerant).toBeLessThan(0.2);
  },
);

test('moves stay small for a client that skips ticks, and in a world that never ticks', () => {
  const { watch, march } = createMarch({ shape: 'circle' });
  const [eager, slow] = [watch(), watch()];
  const sizes = times(10, () => {
    for (let skipped = 0; skipped < 3; skipped++) {
      march();
      eager.sync();
    }
    return [eager.sync().length, slow.sync().length];
  });
  expect(sizes[9][0]).toBe(EMPTY_PACKET_BYTES);
  expect(sizes[9][1] / 200).toBeLessThan(1.2);
});

test('with a tolerance, an entity that stops settles exactly, and then costs nothing', () => {
  const { world, watch, step } = createMarch({ shape: 'circle', tolerance: 0.5 });
  const client = watch();
  times(17, () => step(client));
  world.tick();
  client.sync();
  for (const { id, x } of client.replica) expect(x).toBe(Math.round(Number(world.tables[0].get(id, 'x')) * 100) / 100);
  world.tick();
  expect([client.sync().length, client.events.changed]).toEqual([EMPTY_PACKET_BYTES, []]);
});

test('replicas stay right when the stamps are lowered', () => {
  const { world, npcs, client, step } = createTown(20);
  const idle = new Client(world, world.observe({ x: 0, y: 0, radius: 500 }));
  idle.sync();
  const { clock } = Reflect.get(world, 'store');
  for (let round = 0; round < 4; round++) {
    leapTowardsRebase(world, 3);
    for (let tick = 0; tick < 5; tick++) {
      step();
      npcs.set(round + 1, 'hp', tick);
      client.sync();
    }
  }
  idle.sync();
  expect(clock.rebasedBy).toBe(4 * REBASE_BY);
});

test('a replica knows the tick, over long gaps and restores', () => {
  const { world, connect } = createRealm();
  const { replica, sync } = connect({ x: 0, y: 0, radius: 1 });
  const start = world.snapshot();
  for (const gap of [0, 1, 126, 127, 1000, 0]) {
    times(gap, () => world.tick());
    sync();
    expect(replica.tick).toBe(world.ticks);
  }
  world.restore(start);
  sync();
  expect(replica.tick).toBe(0);
});

test('sample holds still through a rest, spans skipped ticks, and forgets a future that was rolled back', () => {
  const { world, spawn, connect } = createRealm();
  const id = spawn(1);
  const { replica, sync } = connect({ x: 0, y: 0, radius: 100 });
  const play = (ticks: number, x?: number) => {
    if (x !== undefined) world.move(id, x, 0);
    times(ticks, () => world.tick());
    sync();
  };
  const sampled = (...ticks: number[]) => ticks.map((tick) => replica.sample(id, tick).x);
  times(10, () => play(1));
  expect(replica.sample(id, 3)).toEqual({ x: 1, y: 0, z: 0 });
  play(1, 3);
  const snapshot = world.snapshot();
  play(4, 11);
  expect(sampled(-Infinity, 9.5, 10.5, 11, 12, 15, 99)).toEqual([1, 1, 2, 3, 5, 11, 11]);
  world.restore(snapshot);
  play(2, 4);
  expect(sampled(10.5, 11, 13, 15)).toEqual([2, 3, 4, 4]);
  const out = { name: 'sprite' };
  expect(replica.sample(id, 13, out)).toBe(out);
  expectError(() => replica.sample(id + 1, 13), 'NO_SUCH_ENTITY');
  expectError(() => replica.sample(id, Number.NaN), 'INVALID_VALUE', 'tick');
});

test("sample gives a box's centre, and previous only what changed", () => {
  const world = new World();
  const id = world.table('crate', { shape: 'box' }).spawn({ minX: 0, minY: 0, maxX: 2, maxY: 4 });
  const observer = world.observe({ follow: id, radius: 1 });
  const changes: object[] = [];
  const replica = new Replica({ onChange: (_entity, _table, change) => changes.push(change) });
  replica.apply(observer.encode());
  world.move(id, 5, 2);
  world.tick();
  replica.apply(observer.encode());
  expect(replica.sample(id, 0.5)).toEqual({ x: 3, y: 2, z: 0 });
  expect(changes).toEqual([{ previous: { minX: 0, maxX: 2 }, teleported: false }]);
});

test('a move in the second packet of a tick does not reach back over the rest before it', () => {
  const { world, spawn, connect } = createRealm();
  const id = spawn(0);
  const { replica, sync } = connect({ x: 0, y: 0, radius: 100 });
  for (let tick = 1; tick <= 10; tick++) {
    world.move(id, Math.min(tick, 2), 0, 0);
    world.tick();
    sync();
  }
  world.move(id, 10, 0, 0);
  sync();
  expect([6, 9, 9.5, 10].map((tick) => replica.sample(id, tick).x)).toEqual([2, 2, 6, 10]);
});

test('a value that changed and changed back is no change, even if another client saw it', () => {
  const { world, players, spawn, connect } = createRealm();
  const id = spawn(0);
  const watcher = connect({ x: 0, y: 0, radius: 100 });
  const client = new Client(world, world.observe({ x: 0, y: 0, radius: 100 }));
  client.sync();
  for (const value of [5, 0]) {
    players.set(id, { x: value, hp: value });
    watcher.sync();
  }
  client.sync();
  expect(client.events.changed).toEqual([]);
});

test('sample does not cross a teleport that a reset hides', () => {
  const { world, spawn, connect } = createRealm();
  const id = spawn(1);
  const { observer, replica, sync } = connect({ x: 0, y: 0, radius: 100 });
  sync();
  world.teleport(id, { x: 90, y: 0, z: 0 });
  observer.reset();
  world.tick();
  sync();
  expect([0.5, 1].map((tick) => replica.sample(id, tick).x)).toEqual([1, 90]);
});
