// What the saved worlds in fixtures/ hold. Once its format is released, a world is never written again.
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

export const HERO = {
  shape: 'circle',
  fields: { name: 'string', gold: 'u32' },
  unique: ['name'],
  index: ['gold'],
} as const;

/** What format 2 adds to that. The saved world had a checkpoint at each `save`, and its commands were still queued. */
export async function fillFormat2(world: World, save: () => unknown): Promise<void> {
  fillFixture(world, UPGRADED[1]);
  const heroes = world.table('hero', HERO);
  const items = world.table('item', { shape: 'none', fields: { owner: 'entity' }, index: ['owner'] });
  const rafts = world.table('raft', { shape: 'circle', fields: { vx: 'f32', vy: 'f64' } });
  rafts.spawnMany({ x: [0, 30, 900], y: 7, vx: [1.5, 0, -40], vy: 0.1 });
  const cave = world.space('cave');
  const party = Array.from({ length: 300 }, (_, n) =>
    heroes.spawn({ x: 1 + (n % 20) * 2, y: 1 + Math.floor(n / 20), name: `hero ${n}`, gold: n % 7 }, { space: cave }),
  );
  const giants = party.slice(0, 20).map((_, n) => heroes.spawn({ x: 500 + n, y: 0, radius: 40 }));
  // These lie so far apart that their cells are merged.
  for (let n = 0; n < 64; n++) heroes.spawn({ x: 1000 + (n % 8) * 16, y: 1000 + Math.floor(n / 8) * 16 });
  const loner = heroes.spawn({ x: 60, y: 60 }, { space: cave });
  const sword = items.spawn({ owner: party[0] });
  world.park(party[1]);
  for (let tick = 0; tick < 4; tick++) world.tick();
  await save();

  // These go to journals: changed rows, a lost row, a lost cluster and a new one.
  heroes.set(party[2], { name: 'renamed 竜', x: 5.5 });
  heroes.set(giants[0], 'gold', 1000);
  world.despawn(party[3]);
  world.despawn(loner);
  world.move(party[4], 5, 60);
  await save();

  // The last of these go to the log.
  for (let trade = 0; trade < 12; trade++) {
    items.set(sword, 'owner', party[10 + trade]);
    heroes.set(party[10 + trade], 'gold', 100 + trade);
    if (trade >= 9) rafts.advance({ x: 'vx', y: 'vy' }, 0.3);
    if (trade === 11) {
      world.despawn(party[5]);
      world.commands.set(party[6], 'name', 'queued');
      world.commands.teleport(party[7], { space: world.space('main'), x: -5, y: -5 });
      world.commands.unpark(party[1]);
      world.commands.park(party[8]);
      world.commands.spawn(heroes, { x: 9, y: 9, name: 'newcomer' }, { space: cave });
    }
    await save();
  }
}
