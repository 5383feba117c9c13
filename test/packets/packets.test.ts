import { type Schema, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { describe, expect, test } from 'vitest';
import { geometryAround, KINDS } from '../support/bodies.js';
import { type FieldType, INTEGER_RANGES, randomValue } from '../support/fields.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError, untyped } from '../support/refusals.js';
import { Client, createTown, EMPTY_PACKET_BYTES, NO_EVENTS } from './mirror.js';

describe('a replica', () => {
  test('hears of enters, changes and leaves, and keeps one object for an entity', () => {
    const { world, npcs, client } = createTown(0);
    const id = npcs.spawn({ x: 1.234, y: -5.678, radius: 0.5, hp: 10, name: 'Ada', secret: 7 });
    client.sync();
    const entity = client.replica.get(id);
    expect(entity).toEqual({ id, x: 1.23, y: -5.68, radius: 0.5, hp: 10, name: 'Ada' });
    expect(client.events).toEqual({ ...NO_EVENTS, entered: [id] });

    npcs.set(id, { x: 2, hp: 9 });
    client.sync();
    expect(client.replica.get(id)).toBe(entity);
    expect(client.events).toEqual({ ...NO_EVENTS, changed: [id] });

    world.despawn(id);
    client.sync();
    expect(client.events).toEqual({ ...NO_EVENTS, left: [id] });
    expect([client.replica.size, client.replica.has(id), client.replica.get(id)]).toEqual([0, false, undefined]);
  });

  test('sees an id that is spawned again leave and enter', () => {
    const { world, client } = createTown(1);
    client.sync();
    world.despawn(1);
    world.table('wall', { shape: 'box' }).spawn({ id: 1, minX: 0, minY: 0, maxX: 1, maxY: 1 });
    client.sync();
    expect(client.events).toEqual({ ...NO_EVENTS, entered: [1], left: [1] });
  });

  test('is up to date when its first callback runs, and stays so if that throws', () => {
    const { client, step } = createTown(3);
    const sizes: number[] = [];
    const replica: Replica = new Replica({
      onEnter() {
        sizes.push(replica.size);
        throw new RangeError('no sprite');
      },
    });
    expect(() => replica.apply(client.observer.encode())).toThrow('no sprite');
    step();
    replica.apply(client.observer.encode());
    expect([sizes, replica.ids()]).toEqual([
      [3, 3, 3],
      [1, 2, 3],
    ]);
  });

  test('takes an ArrayBuffer or a view at any offset, and keeps none of its memory', () => {
    const world = new World();
    const chests = world.table('chest', { shape: 'circle', fields: { loot: 'bytes' }, replicate: ['loot'] });
    const id = chests.spawn({ x: 0, y: 0, loot: Uint8Array.of(1, 2, 3) });
    const packet = world.observe({ x: 0, y: 0, radius: 1 }).encode();
    const unaligned = Buffer.concat([Buffer.alloc(3), packet]).subarray(3);
    const replicas = [packet.buffer, unaligned].map((bytes) => {
      const replica = new Replica();
      replica.apply(bytes);
      return replica;
    });
    packet.fill(0);
    unaligned.fill(0);
    for (const replica of replicas) expect(replica.get(id)?.loot).toEqual(Uint8Array.of(1, 2, 3));
  });

  test('calls the methods of a class instance, which may have fields of its own', () => {
    class Stage {
      sprites: number[] = [];
      draw = () => {};
      onEnter({ id }: { id: number }) {
        this.sprites.push(id);
      }
    }
    const stage = new Stage();
    new Replica(stage).apply(createTown(2).client.observer.encode());
    expect(stage.sprites.sort()).toEqual([1, 2]);
    expectError(() => new Replica(untyped(Object.assign(stage, { onLeave: 1 }))), 'INVALID_OPTION', 'onLeave');
  });

  test('refuses options that are no callbacks', () => {
    expectError(() => new Replica(untyped(new Uint8Array(12))), 'INVALID_OPTION');
    expectError(() => new Replica(untyped({ onEntre() {} })), 'INVALID_OPTION', 'onEntre');
    expectError(() => new Replica(untyped({ onLeave: 1 })), 'INVALID_OPTION', 'onLeave');
    expectError(() => new Replica(untyped(null)), 'INVALID_OPTION');
  });
});

describe('encode', () => {
  test('mixes with poll only across a reset', () => {
    const { client, step } = createTown(2);
    const { observer } = client;
    client.sync();
    step();
    expectError(() => observer.poll(), 'OBSERVER_STATE', 'reset()');
    expectError(() => observer.poll(() => {}), 'OBSERVER_STATE', 'reset()');
    client.sync();
    observer.reset();
    expect(observer.poll().entered).toHaveLength(2);
    expectError(() => observer.encode(), 'OBSERVER_STATE', 'reset()');
    observer.reset();
    client.sync();
    observer.dispose();
    expectError(() => observer.encode(), 'OBSERVER_STATE', 'disposed');
  });

  test('after a reset, replaces the view of an old replica and starts a new one', () => {
    const { world, npcs, client } = createTown(2);
    client.sync();
    world.despawn(1);
    client.observer.encode();
    npcs.spawn({ x: 0, y: 0 });
    client.observer.reset();
    const fresh = new Replica();
    fresh.apply(client.sync());
    expect(client.events).toEqual({ entered: [3], left: [1], changed: [2] });
    expect([...fresh].sort((a, b) => a.id - b.id)).toEqual([...client.replica]);
  });

  test('lets a replica go on with a new observer', () => {
    const { world, client, step } = createTown(5);
    client.sync();
    const observer = world.observe({ x: 0, y: 0, radius: 500 });
    client.replica.apply(observer.encode());
    step();
    client.replica.apply(observer.encode());
    expect(client.replica.get(1)?.x).toBeCloseTo(world.tables[0].get(1, 'x') as number, 1);
  });

  test('lets a replica switch between observers that began alike', () => {
    const { world, client } = createTown(5);
    const other = world.observe({ x: 0, y: 0, radius: 500 });
    expect(other.encode()).toEqual(client.sync());
    for (const observer of [client.observer, other]) observer.reset();
    client.sync();
    other.moveTo(1e4, 0);
    client.replica.apply(other.encode());
    expect(client.replica.size).toBe(0);
  });

  test('gives each packet a buffer of its own, which later packets leave alone', () => {
    const { client, step } = createTown(50);
    const packets = times(4, (index) => {
      if (index % 2 === 1) step();
      const packet = client.sync();
      return { packet, copy: packet.slice() };
    });
    for (const { packet, copy } of packets) {
      expect(packet).toEqual(copy);
      expect(packet.buffer).toBeInstanceOf(ArrayBuffer);
      expect(packet.buffer.byteLength).toBe(packet.length);
    }
  });

  test('writes into a buffer that has room, and leaves one that has not', () => {
    const [{ client }, twin] = [createTown(50), createTown(50)];
    const [small, large] = [new Uint8Array(20), new Uint8Array(40)];
    expectError(() => client.observer.encode(untyped([])), 'INVALID_OPTION', 'Uint8Array');
    expect(client.observer.encode(small)).toEqual(twin.client.sync());
    expect(small).toEqual(new Uint8Array(20));
    const packet = client.observer.encode(large.subarray(5));
    expect(packet).toEqual(twin.client.sync());
    expect([...large]).toEqual([...new Uint8Array(5), ...packet, ...new Uint8Array(35 - packet.length)]);
  });

  test('serves observers that last polled at forty different times', () => {
    const { world, npcs, step } = createTown(80);
    const clients = times(40, () => new Client(world, world.observe({ x: 0, y: 0, radius: 500 })));
    clients.forEach((client, index) => {
      client.sync();
      npcs.set(index + 1, 'hp', 1000);
      if (index === 20) step();
    });
    clients.forEach((client, index) => {
      client.sync();
      expect(client.events.changed).toHaveLength(index <= 20 ? 80 : 40 - index);
    });
  });
});

describe('what reaches the wire', () => {
  test('does not depend on fields outside replicate, on their names, or on what is out of view', () => {
    const play = (secret: string) => {
      const world = new World();
      const fields = { hp: 'u8', [secret]: 'string', [`${secret}Pin`]: 'f64' } as const;
      const spies = world.table<Schema>('spy', { shape: 'sphere', fields, replicate: ['hp'] });
      const [near, far] = [0, 90].map((x) => spies.spawn({ x, y: 0, z: 0, category: secret.length }));
      world.table(secret, { shape: 'circle' }).spawn({ x: 95, y: 0 });
      const observers = [500, 10].map((radius) => world.observe({ x: 0, y: 0, radius }));
      return times(4, (tick) => {
        spies.set(near, { x: tick, hp: tick >> 1, [secret]: secret + tick, [`${secret}Pin`]: secret.length });
        spies.set(far, { y: tick + secret.length, z: secret.length, hp: secret.length });
        return observers.map((observer) => observer.encode())[1];
      });
    };
    expect(play('rosebud')).toEqual(play('swordfish'));
  });

  test('is nothing for a change outside replicate, the same value again, or upkeep', () => {
    const { world, npcs, client } = createTown(3000);
    client.sync();
    npcs.set(1, { secret: 1, category: 3, x: npcs.get(1, 'x'), hp: 0 });
    npcs.update(['secret', 'x'], ({ count, secret }) => void secret.fill(2, 0, count));
    expect(client.sync()).toHaveLength(EMPTY_PACKET_BYTES);

    for (let id = 1; id <= 3000; id++) if (id % 10 !== 0) world.despawn(id);
    client.sync();
    const { clusters } = world.stats();
    for (let tick = 0; tick < 20; tick++) world.tick();
    expect(world.stats().clusters).toBeLessThan(clusters);
    expect(client.sync()).toHaveLength(EMPTY_PACKET_BYTES);
  });

  test('is only the field that changed', () => {
    const { npcs, client } = createTown(1);
    npcs.set(1, 'name', 'long '.repeat(100));
    client.sync();
    npcs.set(1, 'hp', 5);
    expect(client.sync()).toHaveLength(EMPTY_PACKET_BYTES + 4);
  });

  test.each([
    { place: 'at the origin', origin: 0, firstId: 1 },
    { place: 'far away and with big ids', origin: -5e11, firstId: 2 ** 51 },
  ])('is at most 12 bytes for a moved circle, $place', ({ origin, firstId }) => {
    const { world, client, step } = createTown(500, { origin, firstId });
    client.sync();
    step();
    expect(client.sync().length / 500).toBeLessThan(9);
    world.move(firstId, origin + 1, origin);
    expect(client.sync().length - EMPTY_PACKET_BYTES).toBeLessThanOrEqual(12);
  });
});

describe('values arrive', () => {
  test('for every type of field, in a table declared after the first packet', () => {
    const { world, client } = createTown(1);
    const random = new Random(1);
    const types = [...Object.keys(INTEGER_RANGES), 'f32', 'f64', 'bool', 'string', 'bytes'] as FieldType[];
    const fields = Object.fromEntries(times(240, (index) => [`field${index}`, types[index % types.length]]));
    const someValues = (share: number) =>
      Object.fromEntries(
        random.subset(Object.keys(fields), share).map((name) => [name, randomValue(random, fields[name])]),
      );
    client.sync();
    const replicate = ['category', ...Object.keys(fields)];
    const table = world.table<Schema>('表', { shape: 'sphere', fields, replicate });
    const ids = times(5, () => table.spawn({ x: 0, y: 0, z: 0, category: 2 ** 31, ...someValues(1) }));
    for (let tick = 0; tick < 10; tick++) {
      client.sync();
      for (const id of ids) table.set(id, someValues(0.1));
    }
    expect(client.replica.size).toBe(6);
  });

  test('for half a surrogate pair, and for a string of megabytes', () => {
    const { npcs, client } = createTown(1);
    for (const name of ['\ud83d', 'dragon 🐉'.repeat(2 ** 17), '']) {
      npcs.set(1, 'name', name);
      client.sync();
      expect(client.replica.get(1)?.name === name).toBe(true);
    }
  });

  const places = [0, 1e9 + 0.25, -5e11].flatMap((origin) => [1, 0.01, 1e-4, 1e-12].map((step) => ({ origin, step })));
  test.each(places)(
    'within half a step of $step at $origin, for every shape and ids of every size',
    ({ origin, step }) => {
      const world = new World();
      const random = new Random(2);
      const around = (): [number, number, number] => [near(), near(), near()];
      const near = () => origin + random.between(-200, 200);
      const firstIds = [1, 2 ** 30 - 100, 2 ** 32 - 100, 2 ** 52 - 1000];
      const ids = KINDS.flatMap((kind, ordinal) => {
        const table = world.table<Schema>(`table ${ordinal}`, { ...kind, positionStep: step });
        return times(24, (index) => {
          const id = random.pick(firstIds) + ordinal * 24 + index;
          return table.spawn({ id, ...geometryAround(kind.shape, around(), [1, 2, 3]) });
        });
      });
      const client = new Client(world, world.observe({ x: origin, y: origin, radius: 1000 }));
      for (let tick = 0; tick < 4; tick++) {
        client.sync();
        for (const id of random.subset(ids)) world.move(id, ...around());
      }
      expect(client.replica.size).toBe(ids.length);
    },
  );

  test.each([1e3, 1e7, 1e12, 1e300])('for a giant that reaches %d from its centre', (reach) => {
    const { world, npcs, client } = createTown(0);
    const walls = world.table('wall', { shape: 'box' });
    const ids = [
      walls.spawn({ minX: -reach, minY: 0, maxX: reach, maxY: 1 }),
      npcs.spawn({ x: 0, y: 0, radius: reach }),
    ];
    client.sync();
    for (const id of ids) world.move(id, 0, 7.777);
    client.sync();
    expect(client.events.changed.sort()).toEqual(ids);
  });
});

test('a position step must be positive and finite, and the same in every declaration', () => {
  const world = new World();
  for (const positionStep of [0, -1, Number.NaN, Infinity, untyped('1')]) {
    expectError(() => world.table('npc', { shape: 'circle', positionStep }), 'INVALID_SCHEMA', 'positionStep');
  }
  world.table('npc', { shape: 'circle', positionStep: 0.5 });
  expectError(() => world.table('npc', { shape: 'circle' }), 'SCHEMA_MISMATCH', 'positionStep');
});

test('a replica follows a restore, even to an id that is in another table now', () => {
  const { world, npcs, client, step } = createTown(100);
  const snapshot = world.snapshot();
  for (let round = 0; round < 3; round++) {
    step();
    npcs.set(2, 'name', 'from the future');
    world.despawn(1);
    world.table('wall', { shape: 'box' }).spawn({ id: 1, minX: 0, minY: 0, maxX: 1, maxY: 1 });
    client.sync();
    world.restore(snapshot);
    client.sync();
    expect([client.events.left, client.events.entered, client.replica.get(2)?.name]).toEqual([[1], [1], '']);
    expect(client.sync()).toHaveLength(EMPTY_PACKET_BYTES);
  }
});
