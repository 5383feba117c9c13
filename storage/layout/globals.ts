import { Section } from './clusters.js';

/** The header of a `KeyMap`. */
export const enum MapHeader {
  entries = 0,
  /** 32 less the base-two logarithm of the capacity. */
  shift = 1,
  count = 2,
  words = 3,
}

export const enum FreeLists {
  /** Each size below this many granules has a list of its own. */
  exact = 128,
  /** The larger sizes share four lists for each doubling. */
  count = 224,
}

/** The addresses of a world's top-level state. Keeping it in the arena makes the arena the whole world. */
export const enum Global {
  /** f64 */
  nextId = Section.globals,
  /** f64: repair work that writes have earned since the last tick. */
  earnedRepair = nextId + 2,
  /** f64 */
  repairedEntities = earnedRepair + 2,
  /** f64: when a lane was last filled, changed or vacated. */
  writtenAt = repairedEntities + 2,
  /** f64: how many times `tick()` has run. */
  ticks = writtenAt + 2,
  entityCount = ticks + 2,
  cellCount,
  clusterCount,
  oversizedClusterCount,
  heapTop,
  freeWords,
  freedSinceSweep,
  /** What is left of the stretch that index records are taken from. */
  indexRunStart,
  indexRunEnd,
  freeHeaders,
  /** About how many headers are free. */
  spareHeaders,
  freeNodes,
  oversizedRoot,
  queueHead,
  queueTail,
  queueLength,
  reachClass,
  /** Three i32 each: cells that have held an entity lie within these. */
  minCell,
  maxCell = minCell + 3,
  cellMap = maxCell + 3,
  directoryMap = cellMap + MapHeader.words,
  directoryCache = directoryMap + MapHeader.words,
  directoryCacheMask,
  /** One bit for each free list that has a block. */
  freeListBits,
  freeLists = freeListBits + FreeLists.count / 32,
  /** How many clusters there are of each reach class. */
  reachCounts = freeLists + FreeLists.count,
}

/** A table's state in the arena. */
export const enum TableRecord {
  entityCount = 0,
  clusterList = 1,
  clusterCount = 2,
  listCapacity = 3,
  /** Maps from a partition's key to the root of its filing tree. */
  gridPartitions = 4,
  oversizedPartitions = gridPartitions + MapHeader.words,
  words = 16,
}
