import { World } from 'hinterland';
import { expect, test } from 'vitest';

function setUp() {
  const world = new World();
  const table = world.table('door', { shape: 'box' });
  const unit = { minX: 0, minY: 0, maxX: 1, maxY: 1 };
  return { world, commands: world.commands, table, unit, id: table.spawn(unit) };
}

test('a side of a box may be queued past where its other side was before an earlier command', () => {
  const { world, commands, table, unit, id } = setUp();
  const ids = [id, commands.spawn(table, unit)];
  for (const each of ids) {
    commands.set(each, 'maxX', 100);
    commands.set(each, 'minX', 50);
  }
  world.tick();
  for (const each of ids) expect(table.get(each)).toMatchObject({ minX: 50, maxX: 100 });
});

test('a command that would invert a box after a queued move is refused at once', () => {
  const { world, commands, table, id } = setUp();
  commands.move(id, 100, 0);
  expect(() => commands.set(id, 'maxX', 2)).toThrow(expect.objectContaining({ code: 'INVALID_GEOMETRY' }));
  world.tick();
  expect(table.get(id)).toMatchObject({ minX: 99.5, maxX: 100.5 });
});

test('commands for an earlier box with the same id do not count', () => {
  const { world, commands, table, unit, id } = setUp();
  commands.move(id, 100, 0);
  world.despawn(id);
  table.spawn({ ...unit, id });
  commands.set(id, 'maxX', 2);
  commands.move(id, 100, 0);
  commands.despawn(id);
  commands.spawn(table, { ...unit, id });
  commands.set(id, 'maxX', 3);
  world.tick();
  expect(table.get(id)).toMatchObject({ minX: 0, maxX: 3 });
});

test('a direct write between queued commands counts', () => {
  const { world, commands, table, id } = setUp();
  for (let maxX = 100; maxX >= 4; maxX--) commands.set(id, 'maxX', maxX);
  table.set(id, { minY: 50, maxY: 60 });
  expect(() => commands.set(id, 'maxY', 10)).toThrow(expect.objectContaining({ code: 'INVALID_GEOMETRY' }));
  commands.set(id, { minX: 3.5, minY: 55 });
  world.tick();
  expect(table.get(id)).toMatchObject({ minX: 3.5, maxX: 4, minY: 55, maxY: 60 });
});

test('commands that were checked for an identical earlier box with the same id do not count', () => {
  const { world, commands, table, unit, id } = setUp();
  for (let maxX = 1; maxX <= 100; maxX++) commands.set(id, 'maxX', maxX);
  world.despawn(id);
  table.spawn({ ...unit, id });
  expect(() => commands.set(id, 'minX', 50)).toThrow(expect.objectContaining({ code: 'INVALID_GEOMETRY' }));
});
