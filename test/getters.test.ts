// Values may come from getters, and a getter may use the world.
import { World } from 'hinterland';
import { expect, test } from 'vitest';
import { expectError } from './support/refusals.js';

function createUnits() {
  const world = new World();
  const units = world.table('unit', { shape: 'circle', fields: { hp: 'u16', pet: 'entity' } });
  return { world, units, first: units.spawn({ x: 0, y: 0, hp: 50 }) };
}

/** The values, with one more that a getter supplies. */
const withGetter = <Values extends object>(values: Values, name: string, get: () => number): Values =>
  Object.defineProperty(values, name, { get, enumerable: true });

test('a spawn or set whose getter spawns is refused, and takes none of the inner values', () => {
  const { world, units, first } = createUnits();
  const owner = () => withGetter({ x: 1, y: 2, hp: 9 }, 'pet', () => units.spawn({ x: 900, y: 900, hp: 7 }));

  expectError(() => units.spawn(owner()), 'INVALID_VALUE', 'getter');
  expectError(() => units.set(first, owner()), 'INVALID_VALUE', 'getter');

  expect([...units].map((id) => units.get(id))).toMatchObject([
    { x: 0, hp: 50, pet: 0 },
    { x: 900, hp: 7 },
    { x: 900, hp: 7 },
  ]);
  world.validate();
});

test('the getters of a class count as values, and its methods do not', () => {
  class Knight {
    x = 3;
    y = 4;
    radius() {}
    get hp() {
      return 70;
    }
  }
  class Squad {
    x = [5, 6];
    y = 0;
    get hp() {
      return [71, 72];
    }
  }
  const { world, units, first } = createUnits();
  const second = units.spawn({ x: 0, y: 0 });
  units.set(first, new Knight());
  world.commands.set(second, new Knight());
  const spawned = [units.spawn(new Knight()), world.commands.spawn(units, new Knight())];
  const squad = units.spawnMany(new Squad());
  world.tick();
  expect([first, second, ...spawned, ...squad].map((id) => units.get(id, 'hp'))).toEqual([70, 70, 70, 70, 71, 72]);
});

test('a getter may read the world', () => {
  const { world, units, first } = createUnits();
  const id = units.spawn(withGetter({ x: 1, y: 2 }, 'pet', () => world.query().nearest(1, 2).toArray()[0]));
  expect(units.get(id)).toMatchObject({ x: 1, y: 2, pet: first });
});

test('a command reads each value once, and its getter may queue another', () => {
  const { world, units, first } = createUnits();
  const { commands } = world;
  const spawnPet = () => commands.spawn(units, { x: 900, y: 900, hp: 7 });
  const second = commands.spawn(units, withGetter({ x: 1, y: 2 }, 'pet', spawnPet));
  commands.set(first, withGetter({ hp: 9 }, 'pet', spawnPet));
  world.tick();

  expect(world.size).toBe(4);
  expect(units.get(first)).toMatchObject({ x: 0, hp: 9, pet: 4 });
  expect(units.get(second)).toMatchObject({ x: 1, hp: 0, pet: 2 });
});

test('a read in a getter of spawnMany comes before its entities', () => {
  const { world, units, first } = createUnits();
  const observer = world.observe({ x: 0, y: 0, radius: 50 });
  const cursor = world.query();
  const ids = units.spawnMany(
    withGetter({ x: [1, 2, 3], y: 0 }, 'hp', () => {
      cursor.circle(0, 0, 50);
      return observer.poll().entered.length;
    }),
  );

  expect(cursor.toArray()).toEqual([first]);
  expect(observer.poll().entered.toSorted()).toEqual([...ids]);
});
