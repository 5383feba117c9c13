import { type ObserverOptions, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { assertMirrors } from './mirror.js';
import { createRealm } from './realm.js';

/** Players at these distances from the first. `step` moves them all up to z = the tick / 100, and returns that tick. */
function createLine(distances: number[], options: ObserverOptions) {
  const realm = createRealm();
  const { world, spawn, connect } = realm;
  const ids = distances.map((x) => spawn(x));
  const client = connect({ follow: ids[0], radius: 1000, ...options });
  function step(): Uint8Array {
    for (const [index, id] of ids.entries()) world.move(id, distances[index], 0, (world.ticks + 1) / 100);
    world.tick();
    return client.sync();
  }
  /** The tick of the position that the client has. */
  const tickOf = (id: number) => Math.round((client.replica.get(id)?.z ?? 0) * 100);
  return { ...realm, ...client, ids, step, tickOf };
}

const RATES = [
  { beyond: 30, every: 2 },
  { beyond: 60, every: 5 },
];

test('rates slow far changes, and sample is smooth between them', () => {
  const { ids, sync, step, tickOf, replica } = createLine([0, 29, 31, 61], { rates: RATES });
  sync();
  const history = times(10, () => step() && ids.map(tickOf));
  expect(ids.map((_, index) => history.map((ticks) => ticks[index]).join(' '))).toEqual([
    '1 2 3 4 5 6 7 8 9 10',
    '1 2 3 4 5 6 7 8 9 10',
    '0 2 2 4 4 6 6 8 8 10',
    '0 0 0 0 5 5 5 5 5 10',
  ]);
  for (const id of ids)
    for (const tick of [0.5, 3.25, 7.5]) expect(replica.sample(id, tick).z).toBeCloseTo(tick / 100, 9);
});

test('rates delay no enter or leave, lose no change, and count from the nearest eye', () => {
  const { world, players, spawn, observer, ids, sync, step, tickOf, replica } = createLine([0, 70, 80, 200], {
    rates: RATES,
  });
  sync();
  observer.configure({ eyes: [ids[3]] });
  const late = spawn(90);
  players.set(ids[1], 'hp', 7);
  step();
  expect([replica.has(late), replica.get(ids[1])?.hp, tickOf(ids[3])]).toEqual([true, 0, 1]);
  world.despawn(late);
  sync();
  expect(replica.has(late)).toBe(false);
  for (let tick = 0; tick < 4; tick++) world.tick();
  sync();
  assertMirrors(replica, observer, world);
});

test('rates count from the nearest of many eyes to the edge of each body', () => {
  const random = new Random(7);
  const { world, players, spawn, connect } = createRealm();
  const place = () => ({ x: random.integer(0, 600), y: random.integer(0, 600), radius: random.integer(0, 20) });
  const [eyes, bodies] = [times(40, place), times(300, place)];
  const { sync, replica } = connect({
    x: 0,
    y: 0,
    radius: 1000,
    eyes: eyes.map(({ x, y }) => spawn(x, y)),
    rates: [{ beyond: 30.01, every: 50 }],
  });
  const ids = bodies.map((body) => players.spawn({ ...body, z: 0 }));
  sync();
  for (const id of ids) players.set(id, 'hp', 1);
  world.tick();
  sync();
  const isNear = ({ x, y, radius }) =>
    [{ x: 0, y: 0 }, ...eyes].some((eye) => Math.hypot(eye.x - x, eye.y - y) - radius <= 30.01);
  expect(ids.map((id) => replica.get(id)?.hp === 1)).toEqual(bodies.map(isNear));
});

test('under maxBytes, its own and the nearest come every tick, and nobody waits long', () => {
  const distances = times(300, (index) => index / 2);
  const { ids, observer, step, tickOf, world } = createLine(distances, { maxBytes: 400 });
  observer.configure({ group: [ids[299]] });
  for (let tick = 1; tick <= 60; tick++) {
    expect(step().length).toBeLessThanOrEqual(400);
    const lags = ids.map((id) => world.ticks - tickOf(id));
    expect([...lags.slice(0, 10), lags[299]]).toEqual(times(11, () => 0));
    expect(Math.max(...lags)).toBeLessThan(20);
  }
});

test('nobody starves although its own entities fill every packet', () => {
  const { ids, observer, step, tickOf } = createLine(
    times(120, (index) => index),
    { maxBytes: 100 },
  );
  observer.configure({ owns: ids.slice(0, 100) });
  times(150, step);
  expect(Math.min(...ids.map(tickOf))).toBeGreaterThan(90);
});

test('only an entity or an event that alone is too large makes a packet larger', () => {
  const { world, players, observer, ids, step, replica, hear } = createLine([0, 1, 2], { maxBytes: 200 });
  observer.configure({ owns: [ids[1]] });
  step();
  players.set(ids[1], 'diary', 'x'.repeat(1000));
  for (const size of [1000, 150, 150]) world.emit({ to: observer }, 'bytes', new Uint8Array(size));
  const sizes = times(6, () => step().length);
  expect(sizes.filter((size) => size > 200).map((size) => size > 1000 && size < 1200)).toEqual([true, true]);
  expect([replica.get(ids[1])?.diary, hear().length]).toEqual(['x'.repeat(1000), 3]);
});

test('a crowd that leaves and enters again takes several packets, and ends up right', () => {
  const { world, players, spawn, connect } = createRealm();
  const random = new Random(1);
  const ids = times(1000, () => spawn(random.between(0, 50)));
  const { observer, replica, sync } = connect({ x: 0, y: 0, radius: 100, maxBytes: 120 });
  const drain = () => {
    for (let size = 0; size !== 12; expect(size).toBeLessThanOrEqual(120)) size = sync().length;
    assertMirrors(replica, observer, world);
  };
  drain();
  world.clear();
  for (const id of ids) players.spawn({ id, x: 1, y: 2, z: 3 });
  drain();
  expect(replica.size).toBe(1000);
});

test('a near entity that seldom fits does not hold up the others', () => {
  const { world, spawn, connect } = createRealm();
  const signs = world.table('sign', { shape: 'circle', fields: { text: 'string' }, replicate: ['text'] });
  const sign = signs.spawn({ x: 0, y: 0 });
  const ids = times(150, (index) => spawn(1 + index / 2));
  const { replica, sync } = connect({ follow: ids[0], radius: 1000, maxBytes: 300 });
  for (let tick = 1; tick <= 60; tick++) {
    signs.set(sign, 'text', String(tick).padEnd(283));
    for (const [index, id] of ids.entries()) world.move(id, 1 + index / 2, 0, tick);
    world.tick();
    sync();
  }
  expect(Math.min(...ids.map((id) => replica.get(id)?.z ?? 0))).toBeGreaterThan(50);
  expect(Number(replica.get(sign)?.text)).toBeGreaterThan(45);
});

test.each([{ rates: RATES }, { maxBytes: 100 }, { rates: RATES, maxBytes: 100 }])(
  'sample gives back every position that was right when it was shown: %j',
  (options) => {
    const { world, spawn, connect } = createRealm();
    const random = new Random(3);
    const walkers = times(60, (index) => ({ id: spawn(index * 1.5), x: index * 1.5, z: 0, isWalking: false }));
    const { replica, sync } = connect({ x: 0, y: 0, radius: 1000, ...options });
    const shown: [id: number, tick: number, z: number][] = [];
    for (let tick = 1; tick <= 60; tick++) {
      for (const walker of walkers) {
        if (random.chance(0.15)) walker.isWalking = !walker.isWalking;
        if (walker.isWalking) world.move(walker.id, walker.x, 0, ++walker.z);
      }
      world.tick();
      if (random.chance(0.1)) continue;
      sync();
      for (const { id, z } of walkers) if (replica.get(id)?.z === z) shown.push([id, tick, z]);
    }
    expect(shown.length).toBeGreaterThan(1000);
    expect(shown.filter(([id, tick, z]) => replica.sample(id, tick).z !== z)).toEqual([]);
  },
);

test('a budget fills its packets, and a move takes little more than without one', () => {
  const { ids, step, tickOf, world } = createLine(
    times(1000, (index) => index / 10),
    { maxBytes: 500 },
  );
  const sizes = times(60, () => step().length).slice(40);
  expect(Math.min(...sizes)).toBeGreaterThan(400);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(500);
  expect(ids.filter((id) => tickOf(id) === world.ticks).length).toBeGreaterThan(200);
});

test('an event that only just fits alone is never added to a full packet', () => {
  const { world, observer, step, hear } = createLine([0, 1, 2, 3], { maxBytes: 200 });
  step();
  const sizes = times(12, (index) => 171 + index);
  for (const size of sizes) world.emit({ to: observer }, 'e', new Uint8Array(size));
  expect(Math.max(...times(50, () => step().length))).toBe(200);
  expect(hear().length).toBe(sizes.length);
});

test.each(['event', 'enter', 'change', 'private value'])(
  'a large %s gets through, although something leaves in every packet',
  (kind) => {
    for (const size of times(60, (index) => 245 + index)) {
      const { world, players, spawn, observer, ids, step, replica, hear } = createLine([0, 1], { maxBytes: 300 });
      const signs = world.table('sign', { shape: 'circle', fields: { text: 'string' }, replicate: ['text'] });
      const sign = signs.spawn({ x: 1, y: 0 });
      const text = 'x'.repeat(size);
      observer.configure({ owns: [ids[0]] });
      let bullets: number[] = [];
      const battle = () => {
        for (const id of bullets) world.despawn(id);
        bullets = times(5, () => spawn(3));
        return step().length;
      };
      times(3, battle);
      if (kind === 'event') world.emit({ to: observer }, text);
      else if (kind === 'enter') signs.spawn({ x: 2, y: 0, text });
      else if (kind === 'change') signs.set(sign, 'text', text);
      else players.set(ids[0], 'diary', text);
      const sizes = times(10, battle);
      const texts = [...replica].flatMap((entity) => [entity.text, entity.diary]);
      expect([...texts, ...hear().map(([name]) => name)], `size ${size}`).toContain(text);
      if (size <= 275) expect(Math.max(...sizes), `size ${size}`).toBeLessThanOrEqual(300);
      times(3, step);
      assertMirrors(replica, observer, world, { owns: [ids[0]] });
    }
  },
);

test('the followed entity and its private values come first, however long its other own entities have waited', () => {
  const { world, players, spawn, observer, ids, step, tickOf, replica } = createLine([0], { maxBytes: 150 });
  const [hero] = ids;
  const belongings = times(1000, () => spawn(5000));
  observer.configure({ owns: [hero, ...belongings] });
  step();
  while (replica.size <= belongings.length) {
    players.set(hero, 'gold', world.ticks + 1);
    step();
    expect([tickOf(hero), replica.get(hero)?.gold]).toEqual([world.ticks, world.ticks]);
  }
  expect(world.ticks).toBeGreaterThan(110);
});

test.each(times(40, (seed) => seed))('whatever is written in every tick, nothing starves: seed %i', (seed) => {
  const random = new Random(seed);
  const { world, connect } = createRealm();
  const pets = world.table('pet', {
    shape: 'circle',
    fields: { name: 'string', secret: 'string' },
    replicate: { name: 'all', secret: 'owner' },
  });
  const drawSize = () => random.pick([0, 0, 20, 100, random.integer(170, 183), random.integer(170, 183), 300]);
  const cast = times(random.integer(2, 7), (x) => ({
    id: pets.spawn({ x, y: 0 }),
    name: drawSize(),
    secret: drawSize(),
  }));
  const owns = cast.slice(0, random.integer(1, cast.length)).map(({ id }) => id);
  const { observer, replica, sync, hear } = connect({ follow: owns[0], radius: 100, owns, maxBytes: 200 });
  const [bulletCount, eventSize] = [random.pick([0, 3, 20]), drawSize()];
  let bullets: number[] = [];
  for (let tick = 1; tick <= 300; tick++) {
    for (const { id, name, secret } of cast)
      pets.set(id, {
        y: tick / 100,
        name: name ? `${tick}`.padEnd(name) : '',
        secret: secret ? `${tick}`.padEnd(secret) : '',
      });
    for (const id of bullets) world.despawn(id);
    bullets = times(bulletCount, () => pets.spawn({ x: 0, y: 0 }));
    world.emit({ to: observer }, 'x'.repeat(eventSize));
    world.tick();
    sync();
  }
  const ticksSeen = cast.flatMap(({ id, secret }) => {
    const pet = replica.get(id);
    return [(pet?.y ?? 0) * 100, secret > 0 && owns.includes(id) ? Number(pet?.secret) : 300];
  });
  expect(Math.min(...ticksSeen)).toBeGreaterThan(200);
  expect(hear().length).toBeGreaterThan(30);
});

test('a packet that holds all that is due forgets who was left out before', () => {
  const { world, players, observer, ids, step, replica, hear } = createLine([0], { maxBytes: 200 });
  observer.configure({ owns: ids });
  step();
  for (let round = 0; round < 6; round++) {
    const diary = `${round}`.padEnd(120);
    players.set(ids[0], 'diary', diary);
    world.emit({ to: observer }, diary);
    step();
    expect(replica.get(ids[0])?.diary).toBe(diary);
    step();
  }
  expect(hear().length).toBe(6);
});

test('the others share every third packet that its own entities would fill', () => {
  const { observer, ids, step, sync, tickOf, world } = createLine(
    times(203, (x) => x),
    {},
  );
  const others = ids.slice(-2);
  sync();
  observer.configure({ maxBytes: 100, always: ids.slice(0, -2) });
  times(3, step);
  expect(others.map(tickOf)).toEqual([world.ticks, world.ticks]);
});

test('the followed entity comes first, although its table is not the first', () => {
  const { world, spawn, connect } = createRealm();
  const always = times(200, (x) => spawn(x));
  const hero = world.table('hero', { shape: 'circle' }).spawn({ x: 0, y: 0 });
  const { observer, replica, sync } = connect({ follow: hero, radius: 10, always });
  sync();
  observer.configure({ maxBytes: 64 });
  for (let y = 1; y <= 10; y++) {
    for (const [x, id] of [hero, ...always].entries()) world.move(id, x, y);
    world.tick();
    sync();
    expect(replica.get(hero)?.y).toBe(y);
  }
});

test('events that get packets of their own leave no lost one uncounted', () => {
  const { world, spawn, observer, step, hear } = createLine([0], { maxBytes: 200 });
  const emit = () => world.emit({ to: observer }, 'x'.repeat(180));
  let bullets: number[] = [];
  times(2 ** 14, emit);
  for (let tick = 0; tick < 20; tick++) {
    for (const id of bullets) world.despawn(id);
    bullets = times(20, () => spawn(3));
    times(2, emit);
    step();
  }
  observer.configure({ maxBytes: undefined });
  const counts = hear().map(([name, count]) => (name === 'lost' ? Number(count) : +String(name).startsWith('x')));
  expect(counts.reduce((sum, count) => sum + count)).toBe(2 ** 14 + 40);
});

test('a teleport that got a packet of its own is reported once', () => {
  const world = new World();
  const units = world.table('unit', {
    shape: 'circle',
    fields: { text: 'string', mood: 'string' },
    replicate: ['text', 'mood'],
  });
  const sign = units.spawn({ x: 5, y: 0 });
  const observer = world.observe({ x: 0, y: 0, radius: 100, maxBytes: 200 });
  const jumps: boolean[] = [];
  const replica = new Replica({ onChange: (_entity, _table, { teleported }) => jumps.push(teleported) });
  let bullets: number[] = [];
  function step(count: number): Uint8Array {
    for (const id of bullets) world.despawn(id);
    bullets = times(count, () => units.spawn({ x: 1, y: 0 }));
    world.tick();
    const packet = observer.encode();
    replica.apply(packet);
    return packet;
  }
  step(10);
  world.teleport(sign, { x: 20, y: 0 });
  units.set(sign, 'text', 's'.repeat(179));
  while (replica.get(sign)?.text === '' && world.ticks < 20) step(10);

  units.set(sign, { x: 21, mood: 'glad' });
  expect(step(0).length).toBeLessThan(50);
  expect([jumps, replica.get(sign)?.mood]).toEqual([[true, false], 'glad']);
});
