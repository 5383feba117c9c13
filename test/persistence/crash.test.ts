import { expect, test } from 'vitest';
import { contentsOf } from '../support/refusals.js';
import { killRepeatedly } from './crash/kill.js';
import { killMarketRepeatedly } from './crash/market.js';
import { everything, open, runScript, savedRow, temporaryDirectory, UNIT } from './support.js';

const KILL = "process.kill(process.pid, 'SIGKILL');";
const OPEN =
  "const world = await openWorld(path, { cellSize: 16, memoryBudget: 0 }); const units = world.table('unit', UNIT);";

test('a writer that is killed at random leaves a whole checkpoint, no older than the last that resolved', async () => {
  const { step, folds } = await killRepeatedly(temporaryDirectory(), 30, 7);
  expect(step).toBeGreaterThan(0);
  expect(folds).toBeGreaterThan(0);
});

test('kills during trades, teleports and parking lose and double nothing, and leave the look-ups right', async () => {
  const { step, logs } = await killMarketRepeatedly(temporaryDirectory(), 10, 3);
  expect(step).toBeGreaterThan(100);
  expect(logs).toBeGreaterThan(0);
});

test.each([
  [15, 17],
  [63, 67],
  [63, 6700],
])('an entity that moves from %d to %d exists once after a kill, saved or not', async (from, to) => {
  for (const [save, x] of [
    ['', from],
    ['await world.checkpoint();', to],
  ] as const) {
    const path = temporaryDirectory();
    const moves = `units.spawn({ x: ${from}, y: 0 }); await world.checkpoint(); world.move(1, ${to}, 0);`;
    expect(runScript(path, `${OPEN} ${moves} ${save} world.stats(); ${KILL}`).signal).toBe('SIGKILL');
    const world = await open(path);
    expect(everything(world)).toEqual([1]);
    expect(world.table('unit', UNIT).get(1, 'x')).toBe(x);
    world.validate();
  }
});

test('two kills with no write between them leave the same world', async () => {
  const path = await savedRow();
  const contents = [];
  for (const write of ['units.spawn({ x: 1, y: 1 }); await world.checkpoint(); world.despawn(1);', '']) {
    expect(runScript(path, `${OPEN} ${write} ${KILL}`).signal).toBe('SIGKILL');
    const world = await open(path, { readOnly: true });
    contents.push(contentsOf(world));
    await world.close();
  }
  expect(contents[0].size).toBe(21);
  expect(contents[1]).toEqual(contents[0]);
});

test.each([
  'units.spawn({ x: 0, y: 0 })',
  'units.spawnMany({ x: new Float64Array(200_000), y: 0 }).at(-1)',
  'world.commands.spawn(units, { x: 0, y: 0 })',
  '(units.spawn({ id: 2 ** 40, x: 0, y: 0 }), units.spawn({ x: 0, y: 0 }))',
])('an id from %s is not issued again after a kill, though it was never saved', async (issue) => {
  const path = await savedRow();
  const issued = Number(runScript(path, `${OPEN} console.log(${issue}); ${KILL}`).stdout);
  expect(issued).toBeGreaterThan(20);
  const world = await open(path);
  expect(world.size).toBe(20);
  expect(world.table('unit', UNIT).spawn({ x: 0, y: 0 })).toBeGreaterThan(issued);
});

test('a natural exit saves everything, queued commands too, and skips no id', async () => {
  const path = temporaryDirectory();
  const writes = "units.spawn({ x: 1, y: 1 }); world.meta.set('a', 1); world.commands.spawn(units, { x: 2, y: 2 });";
  expect(runScript(path, `${OPEN} ${writes}`)).toMatchObject({ status: 0, stderr: '' });
  const world = await open(path);
  expect([everything(world), world.meta.get('a')]).toEqual([[1, 2], 1]);
  expect(world.table('unit', UNIT).spawn({ x: 0, y: 0 })).toBe(3);
});

test.each([
  ['world.despawn(1)', [2]],
  ['world.commands.despawn(1)', [2]],
  ['await null; await null; world.despawn(1)', [2]],
  ['world.despawn(1); await world.close()', [2]],
  ['world.despawn(1); await world.close({ save: false })', [1, 2]],
])("a natural exit waits for the program's own beforeExit listener: %s", async (lastWords, survivors) => {
  const path = await savedRow(2);
  const script = `${OPEN} world.has(1); process.once('beforeExit', async () => { ${lastWords}; });`;
  expect(runScript(path, script)).toMatchObject({ status: 0, stderr: '' });
  expect(everything(await open(path))).toEqual(survivors);
});

test('process.exit() loses only what came after the last checkpoint', async () => {
  const path = await savedRow(2);
  runScript(path, `${OPEN} world.despawn(1); await world.checkpoint(); world.despawn(2); process.exit();`);
  expect(everything(await open(path))).toEqual([2]);
});

test('a migration that is killed halfway loses nothing', async () => {
  const path = await savedRow();
  const migrate = `(row) => { if (row.hp === 10) ${KILL} return row; }`;
  expect(runScript(path, `${OPEN} world.table('unit', { shape: 'circle' }, { migrate: ${migrate} });`).signal).toBe(
    'SIGKILL',
  );
  const units = (await open(path)).table('unit', UNIT);
  expect([...units].map((id) => units.get(id, 'hp'))).toEqual([...Array(20).keys()]);
});
