import assert from 'node:assert/strict';
import { expect, test } from 'vitest';
import { contentsOf, expectError } from '../support/refusals.js';
import { expectRejection, FAR, flip, open, runScript, savedRow, temporaryDirectory, UNIT } from './support.js';

test.each([
  'await world.checkpoint()',
  `const reader = await openWorld(path, { readOnly: true });
   while (reader.meta.get('sword') === undefined) { await new Promise((go) => setTimeout(go, 5)); reader.refresh(); }`,
])('a trade by meta and a command is whole after a kill: %#', async (save) => {
  const path = await savedRow();
  const body = `const world = await openWorld(path, { checkpointInterval: 1 });
    world.meta.set('sword', 1); world.commands.set(1, 'hp', 500); ${save};
    assert.equal(world.tables[0].get(1, 'hp'), 0); process.kill(process.pid, 'SIGKILL');`;
  expect(runScript(path, body).signal).toBe('SIGKILL');
  for (const readOnly of [true, false]) {
    const world = await open(path, { readOnly });
    expect([world.meta.get('sword'), world.tables[0].get(1, 'hp'), world.commands.size]).toEqual([1, 500, 0]);
    world.validate();
    await world.close();
  }
});

test('a command alone starts a checkpoint, which leaves it queued and an open cursor valid', async () => {
  const path = await savedRow();
  const writer = await open(path, { checkpointInterval: 1 });
  const reader = await open(path, { readOnly: true });
  const cursor = writer.query().box(-1, -1, 20 * FAR, 1);
  writer.commands.despawn(1);
  await expect.poll(() => [reader.refresh(), reader.size], { timeout: 30_000 }).toEqual([undefined, 19]);
  expect([cursor.count(), writer.commands.size]).toEqual([20, 1]);
  expectError(() => reader.despawn(2), 'READ_ONLY');
});

test('readers and backups see what a flush would give, for every kind of command and value', async () => {
  const [path, copy] = [await savedRow(), temporaryDirectory()];
  const world = await open(path);
  const reader = await open(path, { readOnly: true });
  world.table('dropped', UNIT);
  const sparks = world.table('spark', { ...UNIT, persist: false });
  const fields = { open: 'bool', weight: 'f64', loot: 'bytes', label: 'string' } as const;
  const chests = world.table('chest', { shape: 'sphere', fields });
  world.dropTable('dropped');
  const { commands } = world;
  for (let round = 0; round < 3; round++) {
    for (const weight of [-0, Number.NaN, Infinity]) {
      const loot = new Uint8Array(50_001).fill(round);
      const id = commands.spawn(chests, { x: 1, y: 2, z: 3, category: 2 ** 31, open: true, weight, loot });
      commands.set(id, { label: '竜\ud800', open: undefined });
      commands.move(id, 5 * FAR, 5, round === 0 ? undefined : 9);
    }
    const spark = commands.spawn(sparks, { x: 0, y: 0 });
    commands.set(spark, 'hp', 1);
    commands.despawn(1 + round);
    commands.spawn(chests, { id: 1 + round, x: 0, y: 0, z: 0 });
    // Neither of these commands may reach the entity that took its id.
    commands.set(10 + round, 'hp', 500);
    world.despawn(10 + round);
    world.tables[0].spawn({ id: 10 + round, x: 0, y: 0 });
    commands.spawn(chests, { id: 1000 * (round + 1), x: 0, y: 0, z: 0 });
    commands.despawn(1000 * (round + 1));
    chests.spawn({ id: 1000 * (round + 1), x: 7, y: 7, z: 7 });
    commands.move(15, 0, round * FAR);

    await world.backup(`${copy}${round}`);
    reader.refresh();
    expectError(() => commands.flush(), 'DUPLICATE_ID');
    commands.flush();
    world.despawn(spark);
    const rowsOf = (from) =>
      contentsOf(from)
        .tables.flatMap(({ rows }) => rows)
        .sort((a, b) => a.id - b.id);
    for (const other of [reader, await open(`${copy}${round}`)]) {
      assert.deepEqual(rowsOf(other), rowsOf(world));
      other.validate();
    }
  }
});

async function savedWithCommand() {
  const path = await savedRow();
  const world = await open(path);
  world.commands.set(1, 'name', 'queued name');
  await world.checkpoint();
  await world.close({ save: false });
  return path;
}

test('saved commands are applied once', async () => {
  const path = await savedWithCommand();
  const world = await open(path);
  world.tables[0].set(1, 'name', 'later');
  const contents = contentsOf(world);
  await world.close();
  expect(contentsOf(await open(path))).toEqual(contents);
});

test('damage to saved commands is an error, and not half a trade', async () => {
  const path = await savedWithCommand();
  flip(path, Buffer.from('queued name', 'utf16le'));
  await expectRejection(open(path), 'CORRUPT', 'commands');
});

test('a saved command that is refused on opening is reported, and the others are applied', async () => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const units = writer.table('unit', { ...UNIT, unique: ['name'] });
  const id = units.spawn({ x: 0, y: 0, name: 'taken' });
  writer.commands.spawn(units, { x: 0, y: 0, name: 'taken' });
  writer.commands.set(id, 'hp', 5);
  await writer.checkpoint();
  await writer.close({ save: false });
  const { stdout, stderr } = runScript(
    path,
    `const world = await openWorld(path); console.log([world.size, world.tables[0].get(${id}, 'hp')].join()); await world.close();`,
  );
  expect(stdout).toBe('1,5\n');
  expect(stderr).toMatch(/HinterlandWarning: a saved command was refused and dropped: .*'taken'/);
});

test('close drops each refused spawn with its commands, and saves those in between', async () => {
  const path = temporaryDirectory();
  const writer = await open(path);
  const units = writer.table('unit', { ...UNIT, unique: ['name'] });
  for (let index = 0; index < 300; index++) {
    const id = writer.commands.spawn(units, { x: 0, y: 0, name: `guild ${index % 100}` });
    writer.commands.set(id, 'hp', index);
  }
  // This one has the id of a spawn that is refused.
  const rival = units.spawn({ id: 250, x: 0, y: 0, name: 'rival' });
  writer.commands.despawn(1);
  await expectRejection(writer.close(), 'DUPLICATE_KEY', 'guild 0');
  const saved = (await open(path)).table('unit', { ...UNIT, unique: ['name'] });
  const survivors = Array.from({ length: 99 }, (_, index) => [index + 2, index + 1]);
  expect(Array.from(saved, (id) => [id, saved.get(id, 'hp')])).toEqual([...survivors, [rival, 0]]);
});
