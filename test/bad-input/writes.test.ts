import { type Schema, World } from 'hinterland';
import { describe, expect, test } from 'vitest';
import { type FieldType, INTEGER_RANGES } from '../support/fields.js';
import { CELL_SIZE, createFixture, describeKinds, type Fixture } from '../support/fixture.js';
import { errorFrom, expectRefusal, untyped } from '../support/refusals.js';

const TOO_FAR = CELL_SIZE * 2 ** 32;

/** Every call that takes named values must refuse `bad`. In `spawnMany` it follows a good row. */
function expectEveryWriteRefused(
  fixture: Pick<Fixture, 'world' | 'table' | 'at'>,
  bad: object,
  code: string,
  ...mentions: unknown[]
) {
  const { world, table, at } = fixture;
  const id = table.spawn(at(1, 1, 1));
  const good: Record<string, unknown> = table.get(id) ?? {};
  const row = untyped({ ...at(1, 1, 1), ...bad });
  const columns = Object.entries(row).map(([name, value]) => [name, [good[name] ?? 0, value]]);
  const calls = [
    () => table.spawn(row),
    () => table.spawnMany(Object.fromEntries(columns)),
    () => table.set(id, untyped({ ...at(40, 1, 1), category: 9, ...bad })),
    () => world.commands.spawn(table, row),
    () => world.commands.set(id, row),
  ];
  const [[field, value], ...others] = Object.entries(bad);
  if (others.length === 0) calls.push(() => table.set(id, field, value));
  for (const call of calls) expectRefusal(world, call, code, ...mentions);
  expect(table.spawn(at(1, 1, 1)), 'a refused spawn uses no id').toBe(id + 1);
}

describeKinds(({ setUp, precision, round, columns, dimensions }) => {
  test.each([NaN, Infinity, -Infinity, '3', null])('%o is refused in every geometry column', (value) => {
    for (const column of columns)
      expectEveryWriteRefused(setUp(), { [column]: value }, 'INVALID_GEOMETRY', column, value);
  });

  test('missing geometry is refused', () => {
    const { world, table, at } = setUp();
    for (const column of columns.filter((name) => name !== 'radius')) {
      const { [column]: _, ...rest } = at(1, 1);
      const lists = Object.fromEntries(Object.entries(rest).map(([name, value]) => [name, [value]]));
      expectRefusal(world, () => table.spawn(rest), 'INVALID_GEOMETRY', column);
      expectRefusal(world, () => table.spawnMany(lists), 'INVALID_GEOMETRY', column);
    }
  });

  test('a negative radius or an inverted box is refused, however slight', () => {
    expectEveryWriteRefused(setUp(), round ? { radius: -2.5 } : { maxY: -2.5 }, 'INVALID_GEOMETRY', -2.5);
    expectEveryWriteRefused(setUp(), round ? { radius: -1e-9 } : { maxY: -1e-9 }, 'INVALID_GEOMETRY', -1e-9);
  });

  test('a centre past 2^31 cells is refused', () => {
    const fixture = setUp();
    expectEveryWriteRefused(fixture, fixture.at(TOO_FAR, 0), 'OUT_OF_RANGE', TOO_FAR, 'cellSize');
  });

  test.runIf(precision === 'f32')('a body too large for f32 is refused', () => {
    const fixture = setUp();
    expectEveryWriteRefused(fixture, fixture.at(0, 0, CELL_SIZE * 100), 'INVALID_GEOMETRY', 'f32');
  });

  test.each([
    [NaN, 'INVALID_GEOMETRY'],
    [Infinity, 'INVALID_GEOMETRY'],
    ['3', 'INVALID_GEOMETRY'],
    [-TOO_FAR, 'OUT_OF_RANGE'],
  ])('a move to %o is refused on every axis', (value, code) => {
    const { world, add } = setUp();
    const [first, id] = [add(1, 1, 1), add(2, 2, 1)];
    for (let axis = 0; axis < (code === 'OUT_OF_RANGE' ? 2 : dimensions); axis++) {
      const [x, y, z] = [50, 50, dimensions === 3 ? 50 : undefined].with(axis, untyped(value)) as number[];
      const zs = dimensions === 3 ? [9, z] : undefined;
      expectRefusal(world, () => world.move(id, x, y, z), code, value);
      expectRefusal(world, () => world.commands.move(id, x, y, z), code, value);
      expectRefusal(world, () => world.moveMany([first, id], [90, x], [90, y], zs), code, value);
    }
  });
});

test('the error for a far centre names a cell size that fits', () => {
  const { message } = errorFrom(() => createFixture().add(-1e13, 0));
  const cellSize = Number(
    message
      .match(/cellSize\D+([\d.e+]*\d)/g)
      ?.at(-1)
      ?.replace(/^\D+/, ''),
  );
  expect(createFixture('circle', 'f64', { cellSize }).add(-1e13, 0)).toBe(1);
});

describe('field values', () => {
  const cases: [FieldType, unknown][] = [
    ...Object.entries(INTEGER_RANGES).flatMap(([type, [low, high]]) =>
      [low - 1, high + 1, 0.5, NaN, Infinity, '7'].map((value): [FieldType, unknown] => [type as FieldType, value]),
    ),
    ['f32', '7'],
    ['f64', null],
    ['bool', 2],
    ['bool', 'yes'],
    ['string', 7],
    ['bytes', 'seven'],
  ];

  test.each(cases)('a %s field refuses %o', (type, value) => {
    const { world, at } = createFixture();
    const table = world.table<Schema>('chest', { shape: 'circle', fields: { loot: type } });
    expectEveryWriteRefused({ world, table, at }, { loot: value }, 'INVALID_VALUE', 'chest', 'loot', value);
  });

  test.each([2 ** 32, -(2 ** 31) - 1, 1.5, NaN, '1'])('the category %o is refused', (category) => {
    expectEveryWriteRefused(createFixture(), { category }, 'INVALID_VALUE', 'category', category);
  });

  test.each(['mana', 'z', 'minX', 'constructor'])('the unknown field %s is refused', (field) => {
    const fixture = createFixture();
    const { world, table, add } = fixture;
    expectEveryWriteRefused(fixture, { [field]: 1 }, 'UNKNOWN_FIELD', 'unit', field);
    const id = add(0, 0);
    expectRefusal(world, () => table.get(id, field), 'UNKNOWN_FIELD', field);
    expectRefusal(world, () => table.update([field], () => {}), 'UNKNOWN_FIELD', field);
  });
});

test('columns of unequal length are refused', () => {
  const { world, table, add } = createFixture();
  const ids = [add(0, 0), add(1, 1)];
  expectRefusal(world, () => table.spawnMany({ x: [1, 2, 3], y: [1, 2] }), 'INVALID_VALUE', 2, 3);
  expectRefusal(world, () => world.moveMany(ids, [5, 6], [5]), 'INVALID_VALUE', 1, 2);
});

test('a write to a dead id is refused, and despawn answers false', () => {
  const { world, table, add } = createFixture('circle', 'f64', { firstId: 700 });
  const [alive, dead] = [add(0, 0), add(1, 1)];
  world.despawn(dead);
  const calls = [
    () => world.move(dead, 1, 1),
    () => world.moveMany([alive, dead], [50, 50], [50, 50]),
    () => table.set(dead, 'hp', 1),
    () => table.set(dead, { x: 1 }),
  ];
  for (const call of calls) expectRefusal(world, call, 'NO_SUCH_ENTITY', dead);
  for (const id of [dead, 0, -1, NaN, alive + 0.5, alive + 2 ** 32]) {
    expect([world.has(id), world.tableOf(id), table.get(id), world.despawn(id)]).toEqual([
      false,
      undefined,
      undefined,
      false,
    ]);
  }
});

test("a table neither reads nor writes another table's entity", () => {
  const { world, table } = createFixture();
  const id = world.table('other', { shape: 'circle', fields: { hp: 'u16' } }).spawn({ x: 0, y: 0 });
  expect([table.get(id), table.get(id, 'hp')]).toEqual([undefined, undefined]);
  expectRefusal(world, () => table.set(id, 'hp', 1), 'NO_SUCH_ENTITY', id, 'unit');
});

test("another world's table is refused", () => {
  const { table } = createFixture();
  const world = new World();
  world.table('unit', { shape: 'box' });
  expectRefusal(world, () => world.query({ tables: [table] }), 'INVALID_OPTION', 'unit');
  expect(errorFrom(() => world.commands.spawn(table, { x: 0, y: 0 })).message).toContain('unit');
});

test('values that are no object get a HinterlandError, not a TypeError', () => {
  const { table, add } = createFixture();
  const id = add(0, 0);
  for (const values of [undefined, null].map(untyped)) {
    for (const call of [() => table.spawn(values), () => table.spawnMany(values), () => table.set(id, values)]) {
      expect(errorFrom(call).code).toMatch(/^INVALID_/);
    }
  }
});
