// A move may be deferred only if it cannot fail later. So the arena is first grown by the most that it could need.

import { Limit } from '../layout/clusters.js';
import { Global, MapHeader } from '../layout/globals.js';
import { Level } from '../layout/grid.js';
import { OVERREAD_WORDS, POOL_CHUNK_WORDS, packingHeadroom } from '../memory/heap.js';
import { INSERT_WORDS } from '../space/cluster-index.js';
import { NEW_CELL_WORDS } from '../space/grid.js';
import type { Store } from '../store.js';

const MAX_WAITING = 64;
const MIN_WAITING = 16;
/** More than the minimum may be deferred, as long as their reserve is at most this share of the heap. */
const HEADROOM_SHARE = 1 / 8;
/** A heap this small stays in the processor's cache. */
const CACHED_WORDS = 2 ** 18;
/** More than a map or a list takes for each of its entries while it grows. */
const WORDS_PER_ENTRY = 32;
/** A new cell with its pyramid, an index entry, a header, a branch of the filing tree and a block of ids. */
const FILING_WORDS = (Level.top + 5) * WORDS_PER_ENTRY + NEW_CELL_WORDS + INSERT_WORDS + 3 * POOL_CHUNK_WORDS;

/** Grows the arena, and returns how many moves may be deferred. None in a transaction, which logs each move. */
export function secureHeadroom({ arena, undoLog, widestLaneBytes }: Store): number {
  if (undoLog !== undefined) return 0;
  const { i32 } = arena;
  const top = i32[Global.heapTop];
  const wordsEach = FILING_WORDS + (widestLaneBytes * Limit.lanes) / 4;
  const count = Math.min(Math.max(((top * HEADROOM_SHARE) / wordsEach) | 0, MIN_WAITING), MAX_WAITING);
  const keys = i32[Global.nodeCount] + i32[Global.directoryMap + MapHeader.count];
  const growth = (keys + i32[Global.clusterCount]) * WORDS_PER_ENTRY + count * wordsEach;
  return arena.growTo(top + growth + packingHeadroom(top + growth) + OVERREAD_WORDS) ? count : 0;
}

/** Whether prefetching would make this many writes quicker. */
export function isWorthFetching({ arena }: Store, count: number): boolean {
  return count > 1 && arena.i32[Global.heapTop] > CACHED_WORDS;
}
