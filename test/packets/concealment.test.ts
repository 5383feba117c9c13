import { type ObserverOptions, World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { FAR, open, temporaryDirectory } from '../persistence/support.js';
import { TestRealm } from '../shards/support.js';
import { times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { workersFor } from '../workers/support.js';
import { STEALTH } from './realm.js';

const HUNTER = {
  shape: 'circle',
  fields: { target: 'entity', hp: 'u16', quarry: 'entity' },
  replicate: { target: 'all', hp: 'all', quarry: 'owner' },
} as const;
const HERE = { x: 0, y: 0, radius: 50 };

function createHunt(world: World = new World(), tolerance = 0) {
  const hunters = world.table('hunter', { ...HUNTER, tolerance });
  const hunt = (target: number, x = 0) => hunters.spawn({ x, y: 0, target, quarry: target });
  function connect(options: ObserverOptions) {
    const observer = world.observe({ ...HERE, ...options });
    const replica = new Replica<{ hunter: typeof HUNTER }>();
    /** Sends a packet, and returns what the client has of one hunter. */
    function read(id: number) {
      replica.apply(observer.encode());
      return replica.get(id);
    }
    return { observer, replica, read };
  }
  return { world, hunters, hunt, connect };
}

test('public and private fields read 0 for as long as their entity is concealed', () => {
  const { hunters, hunt, connect } = createHunt();
  const rogue = hunters.spawn({ x: 1, y: 0, category: STEALTH });
  const guard = hunt(rogue);
  const { observer, read } = connect({ none: STEALTH, owns: [guard] });
  const seer = connect({});
  function expectNamed(id: number): void {
    expect(read(guard)).toMatchObject({ target: id, quarry: id });
    expect(seer.read(guard)?.target).toBe(rogue);
  }
  expectNamed(0);
  hunters.set(rogue, 'category', 1);
  expectNamed(rogue);
  observer.configure({ hide: [rogue], always: [rogue] });
  expectNamed(0);
  observer.configure({ hide: [], always: [] });
  expectNamed(rogue);
  hunters.set(rogue, { category: STEALTH, x: 5000 });
  expectNamed(0);
  for (const option of [{ always: [rogue] }, { group: [rogue] }, { owns: [guard, rogue] }]) {
    observer.configure(option);
    expectNamed(rogue);
    observer.configure({ always: [], group: [], owns: [guard] });
    expectNamed(0);
  }
  observer.configure({ follow: rogue });
  expectNamed(rogue);
});

test('an id that is only out of sight arrives, and one that is concealed too does not', () => {
  const { world, hunters, hunt, connect } = createHunt();
  const [items, doors] = [world.table('item', { shape: 'none' }), world.table('door', { shape: 'circle' })];
  const outOfSight = (category: number) => {
    const [far, away, parked] = times(3, () => hunters.spawn({ x: 5000, y: 0, category }));
    world.teleport(away, { x: 0, y: 0, space: world.space('cave') });
    world.park(parked);
    return [far, away, parked, items.spawn({ category }), doors.spawn({ x: 0, y: 0, category })];
  };
  const dead = hunters.spawn({ x: 0, y: 0, category: STEALTH });
  world.despawn(dead);
  const [plain, stealthy] = [[dead, ...outOfSight(1)], outOfSight(STEALTH)];
  const guards = [...plain, ...stealthy].map((id) => hunt(id));
  for (const masks of [{ none: STEALTH }, { any: 1 }, { all: 1 }]) {
    const { read } = connect({ ...masks, tables: [hunters] });
    expect(guards.map((id) => read(id)?.target)).toEqual([...plain, ...stealthy.map(() => 0)]);
  }
});

test('a further range reveals an id only if it takes its table', () => {
  const { world, hunters, hunt, connect } = createHunt();
  const doors = world.table('door', { shape: 'circle' });
  const rogue = hunters.spawn({ x: 20, y: 0, category: STEALTH });
  const guard = hunt(rogue);
  expect(connect({ any: 1, ranges: [{ radius: 5, tables: [doors] }] }).read(guard)?.target).toBe(0);
  expect(connect({ any: 1, ranges: [{ radius: 5 }] }).read(guard)?.target).toBe(rogue);
  expect(connect({ none: STEALTH, ranges: [{ radius: 5 }] }).read(guard)?.target).toBe(0);
});

test.each([
  { pacing: {}, tolerance: 0 },
  { pacing: {}, tolerance: 0.05 },
  { pacing: { rates: [{ beyond: 10, every: 3 }] }, tolerance: 0 },
  { pacing: { maxBytes: 60 }, tolerance: 0 },
])('packets are the same as if concealed ids were 0: %j', ({ pacing, tolerance }) => {
  function play(namesRogues: boolean): Uint8Array[] {
    const random = new Random(1);
    const { world, hunters, hunt, connect } = createHunt(new World(), tolerance);
    const rogues = times(3, () => hunters.spawn({ x: 0, y: 0, category: STEALTH }));
    const guards = times(30, (at) => hunt(0, at));
    const { observer } = connect({ none: STEALTH, owns: [guards[0]], ...pacing });
    const seer = connect({});
    return times(200, () => {
      for (const id of random.subset(guards, 0.7)) world.move(id, hunters.get(id, 'x') + random.between(-0.1, 0.1), 0);
      for (const id of random.subset(guards, 0.2)) {
        const named = random.pick([0, guards[1], ...rogues]);
        const target = namesRogues || !rogues.includes(named) ? named : 0;
        hunters.set(id, { target, quarry: target });
      }
      world.tick();
      seer.read(0);
      return random.chance(0.8) ? observer.encode() : new Uint8Array();
    });
  }
  expect(play(true)).toEqual(play(false));
});

test('neither a rate nor a crowd delays the removal of an id', () => {
  const { world, hunters, hunt, connect } = createHunt();
  const rogue = hunters.spawn({ x: 5000, y: 0 });
  const crowd = times(100, () => hunt(0));
  const guard = hunt(rogue, 40);
  const { observer, read } = connect({ none: STEALTH, rates: [{ beyond: 10, every: 50 }] });
  expect(read(guard)?.target).toBe(rogue);
  observer.configure({ maxBytes: 40 });
  for (const category of [1, 1, 1, STEALTH]) {
    for (const id of crowd) world.move(id, world.ticks + 1, 0);
    hunters.set(rogue, 'category', category);
    world.tick();
    expect(read(guard)?.target).toBe(category === STEALTH ? 0 : rogue);
  }
});

test('an entity on disk is concealed by its saved category, on a worker too', async () => {
  const world = await open(temporaryDirectory());
  const { hunters, hunt, connect } = createHunt(world);
  const rogue = hunters.spawn({ x: FAR * 10, y: 0 });
  const guard = hunt(rogue);
  const { read } = connect({ none: STEALTH });
  const workers = await workersFor(world, 1);
  const [remote, replica] = [workers.observe({ ...HERE, none: STEALTH }), new Replica()];
  for (const [round, category] of [STEALTH, 1, STEALTH, STEALTH, 1].entries()) {
    hunters.set(rogue, 'category', category);
    await world.checkpoint();
    expect(world.stats().coldCells).toBeGreaterThan(0);
    const target = category === STEALTH ? 0 : rogue;
    if (round !== 3) expect(read(guard)?.target).toBe(target);
    replica.apply((await world.share(() => workers.encode([remote])))[0]);
    expect(replica.get(guard)?.target).toBe(target);
  }
});

test('a shard conceals ghosts, and gives away no id whose category it cannot know', async () => {
  const realm = new TestRealm();
  const [west, east] = times(2, () => createHunt(new World({ cellSize: 64 })));
  await realm.pair({}, [west.world, east.world]);
  const [rogue, stranger] = [10, 5000].map((x) => east.hunters.spawn({ x, y: 0, category: STEALTH }));
  const [guard, scout] = [east.hunt(rogue, 5), west.hunt(stranger, -5)];
  const { read } = west.connect({ radius: 30, none: STEALTH });
  await realm.until(() => read(guard));
  expect([read(guard)?.target, read(scout)?.target]).toEqual([0, 0]);
  expect(west.connect({ radius: 30 }).read(scout)?.target).toBe(stranger);

  east.hunters.set(rogue, 'category', 1);
  await realm.until(() => read(guard)?.target === rogue);
  east.world.despawn(rogue);
  await realm.until(() => !west.world.has(rogue));
  expect(read(guard)?.target).toBe(rogue);
});

test('observers with the same masks share a check, and each keeps its own exceptions', () => {
  const { world, hunters, hunt, connect } = createHunt();
  const [rogue, scout] = times(2, () => hunters.spawn({ x: 1, y: 0 }));
  const guards = [hunt(rogue), hunt(scout)];
  const [friend, foe, wary, seer] = [
    connect({ none: STEALTH, always: [rogue] }),
    connect({ none: STEALTH }),
    connect({ none: STEALTH }),
    connect({ none: STEALTH * 2 }),
  ];
  const targets = () => [seer, friend, foe, wary].map(({ read }) => guards.map((guard) => read(guard)?.target));
  const both = [rogue, scout];
  times(2, () => expect(targets()).toEqual([both, both, both, both]));
  wary.observer.configure({ hide: [scout] });
  times(2, () => expect(targets()).toEqual([both, both, both, [rogue, 0]]));
  hunters.set(rogue, 'category', STEALTH);
  world.tick();
  times(2, () => expect(targets()).toEqual([both, both, [0, scout], [0, 0]]));
});

test('an id is concealed among more kinds of observer than can share their checks', () => {
  const { hunters, hunt, connect } = createHunt();
  const rogue = hunters.spawn({ x: 1, y: 0 });
  const guard = hunt(rogue);
  const isBlind = (index: number) => index >= 32;
  const clients = times(40, (index) => connect({ radius: 50 + index, none: isBlind(index) ? STEALTH : STEALTH * 2 }));
  for (const { read } of clients) expect(read(guard)?.target).toBe(rogue);
  hunters.set(rogue, 'category', STEALTH);
  expect(clients.map(({ read }) => read(guard)?.target)).toEqual(times(40, (index) => (isBlind(index) ? 0 : rogue)));
});
