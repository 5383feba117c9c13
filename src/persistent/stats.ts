import { countBits } from '../../storage/layout/lanes.js';
import type { Checkpoints } from '../../storage/lmdb/checkpoints.js';
import type { Evictor } from '../../storage/lmdb/paging/evictor.js';
import type { SavedWorld } from '../../storage/lmdb/saved-world.js';
import type { WorldStats } from '../world/stats.js';

/** What `stats()` reports of a checkpoint. */
export interface CheckpointStats {
  /** How long ago the instant that it saved was. */
  readonly ageMs: number;
  /** From that instant until it was on disk. */
  readonly durationMs: number;
  /** The size of its records. lmdb writes whole pages, so the disk gets more. */
  readonly bytes: number;
}

/** What `stats()` reports for a persistent world. The cell and cluster figures cover only what is in memory. */
export interface PersistentWorldStats extends WorldStats {
  /** The approximate memory of the loaded cells and the unsaved writes. */
  readonly residentBytes: number;
  /** The part of that which cannot be evicted now. */
  readonly pinnedBytes: number;
  /** Cells whose saved entities are only on disk. */
  readonly coldCells: number;
  /** How many checkpoints have written something, and how many have failed, since the world was opened. */
  readonly checkpoints: number;
  readonly failedCheckpoints: number;
  /** The last of those that wrote something, if there has been one. */
  readonly lastCheckpoint: CheckpointStats | undefined;
}

/** @internal */
export function persistentStatsOf(
  stats: WorldStats,
  saved: SavedWorld,
  evictor: Evictor,
  { successes, failures, last }: Checkpoints,
): PersistentWorldStats {
  const { store, regions, records, loader } = saved;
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
    checkpoints: successes,
    failedCheckpoints: failures,
    lastCheckpoint: last && {
      ageMs: performance.now() - last.startedAt,
      durationMs: last.endedAt - last.startedAt,
      bytes: last.bytes,
    },
  };
}
