import { cpSync, readFileSync } from 'node:fs';
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { contentsOf } from '../support/refusals.js';
import { readRecords } from './edit-head.js';
import { FIXTURE_CELL_SIZE, fillFixture, fillFormat2, HERO, UPGRADED } from './fixture-world.js';
import { fileOf, open, runScript, temporaryDirectory } from './support.js';

function copyFixture(name: string): string {
  const path = temporaryDirectory();
  cpSync(new URL(`fixtures/${name}`, import.meta.url), path, { recursive: true });
  return path;
}

function expectedInFormat1(): World {
  const world = new World({ cellSize: FIXTURE_CELL_SIZE });
  fillFixture(world, UPGRADED[1]);
  return world;
}

test('a world that was saved in format 1 opens with everything in it, and can be written', async () => {
  const path = copyFixture('format-1');
  const expected = expectedInFormat1();
  const saved = await open(path, { cellSize: undefined });
  saved.validate();
  expect(saved.tables.map(({ schema }) => schema)).toEqual(expected.tables.map(({ schema }) => schema));
  expect(contentsOf(saved)).toEqual(contentsOf(expected));

  for (const world of [saved, expected]) {
    world.move(1, 205, 5);
    world.table('crowd', UPGRADED[1]).spawn({ x: 205, y: 5, gold: 1 });
  }
  await saved.close();
  const reopened = await open(path);
  reopened.validate();
  expect(contentsOf(reopened)).toEqual(contentsOf(expected));
});

test('a read-only open leaves a world of format 1 as it is', async () => {
  const path = copyFixture('format-1');
  const reader = await open(path, { readOnly: true });
  reader.validate();
  expect(contentsOf(reader)).toEqual(contentsOf(expectedInFormat1()));
  await reader.close();
  expect(readFileSync(fileOf(path)).equals(readFileSync(fileOf(copyFixture('format-1'))))).toBe(true);
});

test.each([0, 2, 10, 1e4])('a kill %d turns into the first checkpoint leaves format 1 or 2, whole', async (turns) => {
  const path = copyFixture('format-1');
  const body = `let now = 0; performance.now = () => (now += 1);
    const world = await openWorld(path);
    const kill = () => process.kill(process.pid, 'SIGKILL');
    world.move(1, 1, 63); world.move(20, 201, 1); world.despawn(21);
    world.checkpoint().then(kill);
    for (let turn = 0; turn < ${turns}; turn++) await new Promise((resolve) => setTimeout(resolve));
    kill();`;
  expect(runScript(path, body)).toMatchObject({ signal: 'SIGKILL', stderr: '' });
  const { format } = JSON.parse(String((await readRecords(path)).get('hinterland')));
  const expected = expectedInFormat1();
  if (format === 2) {
    expected.move(1, 1, 63);
    expected.move(20, 201, 1);
    expected.despawn(21);
  }
  if (turns === 0 || turns === 1e4) expect(format).toBe(turns === 0 ? 1 : 2);
  const reopened = await open(path);
  reopened.validate();
  expect(contentsOf(reopened)).toEqual(contentsOf(expected));
});

test('the saved world of format 2 has every kind of record', async () => {
  const records = await readRecords(copyFixture('format-2'));
  const kinds = new Set([...records.keys()].map((key) => key.split('/')[0]));
  expect([...kinds].join(' ')).toBe('atlas commands hinterland ids journal log lookup meta pages spaces summary');
  expect([...records.keys()].some((key) => key.startsWith('journal/oversized/'))).toBe(true);
  const hasMergedCell = ([key, value]: [string, Buffer]) => key.startsWith('summary/') && value.length % 106 === 2;
  expect([...records].some(hasMergedCell)).toBe(true);
  const rafts = JSON.parse(String(records.get('hinterland'))).tables.findIndex(({ name }) => name === 'raft');
  const advanceOfRafts = Buffer.from(Float64Array.of(14, rafts, 0.3).buffer);
  expect([...records].some(([key, value]) => key.startsWith('log/') && value.includes(advanceOfRafts))).toBe(true);
});

test.each([true, false])('a world that was saved in format 2 opens whole (readOnly: %s)', async (readOnly) => {
  const path = copyFixture('format-2');
  const expected = new World({ cellSize: FIXTURE_CELL_SIZE });
  await fillFormat2(expected, () => {});
  expected.commands.flush();
  const describe = (world: World) => ({
    ...contentsOf(world),
    spaces: [...world.table('hero', HERO)].map((id) => world.spaceOf(id)?.name),
    hash: world.hash(),
    renamed: world.table('hero', HERO).find('name', 'renamed 竜'),
  });
  for (const _ of ['as saved', 'after closing']) {
    const saved = await open(path, { cellSize: undefined, readOnly });
    saved.validate();
    expect(describe(saved)).toEqual(describe(expected));
    await saved.close();
  }
  expect(readFileSync(fileOf(path)).equals(readFileSync(fileOf(copyFixture('format-2'))))).toBe(readOnly);
});
