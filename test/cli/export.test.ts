import { chmodSync, readFileSync, statSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import type { World } from 'hinterland';
import { expect, test } from 'vitest';
import { Shell } from './support.js';

const RISKY_TEXTS = [
  '=1+1',
  '+1',
  '-1',
  '@SUM(A1)',
  '\t=1',
  '\r=1',
  ' =1',
  '＝1',
  '007',
  '1e5',
  '1/2',
  'Mar 1',
  'TRUE',
];
const TEXTS = [...RISKY_TEXTS, '', ' ', "'", "'=1", 'a,"b"\r\nc ', 'a;=1', 'NaN', '😀 é', '\uFEFFa', 'a\0b'];
const NUMBERS = [0, -0, 0.1, -1e-300, 1e21, 2 ** 53 + 2, Number.NaN, Infinity, -Infinity];

function fill(world: World) {
  const fields = {
    name: 'string',
    '=Odd name ': 'u8',
    value: 'f64',
    data: 'bytes',
    ok: 'bool',
    owner: 'entity',
  } as const;
  const signs = world.table('-signs', { shape: 'circle', fields, replicate: ['name'] });
  for (const [at, name] of TEXTS.entries()) {
    const values = { name, '=Odd name ': at, value: NUMBERS[at % NUMBERS.length], ok: at % 2 === 0, owner: 2 ** 52 };
    signs.spawn({
      x: 1e9 + at / 3,
      y: -at,
      category: 2 ** 31,
      data: Uint8Array.of(251, at).subarray(at % 3),
      ...values,
    });
  }
  world.despawn(3);
  const zones = world.table('zones', { shape: 'box3', precision: 'f32', fields: { name: 'f32', x: 'string' } });
  zones.spawn({ id: 2 ** 40, minX: 0.1, minY: 0.2, minZ: 0.3, maxX: 1.1, maxY: 1.2, maxZ: 1.3, name: 0.1, x: '' });
}

async function shellWithWorld() {
  const shell = new Shell();
  await shell.create('world', fill, 10);
  return shell;
}

test.for(['csv', 'tsv', 'jsonl'])('a %s export imports back to the same tables and entities', async (extension) => {
  const shell = await shellWithWorld();
  await shell.succeed(`export world all.${extension}`);
  await shell.succeed(`import copy all.${extension}`);
  expect(await shell.read('copy')).toEqual(await shell.read('world'));
});

test('text that a spreadsheet would run or rewrite starts with an apostrophe, and numbers do not', async () => {
  const shell = await shellWithWorld();
  await shell.create('world', (world) => world.tables[0].spawn({ id: 3, x: 0, y: -2, name: RISKY_TEXTS[2] }), 10);
  const rows: Record<string, string>[] = parse(await shell.succeed('export world --table=-signs'), { columns: true });
  expect(rows.slice(0, RISKY_TEXTS.length).map((row) => row.name)).toEqual(RISKY_TEXTS.map((text) => `'${text}`));
  expect(rows[1]).toMatchObject({ $table: "'-signs", y: '-1', "'=Odd name ": '1' });
});

test('an export still imports after its rows were sorted', async () => {
  const shell = new Shell();
  const x = Array.from({ length: 20_000 }, (_, row) => row);
  await shell.create('world', (world) =>
    world.table('a', { shape: 'circle', fields: { zip: 'string' } }).spawnMany({ x, y: 0, zip: '12' }),
  );
  const [header, ...rows] = (await shell.succeed('export world')).trimEnd().split('\n');
  shell.write('sorted.csv', [header, ...rows.reverse()].join('\r\n'));
  await shell.succeed('import copy sorted.csv');
  expect(await shell.read('copy')).toEqual(await shell.read('world'));
});

test('text that was cut inside an emoji is refused as CSV, and kept as JSON Lines', async () => {
  const shell = new Shell();
  await shell.create('world', (world) =>
    world.table('a', { shape: 'circle', fields: { name: 'string' } }).spawn({ x: 0, y: 0, name: 'a😀'.slice(0, 2) }),
  );
  expect(await shell.fail('export world all.csv')).toContain('name of entity 1');
  await shell.succeed('export world all.jsonl');
  await shell.succeed('import copy all.jsonl');
  expect(await shell.read('copy')).toEqual(await shell.read('world'));
});

test('a file is replaced only with --force', async () => {
  const shell = await shellWithWorld();
  shell.write('out.jsonl', 'mine');
  expect(await shell.fail('export world out.jsonl')).toContain('--force');
  expect(readFileSync(shell.path('out.jsonl'), 'utf8')).toBe('mine');
  expect(await shell.json('export world out.jsonl --force --table zones')).toEqual({
    file: 'out.jsonl',
    rows: 1,
    metaKeys: 0,
  });
  expect(JSON.parse(readFileSync(shell.path('out.jsonl'), 'utf8'))).toMatchObject({ $table: 'zones', id: 2 ** 40 });
});

test('an export is no easier to read than its world, or than the file that it replaces', async () => {
  const shell = await shellWithWorld();
  shell.write('old.csv', '');
  chmodSync(shell.path('old.csv'), 0o600);
  await shell.succeed('export world old.csv --force');
  chmodSync(shell.path('world'), 0o700);
  await shell.succeed('export world new.csv');
  expect(['old.csv', 'new.csv'].map((name) => statSync(shell.path(name)).mode & 0o777)).toEqual([0o600, 0o600]);
});

test('rows ascend by id, wherever the entities are', async () => {
  const shell = new Shell();
  const x = Array.from({ length: 3000 }, (_, row) => (row * 7919) % 10_007);
  await shell.create('world', (world) => world.table('a', { shape: 'circle' }).spawnMany({ x, y: x.toReversed() }), 16);
  const rows: Record<string, string>[] = parse(await shell.succeed('export world'), { columns: true });
  expect(rows.map((row) => [Number(row.id), Number(row.x)])).toEqual(x.map((value, row) => [row + 1, value]));
});

test("a field with the name of one of the export's own columns is refused by name", async () => {
  const shell = new Shell();
  await shell.create('world', (world) => world.table('item', { shape: 'none', fields: { $space: 'u8' } }));
  expect(await shell.fail('export world')).toContain("table 'item' has a field named $space, which");
});
