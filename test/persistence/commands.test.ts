import { expect, test } from 'vitest';
import { expectRejection, FAR, open, savedRow, UNIT } from './support.js';

test('a command on an entity that has died does not reach a new one with its id, even once that is evicted', async () => {
  const world = await open(await savedRow());
  const units = world.table('unit', UNIT);
  world.commands.set(1, 'hp', 500);
  world.despawn(1);
  units.spawn({ id: 1, x: 0, y: 0, hp: 7 });
  await world.checkpoint();
  for (let n = 1; n < 20; n++)
    world
      .query()
      .circle(n * FAR, 0, 1)
      .count();
  expect(world.query({ resident: true }).circle(0, 0, 1).count()).toBe(0);
  world.tick();
  expect(units.get(1, 'hp')).toBe(7);
});

test('a command that could never be applied is refused when it is queued', async () => {
  const path = await savedRow();
  const world = await open(path, { memoryBudget: 2 ** 20 });
  const reader = await open(path, { readOnly: true });
  const units = world.table('unit', UNIT);
  const dropped = world.table('dropped', UNIT);
  const refusal = (code: string) => expect.objectContaining({ code });
  world.dropTable('dropped');
  expect(() => world.commands.spawn(dropped, { x: 0, y: 0 })).toThrow(refusal('INVALID_OPTION'));
  expect(() => reader.commands.despawn(1)).toThrow(refusal('READ_ONLY'));

  expect(world.has(1)).toBe(true);
  const commands = [
    () => world.commands.spawn(units, { id: 99, x: 0, y: 0 }),
    () => world.commands.move(1, 5, 5),
    () => world.commands.set(1, 'hp', 5),
    () => world.commands.despawn(1),
  ];
  const closing = world.close();
  for (const command of commands) expect(command).toThrow(refusal('CLOSED'));
  await closing;
  for (const command of commands) expect(command).toThrow(refusal('CLOSED'));
});

test('close inside update is refused, so that the queued commands are not lost', async () => {
  const path = await savedRow(1);
  const world = await open(path);
  const units = world.table('unit', UNIT);
  const id = world.commands.spawn(units, { x: 0, y: 0 });
  let closing = Promise.resolve();
  units.update(['hp'], () => {
    closing = world.close();
  });
  await expectRejection(closing, 'WRITE_LOCKED');
  await world.close();
  expect((await open(path)).has(id)).toBe(true);
});

test('close leaves the world open when a queued command lacks memory, so that the command is not lost', async () => {
  const world = await open(await savedRow(1), { maxBytes: 2 ** 20 });
  const chests = world.table('chest', { shape: 'circle', fields: { loot: 'bytes' } });
  const loot = new Uint8Array(500_000);
  const first = chests.spawn({ x: 0, y: 0, loot });
  const second = world.commands.spawn(chests, { x: 1, y: 1, loot });
  await expectRejection(world.close(), 'OUT_OF_MEMORY');
  world.despawn(first);
  world.tick();
  expect(world.has(second)).toBe(true);
});
