import { expect, test } from 'vitest';
import { createFixture } from './support/fixture.js';

test.each(['flush', 'tick'])('commands wait for %s, and then apply in order', (trigger) => {
  const { world, table, add } = createFixture();
  const { commands } = world;
  const doomed = add(0, 0);
  const id = commands.spawn(table, { x: 1, y: 1, hp: 1 });
  commands.set(id, 'hp', 2);
  commands.move(id, 100, 100);
  commands.set(id, { hp: 3, x: 200 });
  commands.despawn(doomed);
  expect([...table]).toEqual([doomed]);
  if (trigger === 'tick') world.tick();
  else commands.flush();
  expect([...table]).toEqual([id]);
  expect(table.get(id)).toMatchObject({ x: 200, y: 100, hp: 3 });
});

test('a queued spawn has its id at once, and no other spawn is given it', () => {
  const { world, table, add } = createFixture();
  expect([world.commands.spawn(table, { x: 0, y: 0 }), add(0, 0)]).toEqual([1, 2]);
});

test('a command on an entity that has died is dropped, and the rest apply', () => {
  const { world, table, add } = createFixture();
  const [killedNow, killedInQueue, survivor] = [add(0, 0), add(0, 0), add(0, 0)];
  world.commands.despawn(killedInQueue);
  for (const id of [killedNow, killedInQueue, survivor]) {
    world.commands.move(id, 9, 9);
    world.commands.set(id, 'hp', 4);
  }
  world.commands.despawn(killedInQueue);
  world.despawn(killedNow);
  world.commands.flush();
  expect([...table].map((id) => table.get(id))).toMatchObject([{ id: survivor, x: 9, hp: 4 }]);
});

test('a command keeps its values as they were when it was queued', () => {
  const { world } = createFixture();
  const table = world.table('chest', { shape: 'circle', fields: { blob: 'bytes' } });
  const values = { x: 1, y: 2, blob: Uint8Array.of(3) };
  const id = world.commands.spawn(table, values);
  values.x = NaN;
  values.blob[0] = 4;
  world.tick();
  expect(table.get(id)).toMatchObject({ x: 1, blob: Uint8Array.of(3) });
});

test('a command applies once', () => {
  const { world, table, add } = createFixture();
  const id = add(0, 0);
  world.commands.set(id, 'hp', 1);
  world.commands.flush();
  table.set(id, 'hp', 2);
  world.tick();
  expect(table.get(id, 'hp')).toBe(2);
});

test('a command that has become invalid neither loses the later ones nor blocks every tick', () => {
  const { world, table, add } = createFixture('box');
  const id = add(0, 0, 5);
  world.commands.set(id, 'maxX', 1);
  world.commands.set(id, 'hp', 8);
  table.set(id, 'minX', 3);
  expect(() => world.tick()).toThrow(/maxX/);
  world.tick();
  expect(table.get(id)).toMatchObject({ minX: 3, maxX: 5, hp: 8 });
});

test('a command on an entity that has died does not reach a new one with its id', () => {
  const { world, table, add } = createFixture();
  const id = add(0, 0);
  world.commands.set(id, 'hp', 5);
  world.commands.move(id, 9, 9);
  world.commands.despawn(id);
  world.despawn(id);
  add(1, 1, 0, { id });
  world.commands.set(id, 'name', 'the heir');
  const snapshot = world.snapshot();
  for (let round = 0; round < 2; round++) {
    world.tick();
    expect(table.get(id)).toMatchObject({ x: 1, y: 1, hp: 0, name: 'the heir' });
    world.restore(snapshot);
  }
});

test('the commands that follow a failed spawn do not reach the entity that took its id', () => {
  const { world, table, add } = createFixture();
  const bystander = add(0, 0);
  const id = world.commands.spawn(table, { x: 0, y: 0 });
  for (const target of [id, bystander]) world.commands.set(target, 'hp', 5);
  add(1, 1, 0, { id });
  expect(() => world.tick()).toThrow('already exists');
  world.tick();
  expect([table.get(id, 'hp'), table.get(bystander, 'hp')]).toEqual([0, 5]);
});
