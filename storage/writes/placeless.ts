// Tables of the shape 'none'. Their entities are points in a hidden space, so they are stored, saved and evicted like
// any others. A point follows from the id: consecutive ids share a region, however the game uses them.

import { REGION_CELLS } from '../layout/grid.js';
import type { Archetype } from '../schema/archetype.js';
import { NOWHERE_NAME, type Space } from '../space/space.js';
import type { Store } from '../store.js';
import { declareSpace } from './space-changes.js';

/** Two full clusters. Reading one cold entity loads its whole region, so more would make that slower. */
const IDS_A_REGION = 128;
const REGIONS_A_ROW = 2 ** 20;

/** A coordinate of the point that an id has, in the first cell of its region. */
export function pointOfId({ arena }: Store, id: number, axis: number): number {
  const region = Math.floor(id / IDS_A_REGION);
  const cells =
    axis === 0
      ? (region % REGIONS_A_ROW) * REGION_CELLS + ((id % IDS_A_REGION) + 0.5) / IDS_A_REGION
      : Math.floor(region / REGIONS_A_ROW) * REGION_CELLS + 0.5;
  return cells * arena.cellSize;
}

/** Refuses to spawn an entity that has no place in a space that a user has named. */
export function checkSpawnSpace(store: Store, table: Archetype, space: Space): void {
  if (space !== store.spaces.main && !space.isHidden) table.checkHasPlace(`spawning in space '${space.name}'`);
}

/** The space of all entities that have no place, which is declared when the first is spawned. */
export function nowhereFor(store: Store, table: Archetype, asked: Space): Space {
  checkSpawnSpace(store, table, asked);
  return declareSpace(store, NOWHERE_NAME);
}
