import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import { expect, test } from 'vitest';
import { Shell } from './support.js';

const FORMATS = ['csv', 'tsv', 'jsonl'];
const META: [string, unknown][] = [
  ['', null],
  ['=1+1', '=2+2'],
  ['half \ud83d', 'a,"b";\t\r\n\ude00'],
  ['numbers', [0, -0, 0.1, 1e21, 2 ** 60, Number.NaN, Infinity, -Infinity, '007', 'NaN']],
  ['bigint', -(2n ** 70n)],
  ['bytes', [Uint8Array.of(0, 251, 255), new Uint8Array(0)]],
  ['nested', { yes: true, no: false, gone: undefined, list: [[], {}, [undefined, 1n]] }],
  ['tags', [{ $bigint: '1' }, { $$bytes: 1, $: 2 }, JSON.parse('{"__proto__":{"a":1}}')]],
];

function fill(world: PersistentWorld, treeCount: number) {
  world.table('first', { shape: 'box', fields: { a: 'u8' }, replicate: ['a'], positionStep: 0.5, version: 7 });
  const fields = { source_id: 'i32', source_category: 'u8', $meta: 'string', friend: 'entity' } as const;
  const players = world.table('player', { shape: 'sphere', fields, version: 2 });
  world.table(' ', { shape: 'circle', precision: 'f32' });
  const x = Array.from({ length: treeCount }, (_, row) => (row * 7919) % 10_007);
  world.table('tree', { shape: 'circle' }).spawnMany({ x, y: x.toReversed() });
  players.spawn({ x: 1, y: 2, z: 3, category: 6, source_id: -5, source_category: 7, $meta: '{"key":"a"}', friend: 2 });
  const loggedOut = players.spawn({ x: 4, y: 5, z: 6 });
  world.meta.set('character/ranger', players.get(loggedOut));
  world.despawn(loggedOut);
  for (const [key, value] of META) world.meta.set(key, value);
  for (let zone = 0; zone < treeCount / 4; zone++) world.meta.set(`zone/${zone}`, zone);
}

async function shellWithWorld(treeCount = 3) {
  const shell = new Shell();
  await shell.create('world', (world) => fill(world, treeCount));
  return shell;
}

test.for(FORMATS.flatMap((format) => [[format, 3, 256] as const, [format, 12_000, 1] as const]))(
  'a change of cell size through %s keeps meta, the id counter and empty tables (%i trees, %i MiB)',
  async ([format, treeCount, memory]) => {
    const shell = await shellWithWorld(treeCount);
    await shell.succeed(`export world all.${format}`);
    await shell.succeed(`import copy all.${format} --cell-size 32 --memory ${memory}`);
    const [before, after] = [await shell.read('world'), await shell.read('copy')];
    expect(after).toStrictEqual({ ...before, cellSize: 32 });
    expect(after.nextId).toBe(treeCount + 3);
    expect(after.versions).toEqual({ first: 7, player: 2, ' ': 0, tree: 0 });
    expect(Object.keys(after.schemas)).toEqual(['first', 'player', ' ', 'tree']);
  },
);

test('an id that was issued after the last checkpoint is not issued again after a round trip', async () => {
  const shell = await shellWithWorld();
  const crashed = await openWorld(shell.path('world'), { checkpointInterval: Infinity });
  const lost = crashed.table('tree', { shape: 'circle' }).spawn({ x: 0, y: 0 });
  await shell.succeed('export world live.csv');
  await crashed.close({ save: false });
  await shell.succeed('export world stopped.csv');
  for (const name of ['live', 'stopped']) {
    await shell.succeed(`import ${name} ${name}.csv`);
    expect((await shell.read(name)).nextId).toBeGreaterThan(lost);
  }
});

test.for(['csv', 'jsonl'])('a world with no tables keeps its cell size and counter through %s', async (format) => {
  const shell = new Shell();
  await shell.create(
    'world',
    (world) => world.table('a', { shape: 'circle', persist: false }).spawn({ id: 2 ** 52, x: 0, y: 0 }),
    8,
  );
  await shell.succeed(`export world all.${format}`);
  await shell.succeed(`import copy all.${format}`);
  expect(await shell.read('copy')).toEqual({
    cellSize: 8,
    nextId: 2 ** 52 + 1,
    schemas: {},
    versions: {},
    entities: {},
    meta: [],
  });
});

test('ids above 2^52 are refused rather than changed', async () => {
  const shell = new Shell();
  await shell.create('world', (world) => {
    const table = world.table('a', { shape: 'circle' });
    for (const id of [2 ** 52, undefined]) table.spawn({ id, x: 0, y: 0 });
  });
  await shell.succeed('export world all.csv');
  expect(await shell.fail('import copy all.csv')).toContain('2^52');
});

test('a spreadsheet finds no formula in meta, and may sort the rows', async () => {
  const shell = await shellWithWorld();
  const text = await shell.succeed('export world');
  const rows: Record<string, string>[] = parse(text, { columns: true });
  expect(rows.filter((row) => row.$table === '').map((row) => row.$meta[0])).toEqual(Array(META.length + 2).fill('{'));
  const [header, ...lines] = text.trimEnd().split('\n');
  shell.write('sorted.csv', [header, ...lines.sort()].join('\r\n'));
  await shell.succeed('import copy sorted.csv');
  expect(await shell.read('copy')).toEqual(await shell.read('world'));
});

test('--table exports that table and the id counter, and no meta', async () => {
  const shell = await shellWithWorld();
  await shell.succeed('export world part.csv --table tree --table first');
  expect(readFileSync(shell.path('part.csv'), 'utf8')).not.toContain('ranger');
  await shell.succeed('import copy part.csv');
  const { entities } = await shell.read('world');
  const copy = await shell.read('copy');
  expect(copy).toMatchObject({ nextId: 6, meta: [] });
  expect(copy.entities).toEqual({ tree: entities.tree, first: [] });
});

test.for([256, 1])('with %i MiB, a meta key that has another value refuses the import', async (memory) => {
  const shell = await shellWithWorld(6000);
  await shell.succeed('export world all.jsonl');
  const line = (name: string) => `import ${name} all.jsonl --memory ${memory}`;
  await shell.create('other', (world) => world.meta.set('zone/999', 'mine'));
  const before = await shell.read('other');
  expect(await shell.fail(line('other'))).toContain("the meta key 'zone/999' already has a different value");
  expect(await shell.read('other')).toEqual(before);
  await shell.succeed(`${line('other')} --skip-meta`);
  expect(await shell.read('other')).toEqual({ ...(await shell.read('world')), meta: before.meta });

  await shell.create('same', (world) => META.map(([key, value]) => world.meta.set(key, value)));
  await shell.succeed(line('same'));
  expect(await shell.read('same')).toEqual(await shell.read('world'));
});

test.for(['{"key":"a"}', '{"key":"a","value":{"$bytes":"?"}}', '{"key":"a","value":{"$date":1}}', '{"key":"a","val'])(
  'the damaged meta cell %s is refused',
  async (cell) => {
    const shell = new Shell();
    shell.write('a.jsonl', JSON.stringify({ $table: '', $meta: cell }));
    expect(await shell.fail('import world a.jsonl')).toContain("line 1, column '$meta'");
  },
);

test.for(['csv', 'jsonl'])('a %s export written by 0.2.1 imports', async (format) => {
  const shell = new Shell();
  copyFileSync(join(import.meta.dirname, `fixtures/export-0.2.1.${format}`), shell.path(`old.${format}`));
  expect(await shell.succeed(`import world old.${format}`)).toContain('left out meta');
  const npc = [
    { id: 4, x: 1.5, y: 3, name: '=1+1', $meta: '{"key":"a","value":1}', friend: 9 },
    { id: 9, x: 2, y: 3, name: 'Bo', $meta: '', friend: 0 },
  ];
  expect(await shell.read('world')).toMatchObject({
    cellSize: 32,
    nextId: 10,
    entities: { npc },
    versions: { npc: 1 },
    meta: [],
  });
});

test('a migration does not run again after a round trip, and rows of another version are refused', async () => {
  const shell = new Shell();
  const schema = { shape: 'circle', fields: { gold: 'u32' } } as const;
  const migrate = (row: Record<string, unknown>) => ({ ...row, gold: Number(row.gold) * 100 });
  await shell.create('world', (world) => world.table('a', schema, { version: 2 }).spawn({ x: 0, y: 0, gold: 5 }));
  await shell.succeed('export world before.csv');
  await shell.create('world', (world) => world.table('a', schema, { version: 3, migrate }));
  await shell.succeed('export world after.csv');
  await shell.succeed('import copy after.csv');
  await shell.create('copy', (world) =>
    expect(world.table('a', schema, { version: 3, migrate }).get(1, 'gold')).toBe(500),
  );
  expect(await shell.fail('import copy before.csv --new-ids')).toContain('is at version 3, and the file has 2');

  shell.write('a.csv', 'x,y,name\n1,2,new\n');
  await shell.succeed('import copy a.csv');
  expect(await shell.read('copy')).toMatchObject({ versions: { a: 3 }, entities: { a: [{}, { name: 'new' }] } });
});
