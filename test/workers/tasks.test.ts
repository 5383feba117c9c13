import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { startWorkers } from 'hinterland/workers';
import { describe, expect, test } from 'vitest';
import { createFixture, EVERYWHERE } from '../support/fixture.js';
import { ascending, times } from '../support/lists.js';
import { contentsOf, expectError, untyped } from '../support/refusals.js';
import { expectRejection, setUp, TASKS, workersFor } from './support.js';

describe('reading', () => {
  test('memory that grew, and tables that were declared or restored, between two shares are seen', async () => {
    const { world, scatter, runOnFirst } = await setUp(1);
    const expectSame = async () => expect(await runOnFirst('contents')).toEqual(contentsOf(world).tables);
    await expectSame();
    const snapshot = world.snapshot();
    const { reservedBytes } = world.stats();
    scatter(20_000, 500);
    const signs = world.table('sign', { shape: 'circle', fields: { text: 'string' } });
    signs.spawn({ x: 900, y: 900, text: 'at the top of the heap' });
    expect(world.stats().reservedBytes).toBeGreaterThan(reservedBytes * 4);
    await expectSame();
    expect(await runOnFirst('call', ['query'], ['circle', 900, 900, 1], ['count'])).toBe(1);
    world.restore(snapshot);
    signs.spawn({ x: 1, y: 1, text: 'after the restore' });
    await expectSame();
  });

  test('many threads, in two sets, read at once beside the owner, and leave the world as it was', async () => {
    const [{ world, workers, query, scatter }, alone] = [await setUp(9), createFixture()];
    const others = await workersFor(world, 3);
    scatter(5000, 100);
    alone.scatter(5000, 100);
    for (let round = 0; round < 20; round++) {
      await world.share(async () => {
        const aims = times(12, (i) => ['circle', i * 8, round * 5, 30] as const);
        const walks = aims.map((aim, i) => (i < 9 ? workers : others).runOn(i % 9, 'walk', {}, [aim]));
        const expected = aims.map(([, x, y, radius]) => [...query.circle(x, y, radius)]);
        expect(await Promise.all(walks)).toEqual(expected);
      });
    }
    world.validate();
    expect(world.snapshot().byteLength).toBe(alone.world.snapshot().byteLength);
    expect([...query.box(...EVERYWHERE)]).toEqual([...alone.query.box(...EVERYWHERE)]);
  });

  test('a walk may go on in the next share, safely past writes, until a tick', async () => {
    const { world, add, scatter, runOnFirst } = await setUp(1);
    const ids = scatter(300, 30);
    const first: number[] = untyped(await runOnFirst('take', 100, ['ray', 0, 0, 1, 1, 99, 99]));
    const gone = ids.filter((id) => !first.includes(id)).slice(0, 50);
    for (const id of gone) world.despawn(id);
    add(20, 20);
    const rest: number[] = untyped(await runOnFirst('take', 300));
    expect(ascending([...first, ...rest, ...gone])).toEqual(ids);
    world.tick();
    const { cause } = await expectRejection(runOnFirst('take', 1), 'WORKER_FAILED');
    expect(cause).toMatchObject({ code: 'STALE_CURSOR' });
  });

  test("the workers' queries count in stats", async () => {
    const { world, workers, scatter } = await setUp();
    scatter(100, 10);
    await world.share(() => workers.run('call', ['query'], ['circle', 0, 0, 99], ['count']));
    expect(world.stats().hits).toBe(200);
  });
});

describe('commands', () => {
  test('are queued in the order of the calls, then of the threads, whichever finishes first', async () => {
    const { world, table, workers, add } = await setUp();
    const target = add(0, 0);
    const work = (thread: number, delayMs: number, name: string) => {
      const commands = [
        ['spawn', 'unit', { x: 0, y: 0 }],
        ['set', 'spawned', 'name', name],
        ['move', 'spawned', 5, 5],
        ['set', target, 'name', name],
      ];
      return workers.runOn(thread, 'queue', delayMs, ...commands);
    };
    await world.share(async () => {
      await Promise.all([work(0, 60, 'slow'), work(1, 0, 'quick')]);
      world.commands.spawn(table, { x: 5, y: 5, name: 'owner' });
    });
    expect(world.size).toBe(1);
    world.tick();
    const names = [...table].map((id) => `${table.get(id, 'name')} at ${table.get(id, 'x')}`);
    expect(names).toEqual(['quick at 0', 'owner at 5', 'slow at 5', 'quick at 5']);
  });

  test('give the same world on one thread as on three', async () => {
    const play = async (threads: number) => {
      const { world, workers, query, scatter } = await setUp(threads);
      scatter(1000, 100);
      for (let tick = 0; tick < 8; tick++) {
        await world.share(() => workers.run('fight'));
        world.tick();
      }
      return { size: world.size, hash: world.hash(), order: [...query.box(...EVERYWHERE)] };
    };
    const single = await play(1);
    expect(single.size).not.toBe(1000);
    expect(await play(3)).toEqual(single);
  });

  test('are checked on the worker, and none is queued if one clashes with another thread', async () => {
    const { world, workers, runOnFirst } = await setUp();
    const hash = world.hash();
    await expectRejection(runOnFirst('queue', 0, ['spawn', 'unit', { x: 0, y: 0, hp: -1 }]), 'WORKER_FAILED', 'hp');
    await expectRejection(runOnFirst('queue', 0, ['spawn', 'ghost', { x: 0, y: 0 }]), 'WORKER_FAILED', 'ghost');
    const clash = world.share(() => workers.run('queue', 0, ['spawn', 'unit', { id: 50, x: 0, y: 0 }]));
    await expectRejection(clash, 'DUPLICATE_ID', '50');
    world.tick();
    expect(world.hash()).toBe(hash);
  });
});

describe('starting', () => {
  test('each thread knows its place, and a path serves as well as a URL', async () => {
    const { world } = createFixture();
    const workers = await startWorkers(world, { threads: 2, tasks: fileURLToPath(TASKS) });
    expect(await world.share(() => workers.run('whoAmI'))).toEqual(times(2, (thread) => [thread, 2]));
    await workers.close();
    await expectRejection(
      world.share(() => workers.run('whoAmI')),
      'CLOSED',
    );
    expectError(() => workers.observe({ x: 0, y: 0, radius: 1 }), 'CLOSED');
  });

  test('bad options and bad modules are refused', async () => {
    const { world } = createFixture();
    for (const options of [{ threads: 0 }, { threads: 1.5 }, { threads: 1e6 }, { tasks: 7 }, { thread: 2 }]) {
      await expectRejection(startWorkers(world, untyped(options)), 'INVALID_OPTION');
    }
    await expectRejection(startWorkers(untyped({})), 'INVALID_OPTION', 'World');
    const withTasks = (tasks: URL) => startWorkers(world, { threads: 2, tasks });
    await expectRejection(withTasks(new URL('./absent.js', TASKS)), 'WORKER_FAILED', 'absent.js');
    await expectRejection(withTasks(new URL('data:text/javascript,export const a = 1')), 'WORKER_FAILED', 'default');
  });

  test('idle workers let the process exit, and busy ones do not', () => {
    const program = `
      import { World } from 'hinterland';
      import { startWorkers } from 'hinterland/workers';
      const world = new World();
      world.table('tree', { shape: 'circle' }).spawn({ x: 0, y: 0 });
      const workers = await startWorkers(world, { threads: 2 });
      const camera = workers.observe({ x: 0, y: 0, radius: 5 });
      const [{ entered }] = await world.share(() => workers.poll([camera]));
      console.log(entered.join());`;
    const options = { cwd: import.meta.dirname, encoding: 'utf8', timeout: 60_000 } as const;
    expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], options)).toBe('1\n');
  });
});

test('what a task posts to parentPort is not taken for its reply', async () => {
  const { runOnFirst } = await setUp(1);
  for (const message of ['hello', null, { outcome: { result: 1, commands: [] } }]) {
    expect(await runOnFirst('post', message)).toBeUndefined();
    expect(await runOnFirst('whoAmI')).toEqual([0, 1]);
  }
});

test("a worker's commands do not reach an entity that an earlier command spawns with the same id", async () => {
  const { world, workers } = await setUp(1);
  const players = world.table('player', { shape: 'circle', fields: { hp: 'u8' } });
  const id = players.spawn({ x: 0, y: 0 });
  await world.share(() => {
    world.commands.despawn(id);
    world.commands.spawn(players, { id, x: 1, y: 1, hp: 9 });
    return workers.run('queue', 0, ['set', id, 'hp', 0], ['move', id, 5, 5], ['despawn', id]);
  });
  world.tick();
  expect(players.get(id)).toMatchObject({ x: 1, y: 1, hp: 9 });
});
