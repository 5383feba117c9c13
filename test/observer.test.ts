import { expect, test } from 'vitest';
import { eventsOf } from './support/events.js';
import { createFixture } from './support/fixture.js';
import { ascending, times } from './support/lists.js';

function watchOne() {
  const fixture = createFixture();
  const id = fixture.add(1, 1, 0, { hp: 5, name: 'orc' });
  const observer = fixture.world.observe({ x: 0, y: 0, radius: 50 });
  observer.poll();
  return { ...fixture, id, observer };
}

test('writing the same value is no change, by any call', () => {
  const { world, table, id, observer } = watchOne();
  table.set(id, { hp: 5, name: 'orc', category: 1 });
  world.move(id, 1, 1);
  world.moveMany([id], [1], [1]);
  table.update(['x', 'hp'], ({ hp }) => void hp.fill(5));
  expect(eventsOf(observer)).toEqual({});
});

test('a value that changed and changed back is a change', () => {
  const { table, id, observer } = watchOne();
  table.set(id, 'name', 'elf');
  table.set(id, 'name', 'orc');
  expect(eventsOf(observer)).toEqual({ changed: [id] });
});

test('an id despawned and spawned again has both left and entered', () => {
  const { world, add, id, observer } = watchOne();
  world.despawn(id);
  add(1, 1, 0, { id });
  expect(eventsOf(observer)).toEqual({ entered: [id], left: [id] });
});

test('repair is never an event', () => {
  const { world, random, scatter, observer } = watchOne();
  for (const id of scatter(3000, 16)) world.move(id, random.between(0, 16), random.between(0, 16));
  observer.poll();
  for (let tick = 0; tick < 20; tick++) {
    world.tick();
    expect(eventsOf(observer)).toEqual({});
  }
  expect(world.stats().repairedEntities).toBeGreaterThan(0);
});

test('clear makes everything leave, and reset makes everything enter again', () => {
  const { world, id, observer } = watchOne();
  observer.reset();
  expect(eventsOf(observer)).toEqual({ entered: [id] });
  world.clear();
  expect([...observer.visible()]).toEqual([id]);
  expect(eventsOf(observer)).toEqual({ left: [id] });
});

test('a follower sees its entity, moves with it, and stays where it died', () => {
  const { world, add } = createFixture();
  const [player, home, away] = [add(0, 0), add(5, 0), add(1005, 0)];
  const observer = world.observe({ follow: player, radius: 10 });
  expect(eventsOf(observer)).toEqual({ entered: [player, home] });
  world.move(player, 1000, 0);
  expect(eventsOf(observer)).toEqual({ entered: [away], left: [home], changed: [player] });
  world.despawn(player);
  const mourner = add(995, 0);
  expect(eventsOf(observer)).toEqual({ entered: [mourner], left: [player] });
});

test('always shows an entity whatever its distance and category, until it dies', () => {
  const { world, add } = createFixture();
  const friend = add(1e6, 0, 0, { category: 4 });
  const observer = world.observe({ x: 0, y: 0, radius: 10, any: 1, always: [friend] });
  expect(eventsOf(observer)).toEqual({ entered: [friend] });
  world.despawn(friend);
  expect(eventsOf(observer)).toEqual({ left: [friend] });
});

test('maxEnters lets the nearest in first, and the rest at later polls', () => {
  const { world, add } = createFixture();
  const [e, d, c, b, a] = times(5, (i) => add(90 - i * 20, 0));
  const observer = world.observe({ x: 0, y: 0, radius: 100, maxEnters: 2 });
  expect(times(4, () => eventsOf(observer))).toEqual([{ entered: [b, a] }, { entered: [d, c] }, { entered: [e] }, {}]);
});

test('an observer with a z sees a sphere, and one without sees a column', () => {
  const { world, table } = createFixture('sphere');
  const [low, high] = [0, 500].map((z) => table.spawn({ x: 0, y: 0, z }));
  expect(eventsOf(world.observe({ x: 0, y: 0, z: 0, radius: 10 }))).toEqual({ entered: [low] });
  expect(eventsOf(world.observe({ x: 0, y: 0, radius: 10 }))).toEqual({ entered: [low, high] });
});

test('the lists of poll() belong to the caller', () => {
  const { add, observer } = watchOne();
  const first = add(2, 2);
  const { entered } = observer.poll();
  add(3, 3);
  observer.poll();
  expect([...entered]).toEqual([first]);
});

test('the lists lent to poll(fn) stay whole while fn writes and polls another observer', () => {
  const { world, add, scatter, observer } = watchOne();
  const ids = scatter(200, 30);
  const stranger = add(1000, 0);
  const other = world.observe({ x: 1000, y: 0, radius: 5 });
  observer.poll(({ entered }) => {
    expect(entered).toBeInstanceOf(Float64Array);
    other.poll((events) => expect([...events.entered]).toEqual([stranger]));
    for (const id of entered) world.despawn(id);
    expect(ascending(entered)).toEqual(ids);
  });
  expect(eventsOf(observer)).toEqual({ left: ids });
});

test('an observer that is never polled does not make memory grow', () => {
  const { world, scatter } = watchOne();
  const churn = () => {
    for (const id of scatter(500, 40)) world.despawn(id);
    world.tick();
    return world.stats().usedBytes;
  };
  const settled = Math.max(...times(20, churn));
  expect(times(200, churn).at(-1)).toBeLessThanOrEqual(settled * 1.5);
});

test('each change feed reports the net difference of the whole world since its own last poll', () => {
  const { world, table, add } = createFixture();
  const [eager, lazy] = [world.changes(), world.changes()];
  const read = (feed: typeof eager) => {
    const { spawned, changed, despawned } = feed.poll();
    return { spawned: ascending(spawned), changed: ascending(changed), despawned: ascending(despawned) };
  };
  const [wounded, killed, idle] = [add(0, 0), add(1e9, 0), add(0, -1e9)];
  expect(read(eager)).toEqual({ spawned: [wounded, killed, idle], changed: [], despawned: [] });
  table.set(wounded, 'hp', 1);
  world.despawn(killed);
  world.despawn(add(5, 5));
  world.tick();
  expect(read(eager)).toEqual({ spawned: [], changed: [wounded], despawned: [killed] });
  expect(read(eager)).toEqual({ spawned: [], changed: [], despawned: [] });
  expect(read(lazy)).toEqual({ spawned: [wounded, idle], changed: [], despawned: [] });
});

test('a poll whose callback throws is undone, and the next reports the net difference since the one before', () => {
  const { world, table, add } = createFixture();
  const ids = times(100, (index) => add(index % 10, Math.floor(index / 10), 0));
  const observer = world.observe({ x: 0, y: 0, radius: 50 });
  observer.poll();
  const [changed, gone, returning, respawned] = ids;
  table.set(changed, 'hp', 9);
  world.despawn(gone);
  world.move(returning, 500, 0);
  world.despawn(respawned);
  table.spawn({ id: respawned, x: 1, y: 1 });
  const [newcomer, passerBy] = [add(2, 2, 0), add(3, 3, 0)];

  const fail = () => {
    world.move(returning, 5, 0);
    throw new Error('the socket is closed');
  };
  expect(() => observer.poll(fail)).toThrow('closed');
  expect(observer.visible()).toEqual(ids);
  world.despawn(passerBy);
  world.tick();
  expect(eventsOf(observer)).toEqual({
    entered: [respawned, newcomer],
    left: [gone, respawned],
    changed: [changed, returning],
  });
  expect(eventsOf(observer)).toEqual({});
});
