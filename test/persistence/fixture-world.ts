// What the saved world in fixtures/format-1 holds. That world is never written again: a new format gets a new one.
import type { Schema, World } from 'hinterland';
import { geometryAround, KINDS } from '../support/bodies.js';

const FIELDS = {
  a: 'i8',
  b: 'u8',
  c: 'i16',
  d: 'u16',
  e: 'i32',
  f: 'u32',
  g: 'f32',
  h: 'f64',
  i: 'bool',
  j: 'entity',
  k: 'string',
  l: 'bytes',
} as const;
const VALUES = {
  a: -128,
  b: 255,
  c: -32768,
  d: 65535,
  e: -(2 ** 31),
  f: 2 ** 32 - 1,
  g: 0.25,
  h: Math.PI,
  i: true,
  j: 2 ** 52,
  k: '竜\ud800',
  l: Uint8Array.of(1, 2, 3),
};

export const FIXTURE_CELL_SIZE = 16;
/** The saved world was given the first, filled, and then upgraded to the second. */
export const UPGRADED = [
  { shape: 'circle', fields: { hp: 'u8' } },
  { shape: 'circle', fields: { gold: 'f64', hp: 'i32' }, replicate: ['hp'] },
] as const;

export function fillFixture(world: World, upgraded: Schema): void {
  for (const { shape, precision } of KINDS) {
    const table = world.table<Schema>(`${shape} ${precision}`, { shape, precision, fields: FIELDS });
    const at = (x: number, y: number, half: number) => geometryAround(shape, [x, y, -20], [half, half, half]);
    table.spawn({ ...at(-0.5, 63.75, 2), ...VALUES, category: 2 ** 31 });
    table.spawn(at(2 ** 34, -(2 ** 34), 0));
    table.spawn(at(100, 100, 50));
  }
  const crowd = world.table<Schema>('crowd', upgraded);
  for (let n = 0; n < 100; n++) crowd.spawn({ x: 200 + (n % 10), y: Math.floor(n / 10), hp: n });
  for (let id = 30; id < 120; id += 7) world.despawn(id);
  crowd.spawn({ id: 2 ** 40, x: 0, y: 0 });
  world.meta.set('account/竜', { gold: 2n ** 70n, bag: [null, -0, NaN, 'axe', Uint8Array.of(7)], left: undefined });
  world.meta.set('long'.repeat(100), true);
}
