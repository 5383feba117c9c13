import { countBits } from '../../storage/layout/lanes.js';
import type { Evictor } from '../../storage/lmdb/paging/evictor.js';
import type { SavedWorld } from '../../storage/lmdb/saved-world.js';
import { statsOf, type WorldStats } from '../world/stats.js';

/** What `stats()` reports for a persistent world. The cell and cluster figures cover only what is in memory. */
export interface PersistentWorldStats extends WorldStats {
  /** The approximate memory of the loaded cells and the unsaved writes. */
  readonly residentBytes: number;
  /** The part of that which cannot be evicted now. */
  readonly pinnedBytes: number;
  /** Cells whose saved entities are only on disk. */
  readonly coldCells: number;
}

/** @internal */
export function persistentStatsOf(saved: SavedWorld, evictor: Evictor): PersistentWorldStats {
  const { store, regions, records, loader } = saved;
  const stats = statsOf(store);
  const { residentBytes, evictableBytes } = evictor.measure();
  const heldBytes = residentBytes + records.pending.bytes;
  const loaded = regions.grid.values().filter(({ isLoaded }) => isLoaded);
  const { saved: spaces } = saved.spaces;
  const live = spaces.ids.filter((space) => store.spaces.withId(space) !== undefined);
  const savedCells = live.reduce((sum, space) => sum + spaces.totalsOf(space).cells, 0);
  return {
    ...stats,
    clusterFill: (stats.clusterFill * (store.size - loader.coldEntities)) / Math.max(store.size, 1),
    residentBytes: heldBytes,
    pinnedBytes: heldBytes - evictableBytes,
    coldCells: loaded.reduce((count, { cells }) => count - countBits(cells), savedCells),
  };
}
