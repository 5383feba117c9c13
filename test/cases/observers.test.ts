import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { eventsOf } from '../support/events.js';
import { describeKinds } from '../support/fixture.js';
import { times } from '../support/lists.js';

const BOSS = 0b10;

describeKinds(({ setUp }) => {
  function watch(options = {}) {
    const fixture = setUp();
    return { ...fixture, observer: fixture.world.observe({ x: 0, y: 0, radius: 100, ...options }) };
  }

  test('despawning a visible entity is exactly one leave', () => {
    const { world, add, observer } = watch();
    const id = add(10, 0);
    expect(eventsOf(observer)).toEqual({ entered: [id] });
    world.despawn(id);
    expect([eventsOf(observer), eventsOf(observer)]).toEqual([{ left: [id] }, {}]);
  });

  test('an entity at 80 leaves when the radius goes from 100 to 50, though nothing moves', () => {
    const { add, observer } = watch();
    const id = add(80, 0);
    observer.poll();
    observer.configure({ radius: 50 });
    expect(eventsOf(observer)).toEqual({ left: [id] });
  });

  test('a boss seen from 400 leaves when it walks from 390 to 410', () => {
    const { world, add, observer } = watch({ ranges: [{ radius: 400, any: BOSS }] });
    const boss = add(390, 0, 0, { category: BOSS });
    add(390, 0);
    expect(eventsOf(observer)).toEqual({ entered: [boss] });
    world.move(boss, 410, 0);
    expect(eventsOf(observer)).toEqual({ left: [boss] });
  });

  test('pacing across the radius inside leaveRadius is one enter and no leave', () => {
    const { world, add, observer } = watch({ leaveRadius: 110 });
    const id = add(105, 0);
    expect(eventsOf(observer)).toEqual({});
    const polls = times(10, (step) => {
      world.move(id, step % 2 ? 110 : 95, 0);
      world.tick();
      return eventsOf(observer);
    });
    expect(polls).toEqual([{ entered: [id] }, ...times(9, () => ({ changed: [id] }))]);
  });

  test.each([5, 5000])('a page that empties and is reused at x = %d gives events for the entities only', (x) => {
    const { world, add, observer } = watch();
    const gone = times(40, () => add(5, 5));
    observer.poll();
    for (const id of gone) world.despawn(id);
    world.tick();
    const born = times(40, () => add(x, 5));
    expect(eventsOf(observer)).toEqual(x < 100 ? { entered: born, left: gone } : { left: gone });
  });

  test('an observer that polls once in 200 ticks misses nothing', () => {
    const { world, table, add, observer } = watch();
    const [, wounded, killed, leaver, tourist] = times(5, (i) => add(i, 0));
    const [arriver, passerBy] = [add(500, 0), add(500, 0)];
    observer.poll();
    table.set(wounded, 'hp', 1);
    world.despawn(killed);
    for (let tick = 1; tick <= 200; tick++) {
      world.move(leaver, tick, 0);
      world.move(tourist, (200 - tick) * 3, 0);
      world.move(arriver, 450 - tick * 2, 0);
      world.move(passerBy, 500 - tick * 5, 0);
      world.despawn(add(1, 1));
      world.tick();
    }
    expect(eventsOf(observer)).toEqual({ entered: [arriver], left: [killed, leaver], changed: [wounded, tourist] });
  });
});

test('an observer keeps the options that it was given, whatever becomes of their objects', () => {
  const world = new World();
  const units = world.table('unit', { shape: 'circle' });
  const [near, far] = units.spawnMany({ x: [1, 101], y: 1 });
  const box = { minX: 0, minY: 0, maxX: 2, maxY: 2 };
  const sides = Float64Array.of(0, 0, 2, 2);
  const tables = [units];
  const range = { radius: 5, tables };
  const always = new Set<number>();
  const observers = [
    world.observe({ box }),
    world.observe({ box: sides }),
    world.observe({ x: 0, y: 0, radius: 5, tables }),
    world.observe({ x: 0, y: 0, radius: 0, ranges: [range] }),
    world.observe({ x: 0, y: 0, radius: 5, always }),
  ];

  box.maxX = sides[2] = range.radius = 200;
  tables.length = 0;
  always.add(far);
  for (const observer of observers) {
    observer.configure({ maxEnters: 9 });
    expect(eventsOf(observer)).toEqual({ entered: [near] });
  }
});
