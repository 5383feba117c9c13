import { expect, test } from 'vitest';
import { eventsOf } from '../support/events.js';
import { createFixture } from '../support/fixture.js';

function setUp() {
  const fixture = createFixture();
  return { ...fixture, observer: fixture.world.observe({ x: 0, y: 0, radius: 10 }) };
}

test('the poll after a restore is the difference from what the observer last saw', () => {
  const { world, add, observer } = setUp();
  const [stays, dies, walksIn] = [add(1, 1), add(2, 2), add(50, 50)];
  const snapshot = world.snapshot();
  world.despawn(dies);
  world.move(walksIn, 3, 3);
  const newcomer = add(4, 4);
  observer.poll();
  world.restore(snapshot);
  expect(eventsOf(observer)).toEqual({ entered: [dies], left: [walksIn, newcomer], changed: [stays] });
  expect(eventsOf(observer)).toEqual({});
});

test('a death that was undone before the observer polled is no leave', () => {
  const { world, add, observer } = setUp();
  const id = add(1, 1);
  observer.poll();
  const snapshot = world.snapshot();
  world.despawn(id);
  world.restore(snapshot);
  expect(eventsOf(observer)).toEqual({ changed: [id] });
});

test('an id that is issued again after a restore has left and entered', () => {
  const { world, add, observer } = setUp();
  const snapshot = world.snapshot();
  const id = add(1, 1);
  observer.poll();
  world.restore(snapshot);
  expect(add(1, 1)).toBe(id);
  expect(eventsOf(observer)).toEqual({ entered: [id], left: [id] });
});

test("an id's earlier entity, brought back by a restore, has left and entered", () => {
  const { world, add, observer } = setUp();
  const id = add(1, 1);
  const snapshot = world.snapshot();
  world.despawn(id);
  world.table('chest', { shape: 'circle' }).spawn({ id, x: 1, y: 1 });
  observer.poll();
  world.restore(snapshot);
  expect(eventsOf(observer)).toEqual({ entered: [id], left: [id] });
});

test('an entity from another line of play, under the same id, has left and entered', () => {
  const { world, add, observer } = setUp();
  const fork = world.snapshot();
  const id = add(1, 1);
  const firstLine = world.snapshot();
  world.restore(fork);
  add(2, 2);
  observer.poll();
  world.restore(firstLine);
  expect(eventsOf(observer)).toEqual({ entered: [id], left: [id] });
  world.restore(fork);
  world.restore(firstLine);
  expect(eventsOf(observer)).toEqual({ changed: [id] });
});

test('a snapshot from before the stamps were lowered restores with its stamps in the past', () => {
  const { world, table, query, add, observer } = setUp();
  // It takes 1.6 billion writes to get here through the public calls.
  const { clock } = Reflect.get(world, 'store');
  clock.now = clock.stamp = 2 ** 30 + 2 ** 29 - 5;
  const [first, second] = [add(1, 1), add(2, 2)];
  const snapshot = world.snapshot();
  observer.poll();
  for (let hp = 1; hp < 10; hp++) {
    table.set(first, 'hp', hp);
    observer.poll();
  }
  expect(clock.stamp).toBeLessThan(clock.now);

  world.restore(snapshot);
  expect(eventsOf(observer)).toEqual({ changed: [first, second] });
  query.circle(0, 0, 9);
  table.set(second, 'hp', 1);
  expect(query.toArray()).toEqual([first, second]);
  expect(eventsOf(observer)).toEqual({ changed: [second] });
});
