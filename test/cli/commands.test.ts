import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { World } from 'hinterland';
import { openWorld } from 'hinterland/lmdb';
import { expect, test, vi } from 'vitest';
import { Shell } from './support.js';

const COMMANDS = ['import', 'export', 'query', 'get', 'stats', 'verify', 'backup', 'compact', 'view', 'demo'];

/** A lattice of 100 by 100 trees, one unit apart, around the origin; and a bird. */
function fill(world: World) {
  const rows = Array.from({ length: 10_000 }, (_, row) => row);
  const columns = { x: rows.map((row) => (row % 100) - 50), y: rows.map((row) => Math.floor(row / 100) - 50) };
  world.table('tree', { shape: 'circle' }).spawnMany(columns);
  world.table('bird', { shape: 'sphere', fields: { name: 'string' } }).spawn({ x: 0, y: 0, z: 30, name: 'Jay\x1b[2J' });
}

async function shellWithWorld() {
  const shell = new Shell();
  await shell.create('world', fill);
  return shell;
}

test('query finds what is in a box, in a circle and nearest, in 2D and in 3D', async () => {
  const shell = await shellWithWorld();
  const ids = async (aim: string) => (await shell.json(`query world ${aim}`)).hits.map(({ id }: { id: number }) => id);
  expect(await ids('box -50 -50 -49 -49')).toEqual([1, 2, 101, 102]);
  expect(await ids('box 0,0,0,0')).toEqual([5051, 10_001]);
  expect(await ids('box 0 0 0 0 0 29')).toEqual([5051]);
  expect(await ids('circle -50 -50 1')).toEqual([1, 2, 101]);
  expect(await ids('circle 0 0 29.5 0.5')).toEqual([5051, 10_001]);
  expect(await ids('nearest -48.9 -51 -k 3 --max-distance 1.4')).toEqual([2, 3]);
  expect(await shell.succeed('query world box -1e3 -1e3 1e3 1e3 --count --table tree')).toBe('10000\n');
  expect(await shell.json('query world nearest 3 4 30 --table bird')).toMatchObject({
    count: 1,
    hits: [{ id: 10_001, table: 'bird', distance: 5, entity: { z: 30, name: 'Jay\x1b[2J' } }],
  });
});

test('get prints an entity by its id, and fails if there is none', async () => {
  const shell = await shellWithWorld();
  expect(await shell.succeed('get world 10001')).toMatch(/^table +bird\nid +10001\n.*\nname +Jay\\x1b\[2J\n$/s);
  expect(await shell.json('get world id=2')).toEqual({
    count: 1,
    hits: [{ id: 2, table: 'tree', entity: { id: 2, x: -49, y: -50, radius: 0, category: 1 } }],
  });
  for (const key of ['10002', '0', '1.5', 'Jay', '2 --table bird'])
    expect(await shell.fail(`get world ${key}`)).toContain('no entity has the id or key');
});

test('get finds entities by a unique or indexed field, and names their space', async () => {
  const shell = new Shell();
  await shell.create('world', (world) => {
    const fields = { name: 'string', account: 'i32', guild: 'u8' } as const;
    const players = world.table('player', { shape: 'circle', fields, unique: ['name', 'account'], index: ['guild'] });
    const columns = { x: 0, y: 0, name: ['Ann', 'a=b', '1'], account: [-7, 1, 70], guild: [9, 9, 4] };
    players.spawnMany(columns, { space: world.space('cave') });
  });
  const expected = { Ann: [1], 'a=b': [2], '1': [1, 3, 2], 'id=1': [1], 'name=1': [3], '-7': [1], 'guild=9': [1, 2] };
  for (const [key, ids] of Object.entries(expected)) {
    const { hits } = await shell.json(`get world ${key}`);
    expect([key, hits]).toMatchObject([key, ids.map((id) => ({ id, space: 'cave' }))]);
  }
  await shell.fail('get world 9');
});

test('negative numbers are not taken for options, however they are written', async () => {
  const shell = await shellWithWorld();
  expect(await shell.succeed('query world box -Infinity -Infinity Infinity -50 --count')).toBe('100\n');
  expect(await shell.succeed('query world box --count -1,-1,5,5 --table tree')).toBe('49\n');
  expect(await shell.succeed('query world circle -1. -2E0 0 --count')).toBe('1\n');
  const { status, stderr } = await shell.run('query world box -1,-1,5,5 --cuont');
  expect([status, stderr]).toEqual([2, expect.stringContaining('Did you mean --count?')]);
});

test('a listing for people is cut short, says so, and spells out control characters', async () => {
  const shell = await shellWithWorld();
  expect(await shell.succeed('query world box -50 -50 50 50')).toContain(
    '10,001 hits, of which the first 100 are shown',
  );
  expect(await shell.succeed('query world nearest 0 0 --table bird')).toContain('Jay\\x1b[2J');
});

test('stats describes the whole world and suggests a cell size', async () => {
  const stats = await (await shellWithWorld()).json('stats world');
  expect(stats).toMatchObject({
    entities: 10_001,
    cells: 4,
    bounds: { minX: -50, minY: -50, maxX: 49, maxY: 49 },
    cellSize: 256,
    suggestedCellSize: 16,
  });
  expect(stats.tables).toMatchObject([
    { name: 'tree', entities: 10_000 },
    { name: 'bird', fields: { name: 'string' } },
  ]);
  expect(stats.clusters * 64 * stats.clusterFill).toBeGreaterThanOrEqual(10_001);
  expect(stats.clusterFill).toBeLessThanOrEqual(1);
  expect(stats.diskBytes).toBeGreaterThan(10_000 * 16);
});

test('stats says the same of a world wherever it lies', async () => {
  const shell = new Shell();
  const x = Array.from({ length: 5000 }, (_, row) => row * 8);
  for (const [name, y] of Object.entries({ near: 1, far: 2 ** 37 + 1 })) {
    await shell.create(name, (world) => world.table('post', { shape: 'circle' }).spawnMany({ x, y }));
    expect(await shell.json(`stats ${name}`)).toMatchObject({ cells: 157, suggestedCellSize: 4096 });
  }
});

test('verify passes a sound world, and fails one with a changed byte', async () => {
  const shell = await shellWithWorld();
  expect(await shell.json('verify world')).toEqual({ ok: true, entities: 10_001, tables: 2 });
  const files = readdirSync(shell.path('world')).map((name) => shell.path(`world/${name}`));
  const [data] = files.sort((a, b) => statSync(b).size - statSync(a).size);
  const bytes = readFileSync(data);
  const coordinate = bytes.indexOf(Buffer.from(Float64Array.of(-50, -50, -50).buffer));
  bytes[coordinate] ^= 1;
  writeFileSync(data, bytes);
  await shell.fail('verify world');
  expect(JSON.parse((await shell.run('verify world --json')).stdout).error.code).toBe('CORRUPT');
  await shell.fail('export world all.csv');
  expect(readdirSync(shell.directory)).toEqual(['world']);
});

test('the commands that read work beside a live server, and view follows its checkpoints', async () => {
  const shell = await shellWithWorld();
  const server = await openWorld(shell.path('world'));
  const ticks = setInterval(() => server.move(1, Math.random(), 0), 5);
  try {
    expect(await shell.json('stats world')).toMatchObject({ entities: 10_001 });
    expect(await shell.json('verify world')).toMatchObject({ ok: true });
    expect(await shell.json('query world circle 0 0 99 --count')).toEqual({ count: 10_001 });
    expect(await shell.json('export world all.csv')).toMatchObject({ rows: 10_001 });
    await shell.succeed('backup world copy');
    expect((await shell.read('copy')).entities.tree).toHaveLength(10_000);
    expect(await shell.fail('backup world copy')).toContain('already holds a world');

    const { url } = JSON.parse(await once(shell.start('view world --json').stdout, 'data').then(String));
    const countInView = async () =>
      (await (await fetch(`${url}api/probe?minX=-99&minY=-99&maxX=99&maxY=99`)).json()).hitCount;
    expect(await countInView()).toBe(10_001);
    server.despawn(2);
    await vi.waitUntil(async () => (await countInView()) === 10_000, { timeout: 30_000, interval: 200 });
  } finally {
    clearInterval(ticks);
    await server.close();
  }
});

test('compact shrinks a world, and keeps what is in it', async () => {
  const shell = await shellWithWorld();
  const world = await openWorld(shell.path('world'));
  world.dropTable('tree');
  await world.close();
  const before = await shell.read('world');
  const { bytesBefore, bytesAfter } = await shell.json('compact world');
  expect(bytesAfter).toBeLessThan(bytesBefore / 4);
  expect(await shell.read('world')).toEqual(before);
});

test('view keeps its address and follows a world whose file an import replaces', async () => {
  const shell = await shellWithWorld();
  const { url } = JSON.parse(await once(shell.start('view world --json').stdout, 'data').then(String));
  shell.write('rock.csv', ['x,y', ...Array.from({ length: 12_000 }, (_, row) => `${row},0`)].join('\n'));
  await shell.succeed('import world rock.csv --memory 1');
  const showsRocks = async () => (await (await fetch(`${url}api/world`)).text()).includes('"size":12000');
  await vi.waitUntil(showsRocks, { timeout: 30_000, interval: 200 });
  expect(await (await fetch(`${url}api/entity?id=22001`)).json()).toMatchObject({ table: 'rock' });
});

test('a reader that closes the pipe early causes no error', async () => {
  const child = (await shellWithWorld()).start('export world');
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test.for([
  'export none',
  'query none nearest 0 0',
  'get none 1',
  'stats none',
  'verify none',
  'backup none copy',
  'compact none',
  'view none',
  'import none a.csv',
])('%s fails in one line, and creates nothing', async (line) => {
  const shell = new Shell();
  expect(await shell.fail(line)).toMatch(/there is no (world|such file)/);
  expect(existsSync(shell.path('none'))).toBe(false);
});

test.for(COMMANDS)('%s has --help', async (command) => {
  expect(await new Shell().succeed(`${command} --help`)).toContain(`Usage: hinterland ${command}`);
});

test.for([
  'frobnicate',
  'stats',
  'stats w --wat',
  'query w box 1 2 3',
  'query w circle 1 2 x',
  'query w circle 1 2 3 -k 2',
  'import w f --columns q=1',
])('%s is a wrong command line, with exit code 2', async (line) => {
  expect(await new Shell().run(line)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/^error: /),
  });
});

test('with --json, a wrong command line is reported as JSON too', async () => {
  const { status, stdout } = await new Shell().run('query world box 1 --json');
  expect([status, JSON.parse(stdout).error.message]).toEqual([2, expect.stringContaining('expected box MINX')]);
});

test('the demo runs a generated world and prints its figures', async () => {
  const said = await new Shell().succeed('demo --entities 5000 --players 20 --seconds 0.05');
  expect(said).toMatch(/5,000 NPCs.*20 players.*load time.*tick median.*tick p99.*hits per second.*memory/s);
});

test('the demo lays maps side by side, so that a player sees only its own', async () => {
  const shell = new Shell();
  shell.write('spawns.csv', 'map,x,y,z,wander\n7,5,5,0,0\n7,6,6,0,3\n8,5,5,0,0\n8,6,6,0,0\n');
  const result = await shell.json('demo spawns.csv --players 1 --seconds 1e-9');
  expect(result).toMatchObject({ npcs: 4, movingNpcs: 1, ticks: 1, inViewPerPlayer: 3 });
});
