import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { openWorld } from 'hinterland/lmdb';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Random } from '../support/random.js';
import { Shell } from './support.js';

function scatteredRows(count: number) {
  const random = new Random(7);
  const coordinate = () => random.integer(-20_000, 20_000);
  return Array.from({ length: count }, (_, row) => ({ x: coordinate(), y: coordinate(), hp: row, name: `n${row}` }));
}

const toCsv = (rows: object[]) => `${[Object.keys(rows[0]), ...rows.map(Object.values)].join('\n')}\n`;
const leftovers = (shell: Shell) => readdirSync(shell.path('world')).filter((name) => name.startsWith('.'));

async function shellWithWorld() {
  const shell = new Shell();
  await shell.create('world', (world) => {
    world.table('npc', { shape: 'circle', fields: { hp: 'u32' } }).spawn({ id: 40_000, x: 1, y: 2, hp: 3 });
    world.meta.set('season', 4);
  });
  return shell;
}

test.for([256, 1])('with %i MiB, rows join an existing table, which gains their new column', async (memory) => {
  const shell = await shellWithWorld();
  const rows = scatteredRows(30_000);
  shell.write('npc.csv', toCsv(rows));
  shell.write('world/notes.txt', 'mine');
  await shell.succeed(`import world npc.csv --memory ${memory}`);

  const { entities, schemas, meta } = await shell.read('world');
  const [old, ...added] = entities.npc;
  expect(old).toMatchObject({ id: 40_000, hp: 3, name: '' });
  const values = added.map((entity) => ({ x: entity?.x, y: entity?.y, hp: Number(entity?.hp), name: entity?.name }));
  expect(values.sort((a, b) => a.hp - b.hp)).toEqual(rows);
  expect(schemas.npc.fields).toEqual({ hp: 'u32', name: 'string' });
  expect(meta).toEqual([['season', 4]]);
  expect(readFileSync(shell.path('world/notes.txt'), 'utf8')).toBe('mine');
  expect(leftovers(shell)).toEqual([]);
});

test.for([
  [256, '50000,1,oops,1,a', "line 30002, column 'y'"],
  [256, '50000,1,1,-1,a', "line 30002, column 'hp': '-1' does not fit the type u32"],
  [256, '40000,1,19999,1,a', "line 30002, column 'id'"],
  [1, '40000,1,19999,1,a', "line 30002, column 'id'"],
] as const)('with %i MiB, a last row of %s leaves the world as it was', async ([memory, lastRow, message]) => {
  const shell = await shellWithWorld();
  const before = await shell.read('world');
  shell.write('npc.csv', toCsv(scatteredRows(30_000).map((row) => ({ id: row.hp + 1, ...row }))) + lastRow);
  expect(await shell.fail(`import world npc.csv --keep-ids --memory ${memory}`)).toContain(message);
  expect(await shell.read('world')).toEqual(before);
  expect(leftovers(shell)).toEqual([]);
});

test.for([
  ['SIGINT', 'reading', 130],
  ['SIGINT', 'writing', 130],
  ['SIGTERM', 'writing', 143],
  ['SIGKILL', 'writing', null],
] as const)('%s while the import is %s leaves the world as it was', async ([signal, stage, status]) => {
  const shell = await shellWithWorld();
  const before = await shell.read('world');
  shell.write('npc.csv', toCsv(scatteredRows(200_000)));
  const child = shell.start('import world npc.csv --memory 1');
  const has = (file: string) => leftovers(shell).some((name) => existsSync(shell.path(`world/${name}/${file}`)));
  // The rows are cut into parts, and each part's file is removed as it is loaded.
  const isAtStage = () => (stage === 'reading' ? has('rows') : has('rows-9') && !has('rows') && !has('rows-1'));
  await vi.waitUntil(isAtStage, { timeout: 60_000, interval: 2 });
  child.kill(signal);
  expect((await once(child, 'exit'))[0]).toBe(status);
  expect(await shell.read('world')).toEqual(before);
  expect(leftovers(shell)).toHaveLength(signal === 'SIGKILL' ? 1 : 0);
});

test('a world that a server has open is not imported into', async () => {
  const shell = await shellWithWorld();
  shell.write('npc.csv', 'x,y\n1,2\n');
  const server = await openWorld(shell.path('world'));
  expect(await shell.fail('import world npc.csv')).toContain('already open for writing');
  await server.close();
});

test('another shape, another cell size, swapped arguments and a directory of other files are refused', async () => {
  const shell = await shellWithWorld();
  shell.write('npc.csv', 'x,y,z\n1,2,3\n');
  expect(await shell.fail('import world npc.csv')).toContain("the table 'npc' has circle");
  expect(await shell.fail('import world npc.csv --cell-size 8')).toContain('cellSize');
  expect(await shell.fail('import npc.csv world')).toContain('npc.csv is a file');
  expect(await shell.fail('import . npc.csv')).toContain('there is no world');
  expect(readdirSync(shell.directory)).toEqual(['npc.csv', 'world']);
});

test('an import that replaces the world issues no id that a crashed server had issued', async () => {
  const shell = await shellWithWorld();
  const crash = `
    const world = await (await import('hinterland/lmdb')).openWorld(process.argv[1]);
    console.log(world.tables[0].spawn({ x: 0, y: 0 }));
    process.exit();`;
  const options = { cwd: import.meta.dirname, env: { ...process.env, FORCE_COLOR: '0' } };
  const lostId = Number(
    execFileSync(process.execPath, ['--input-type=module', '-e', crash, shell.path('world')], options),
  );
  shell.write('npc.csv', toCsv(scatteredRows(30_000)));
  await shell.succeed('import world npc.csv --memory 1');
  expect((await shell.read('world')).entities.npc[1]?.id).toBeGreaterThan(lostId);
});

test('an import in parts issues no id that the rows of another table bring', async () => {
  const shell = new Shell();
  const rows = Array.from({ length: 20_000 }, (_, row) => ({
    $table: row % 2 === 0 ? 'old' : 'fresh',
    id: row % 2 === 0 ? row + 1 : '',
    x: 0,
    y: row * 10,
  }));
  shell.write('a.csv', toCsv(rows));
  await shell.succeed('import world a.csv --memory 1');
  const { old, fresh } = (await shell.read('world')).entities;
  expect(old).toMatchObject(rows.filter(({ id }) => id !== '').map(({ id, y }) => ({ id, y })));
  expect(fresh).toHaveLength(10_000);
});

test.for(['world', 'new'])('no server can open the directory %s while its file is being replaced', async (name) => {
  const shell = await shellWithWorld();
  shell.write('npc.csv', toCsv(scatteredRows(10_000)));
  const server = `
    const { openWorld } = await import('hinterland/lmdb');
    console.log(await openWorld(process.argv[1]).then(() => 'opened', (error) => error.code));`;
  // Starts a server just before the import moves a file out of its workspace.
  shell.write(
    'race.mjs',
    `import { execFileSync } from 'node:child_process';
    import fs from 'node:fs';
    import { syncBuiltinESMExports } from 'node:module';
    const { renameSync } = fs;
    const args = ${JSON.stringify(['--input-type=module', '-e', server, shell.path(name)])};
    const options = { cwd: ${JSON.stringify(import.meta.dirname)}, env: { ...process.env, NODE_OPTIONS: '' } };
    fs.renameSync = (from, to) => {
      if (from.includes('.import-') && !to.includes('.import-'))
        fs.appendFileSync('outcomes', execFileSync(process.execPath, args, options));
      renameSync(from, to);
    };
    syncBuiltinESMExports();`,
  );
  vi.stubEnv('NODE_OPTIONS', `--import=${pathToFileURL(shell.path('race.mjs'))}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  await shell.succeed(`import ${name} npc.csv --memory 1`);
  expect(readFileSync(shell.path('outcomes'), 'utf8')).toBe('WORLD_IN_USE\n');
  const { entities, nextId } = await shell.read(name);
  expect(entities.npc).toHaveLength(name === 'new' ? 10_000 : 10_001);
  await shell.create(name, (world) => expect(world.tables[0].spawn({ x: 0, y: 0 })).toBe(nextId));
});

test("an import that replaces the world keeps its file's permissions, and removes what a killed one left", async () => {
  const shell = await shellWithWorld();
  chmodSync(shell.path('world/world.mdb'), 0o600);
  mkdirSync(shell.path('world/.import-killed'));
  shell.write('npc.csv', toCsv(scatteredRows(10_000)));
  await shell.succeed('import world npc.csv --memory 1');
  expect(statSync(shell.path('world/world.mdb')).mode & 0o777).toBe(0o600);
  expect(leftovers(shell)).toEqual([]);
});
