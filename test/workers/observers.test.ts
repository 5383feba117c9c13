import { execFileSync } from 'node:child_process';
import { World } from 'hinterland';
import { Replica } from 'hinterland/replica';
import { expect, test } from 'vitest';
import { assertMirrors } from '../packets/mirror.js';
import { eventsOf } from '../support/events.js';
import { ascending, times } from '../support/lists.js';
import { Random } from '../support/random.js';
import { expectError, untyped } from '../support/refusals.js';
import { expectRejection, setUp, workersFor } from './support.js';

function createTown() {
  const world = new World({ cellSize: 16 });
  const units = world.table('unit', {
    shape: 'circle',
    fields: { hp: 'u8', name: 'string' },
    replicate: ['hp', 'name'],
  });
  const random = new Random(4);
  const spot = () => ({ x: random.between(0, 100), y: random.between(0, 100) });
  const ids = times(1500, () => units.spawn(spot()));
  const step = () => {
    units.update(['x', 'hp'], ({ count, x, hp }) => {
      for (let i = 0; i < count; i++) {
        if (random.chance(0.5)) x[i] += random.between(-2, 2);
        if (random.chance(0.1)) hp[i] = random.integer(0, 255);
      }
    });
    for (const id of random.subset([...units], 0.01)) world.despawn(id);
    times(15, (i) => units.spawn({ ...spot(), name: `newcomer ${i}` }));
    world.tick();
  };
  return { world, ids, step };
}

test("packets from workers say what one thread's would, in as many bytes, across restores and resets", async () => {
  // The second town has no observer of its own, which would turn on the stamps that packets need.
  const [single, threaded] = [createTown(), createTown()];
  const workers = await workersFor(threaded.world, 3);
  const views = single.ids.slice(0, 20).map((follow) => ({ follow, radius: 12, leaveRadius: 14 }));
  const local = views.map((view) => single.world.observe(view));
  const remote = views.map((view) => workers.observe(view));
  const replicas = views.map(() => new Replica());
  const snapshots = [single, threaded].map(({ world }) => world.snapshot());
  for (let tick = 0; tick < 30; tick++) {
    for (const [index, { world, step }] of [single, threaded].entries()) {
      if (tick % 10 === 9) world.restore(snapshots[index]);
      step();
    }
    for (const observers of [local, remote]) observers[tick % views.length].reset();
    const packets = await threaded.world.share(() => workers.encode(remote));
    expect(packets.map((packet) => packet.length)).toEqual(local.map((observer) => observer.encode().length));
    for (const [index, replica] of replicas.entries()) {
      replica.apply(packets[index]);
      assertMirrors(replica, local[index], threaded.world);
    }
  }
  expect(threaded.world.hash()).toBe(single.world.hash());
});

test('replicas catch up after a share that failed with their packets unsent', async () => {
  const { world, step } = createTown();
  const workers = await workersFor(world);
  const view = { x: 50, y: 50, radius: 20 };
  const [replica, twin, observer] = [new Replica(), world.observe(view), workers.observe(view)];
  const send = async () => replica.apply((await world.share(() => workers.encode([observer])))[0]);
  await send();
  step();
  await expectRejection(
    world.share(() => Promise.all([workers.encode([observer]), workers.run('fail')])),
    'WORKER_FAILED',
  );
  step();
  await send();
  twin.poll();
  assertMirrors(replica, twin, world);
});

test('a replica can switch between observers that began alike on different threads', async () => {
  const { world } = createTown();
  const workers = await workersFor(world);
  const [first, second] = times(2, () => workers.observe({ x: 50, y: 50, radius: 20 }));
  const replica = new Replica();
  const send = async (observer: typeof first) => {
    observer.reset();
    replica.apply((await world.share(() => workers.encode([observer])))[0]);
  };
  await world.share(() => workers.encode([first, second]));
  await send(first);
  expect(replica.size).toBeGreaterThan(0);
  second.moveTo(1e4, 0);
  await send(second);
  expect(replica.size).toBe(0);
});

test("a task's own observer can encode", async () => {
  const { world, step } = createTown();
  const workers = await workersFor(world, 1);
  const view = { x: 50, y: 50, radius: 20 };
  const [replica, twin] = [new Replica(), world.observe(view)];
  for (let tick = 0; tick < 5; tick++) {
    replica.apply(untyped(await world.share(() => workers.runOn(0, 'encode', view))));
    twin.poll();
    assertMirrors(replica, twin, world);
    step();
  }
});

test('calls on an observer between shares do what they do on one thread', async () => {
  const { world, table, workers, scatter } = await setUp();
  const [hero, friend] = scatter(800, 60);
  const chests = world.table('chest', { shape: 'circle' });
  chests.spawnMany({ x: [5, 30, 55], y: 30 });
  const [local, remote] = [world, workers].map((maker) => maker.observe({ x: 0, y: 0, radius: 10, tables: [table] }));
  const calls: ((observer: typeof remote) => unknown)[] = [
    () => {},
    (observer) => observer.moveTo(30, 30),
    (observer) =>
      observer.configure({ ranges: [{ radius: 40, tables: [chests] }], always: new Set([friend]).values() }),
    (observer) => observer.configure({ follow: hero, ranges: undefined }),
    (observer) => observer.configure({ box: Float64Array.of(0, 0, 20, 20), tables: undefined }),
    (observer) => observer.moveTo(40, 40),
    (observer) => observer.reset(),
  ];
  for (const call of calls) {
    for (const observer of [local, remote]) call(observer);
    const [{ entered, left }] = await world.share(() => workers.poll([untyped(remote)]));
    expect({ entered: ascending(entered), left: ascending(left) }).toEqual({ left: [], ...eventsOf(untyped(local)) });
  }
});

test('an observer whose entity dies before its first poll looks from where that was', async () => {
  const { world, workers, add } = await setUp();
  const [hero, bystander] = [add(40, 40), add(41, 41), add(0, 0)];
  const snapshot = world.snapshot();
  const observer = workers.observe({ follow: hero, radius: 5 });
  const entered = async () => [...(await world.share(() => workers.poll([observer])))[0].entered];
  world.despawn(hero);
  expect(await entered()).toEqual([bystander]);
  world.restore(snapshot);
  world.move(hero, 90, 90);
  expect(await entered()).toEqual([hero]);
});

test('a bad call on an observer throws at once, and no other observer loses a poll', async () => {
  const { world, workers, add } = await setUp();
  const id = add(0, 0);
  expectError(() => workers.observe({ x: 0, y: 0, radius: -1 }), 'INVALID_OPTION', 'radius');
  expectError(() => workers.observe({ follow: 99, radius: 1 }), 'NO_SUCH_ENTITY');
  const [good, encoded, disposed] = times(3, () => workers.observe({ x: 0, y: 0, radius: 5 }));
  const foreign = (await workersFor(world, 1)).observe({ x: 0, y: 0, radius: 5 });
  expectError(() => good.moveTo(Number.NaN, 0), 'INVALID_OPTION');
  disposed.dispose();
  expectError(() => disposed.reset(), 'OBSERVER_STATE');
  await world.share(() => workers.encode([encoded]));

  const pollWith = (other: unknown) => world.share(() => workers.poll([good, untyped(other)]));
  await expectRejection(pollWith(encoded), 'OBSERVER_STATE', 'reset()');
  await expectRejection(pollWith(disposed), 'OBSERVER_STATE', 'disposed');
  await expectRejection(pollWith(foreign), 'INVALID_VALUE');
  await expectRejection(pollWith(world.observe({ x: 0, y: 0, radius: 5 })), 'INVALID_VALUE');
  encoded.reset();
  expect((await pollWith(encoded)).map(({ entered }) => [...entered])).toEqual([[id], [id]]);
});

test('of several moves between two polls the last counts, with the last z that was given', async () => {
  const { world, workers } = await setUp(1);
  const birds = world.table('bird', { shape: 'sphere' });
  const [low, high] = birds.spawnMany({ x: 50, y: 0, z: [0, 90] });
  const cameras = [0, 1].map(() => workers.observe({ x: 0, y: 0, z: 0, radius: 5 }));
  const entered = async () => (await world.share(() => workers.poll(cameras))).map((events) => [...events.entered]);
  await entered();
  cameras[0].moveTo(9, 9, 90);
  cameras[1].moveTo(9, 9);
  for (const camera of cameras) camera.moveTo(50, 0);
  expect(await entered()).toEqual([[high], [low]]);

  cameras[1].moveTo(9, 9);
  cameras[0].moveTo(9, 9);
  cameras[0].configure({ x: 7, y: 7, z: 0 });
  cameras[0].moveTo(50, 0);
  expect(await entered()).toEqual([[low], []]);
});

test.for([
  ['moves', 'camera.moveTo(x, 0)'],
  ['moves and is reset', 'camera.moveTo(x, 0), camera.reset()'],
  ['comes and goes', 'x % 10 || workers.observe({ x, y: 0, radius: 5 }).dispose()'],
])('an observer that %s while none is polled takes no more memory', ([, step]) => {
  const script = `import { World } from 'hinterland';
    import { startWorkers } from 'hinterland/workers';
    const workers = await startWorkers(new World(), { threads: 1 });
    const camera = workers.observe({ x: 0, y: 0, radius: 5 });
    const heapUsed = () => (gc(), process.memoryUsage().heapUsed);
    const before = heapUsed();
    for (let x = 0; x < 200_000; x++) ${step};
    console.log(heapUsed() - before);
    camera.dispose();`;
  const output = execFileSync(process.execPath, ['--expose-gc', '--input-type=module', '-e', script], {
    env: { ...process.env, FORCE_COLOR: '0' },
  });
  expect(Number(output)).toBeLessThan(2 ** 20);
});

test('a range whose options are getters reaches the worker', async () => {
  const { world, workers } = await setUp(1);
  const id = world.table('boss', { shape: 'circle' }).spawn({ x: 50, y: 0 });
  class Spyglass {
    get radius() {
      return 60;
    }
  }
  const camera = workers.observe({ x: 0, y: 0, radius: 5, ranges: [new Spyglass()] });
  const [{ entered }] = await world.share(() => workers.poll([camera]));
  expect([...entered]).toEqual([id]);
});
