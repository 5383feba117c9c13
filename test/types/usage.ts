// Compiled, never run. The compiler fails both on an error and on an expected error that does not happen.
import { HinterlandError, World } from 'hinterland';

const ENEMY = 0b10;
const dt = 0.05;
const world = new World({ cellSize: 256 });
const monsters = world.table('monster', { shape: 'circle', fields: { hp: 'u16', vx: 'f32', vy: 'f32' } });
const boss = monsters.spawn({ x: 1e9 + 0.25, y: 20, radius: 2, hp: 900, category: ENEMY });

const enemies = world.query({ any: ENEMY });
for (const id of enemies.circle(1e9, 20, 50)) monsters.set(id, 'hp', 0);

const camera = world.observe({ x: 1e9, y: 0, radius: 95, leaveRadius: 105 });

monsters.update(['x', 'y', 'vx', 'vy'], ({ count, x, y, vx, vy }) => {
  for (let i = 0; i < count; i++) {
    x[i] += vx[i] * dt;
    y[i] += vy[i] * dt;
  }
});
monsters.advance({ x: 'vx', y: 'vy' }, dt);
world.tick();
export const { entered, left, changed } = camera.poll();

const chests = world.table('chest', {
  shape: 'box3',
  precision: 'f32',
  fields: { label: 'string', loot: 'bytes', locked: 'bool', owner: 'entity' },
  replicate: ['locked'],
});

export const hp: number | undefined = monsters.get(boss, 'hp');
export const label: string | undefined = chests.get(1)?.label;
export const loot: Uint8Array | undefined = chests.get(1, 'loot');
export const locked: boolean | undefined = chests.get(1, 'locked');
export const ids: Float64Array = monsters.spawnMany({ x: [1, 2], y: new Float32Array(2), hp: 5 });
export const found: number[] = world
  .query({ tables: [monsters, chests] })
  .nearest(0, 0, 3)
  .except(boss)
  .toArray();
export const codeOf = (error: unknown): string | undefined =>
  error instanceof HinterlandError ? error.code : undefined;

const row = chests.get(1);
if (row) chests.spawn(row);
world.commands.spawn(monsters, { x: 0, y: 0, hp: 1 });
enemies.fill(ids, { x: new Float64Array(2), hp: new Uint16Array(2) });
enemies.update(['x', 'hp'], ({ x, hp }) => {
  x[0] += hp[0];
});

const birds = world.table('bird', { shape: 'sphere', fields: { vx: 'f64', name: 'string' } });
for (const table of [monsters, birds]) {
  table.update(['x', 'vx'], ({ x, vx }) => {
    x[0] += vx[0];
  });
  table.advance({ x: 'vx' }, dt);
  table.set(boss, 'vx', (table.get(boss, 'vx') ?? 0) * 2);
  table.set(boss, { x: table.get(boss)?.y });
  world.commands.set(table, boss, 'vx', 1);
  world.commands.set(table, boss, { vx: 1 });
  // @ts-expect-error: only monsters have hp
  world.commands.set(table, boss, 'hp', 1);
  // @ts-expect-error: only monsters have hp
  table.update(['hp'], () => {});
  // @ts-expect-error: only birds have a z
  table.get(boss, 'z');
  // @ts-expect-error: vx is a number
  table.set(boss, 'vx', 'fast');
}
for (const table of world.tables) table.update(['anything'], ({ anything }) => void anything[0]);

// @ts-expect-error: no such shape
world.table('bad', { shape: 'triangle' });
// @ts-expect-error: no such field type
world.table('bad', { shape: 'box', fields: { hp: 'u64' } });
// @ts-expect-error: no such field
monsters.spawn({ x: 0, y: 0, mana: 1 });
// @ts-expect-error: y is missing
monsters.spawn({ x: 0 });
// @ts-expect-error: a circle has no z
monsters.spawn({ x: 0, y: 0, z: 0 });
// @ts-expect-error: a box3 needs its z edges
chests.spawn({ minX: 0, minY: 0, maxX: 1, maxY: 1 });
// @ts-expect-error: hp is a number
monsters.spawn({ x: 0, y: 0, hp: 'full' });
// @ts-expect-error: no such column
monsters.spawnMany({ x: [0], y: [0], mana: [1] });
// @ts-expect-error: hp is a column of numbers
monsters.spawnMany({ x: [0], y: [0], hp: ['full'] });
// @ts-expect-error: no such field
monsters.get(boss, 'mana');
// @ts-expect-error: the entity may be gone
monsters.get(boss).hp;
// @ts-expect-error: a label is a string
export const wrong: number | undefined = chests.get(1, 'label');
// @ts-expect-error: no such field
monsters.set(boss, 'mana', 1);
// @ts-expect-error: no such field
monsters.set(boss, { mana: 1 });
// @ts-expect-error: a label is a string
chests.set(1, 'label', 7);
// @ts-expect-error: loot is bytes
chests.set(1, { loot: 'gold' });
// @ts-expect-error: no such column
monsters.update(['mana'], () => {});
// @ts-expect-error: a string cannot be lent
chests.update(['label'], () => {});
// @ts-expect-error: no such field
monsters.advance({ x: 'speed' }, dt);
// @ts-expect-error: a string is no velocity
birds.advance({ x: 'name' }, dt);
// @ts-expect-error: no such axis
monsters.advance({ w: 'vx' }, dt);
// @ts-expect-error: dt is missing
monsters.advance({ x: 'vx' });
// @ts-expect-error: y was not asked for
monsters.update(['x'], ({ y }) => void y);
// @ts-expect-error: no such field
world.commands.spawn(monsters, { x: 0, y: 0, mana: 1 });
// @ts-expect-error: no such match mode
world.query({ match: 'edge' });
// @ts-expect-error: ids need all 52 bits
enemies.fill(new Uint32Array(8));
