// Loads a crowd into hinterland. Entities get their ids in the crowd's order.
import { type Table, World } from 'hinterland';
import type { Crowd } from './crowd.js';
import { CELL_SIZE } from './settings.js';

export type Bounds = Record<'minX' | 'minY' | 'maxX' | 'maxY', Float64Array>;
export type Bounds3 = Bounds & Record<'minZ' | 'maxZ', Float64Array>;

export const WALKER = { shape: 'circle', fields: { vx: 'f32', vy: 'f32' } } as const;
export const BOX = { shape: 'box' } as const;

export interface WalkerWorld {
  world: World;
  walkers: Table<typeof WALKER>;
}

export function boundsOf({ x, y, z, radius }: Crowd): Bounds3 {
  const low = (centres: Float64Array): Float64Array => centres.map((centre, i) => centre - radius[i]);
  const high = (centres: Float64Array): Float64Array => centres.map((centre, i) => centre + radius[i]);
  return { minX: low(x), minY: low(y), minZ: low(z), maxX: high(x), maxY: high(y), maxZ: high(z) };
}

export const walkerColumns = ({ x, y, radius, vx, vy }: Crowd): Pick<Crowd, 'x' | 'y' | 'radius' | 'vx' | 'vy'> => ({
  x,
  y,
  radius,
  vx,
  vy,
});

export function loadWalkers(crowd: Crowd, cellSize = CELL_SIZE): WalkerWorld {
  const world = new World({ cellSize });
  const walkers = world.table('walker', WALKER);
  walkers.spawnMany(walkerColumns(crowd));
  return { world, walkers };
}
