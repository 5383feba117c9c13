import { HinterlandError, World } from 'hinterland';
import { expect, test } from 'vitest';
import { createFixture } from '../support/fixture.js';
import { errorFrom, expectError, expectRefusal, untyped } from '../support/refusals.js';

test('an error is an Error with a name and a code', () => {
  const error = errorFrom(() => new World({ cellSize: 0 }));
  expect(error).toBeInstanceOf(Error);
  expect(error).toMatchObject({ name: HinterlandError.name, code: 'INVALID_OPTION' });
});

test.each([
  ...[0, -16, NaN, Infinity, '16'].map((value) => ['cellSize', value]),
  ...[0, -1, NaN, 2 ** 32 + 65_536].map((value) => ['maxBytes', value]),
  ...[0, 1.5, NaN, 2 ** 53].map((value) => ['firstId', value]),
  ...[-1, 1.5, NaN, 'fast'].map((value) => ['repair', value]),
])('a world with %s = %o is refused', (option, value) => {
  expectError(() => new World({ [option]: value }), 'INVALID_OPTION', option, value);
});

test('a misspelt world option is refused', () => {
  expectError(() => new World(untyped({ cellsize: 16 })), 'INVALID_OPTION', 'cellsize');
});

test.each([
  [{ shape: 'triangle' }, 'triangle'],
  [{}, 'shape'],
  [undefined, 'undefined'],
  [{ shape: 'box', precision: 'f16' }, 'f16'],
  [{ shape: 'box', feilds: {} }, 'feilds'],
  [{ shape: 'box', fields: { hp: 'u64' } }, 'u64'],
  [{ shape: 'box', fields: { hp: 'toString' } }, 'toString'],
  [{ shape: 'box', fields: { minX: 'f32' } }, 'minX'],
  [{ shape: 'circle', fields: { radius: 'f32' } }, 'radius'],
  [{ shape: 'circle', fields: { id: 'u32' } }, 'id'],
  [{ shape: 'circle', fields: { category: 'u32' } }, 'category'],
  [{ shape: 'circle', fields: { hp: 'u8' }, replicate: ['mana'] }, 'mana'],
])('the schema %j is refused', (schema, mention) => {
  const { world } = createFixture();
  expectRefusal(world, () => world.table('bad', untyped(schema)), 'INVALID_SCHEMA', mention);
});

test.each(['', 7, undefined])('the table name %o is refused', (name) => {
  const { world } = createFixture();
  expectRefusal(world, () => world.table(untyped(name), { shape: 'box' }), 'INVALID_SCHEMA', 'name');
});

test.each([
  { shape: 'box', fields: { hp: 'u16', name: 'string' } },
  { shape: 'circle', precision: 'f32', fields: { hp: 'u16', name: 'string' } },
  { shape: 'circle', fields: { hp: 'u8', name: 'string' } },
  { shape: 'circle', fields: { hp: 'u16' } },
] as const)('declaring a table again as %j is refused', (schema) => {
  const { world } = createFixture();
  expectRefusal(world, () => world.table('unit', schema), 'SCHEMA_MISMATCH', 'unit');
});

test('meta refuses a key that is no string, and a value that is not plain data', () => {
  const { world } = createFixture();
  world.meta.set('guild', 'kept');
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  for (const value of [() => 1, { nested: [Symbol('s')] }, cycle]) {
    expectRefusal(world, () => world.meta.set('guild', untyped(value)), 'INVALID_VALUE', 'guild');
  }
  expectRefusal(world, () => world.meta.set(untyped(42), 1), 'INVALID_VALUE', 42);
});
