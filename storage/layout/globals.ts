import { Level } from './grid.js';

/** The fixed start of the arena. The world's state is everything from `globals` to the top of the heap. */
export const enum Section {
  scratch = 16,
  /** Has one user at a time: a batch, moves that wait, a checkpoint that is being packed, or the workers of `share`. */
  workspace = 6736,
  workspaceWords = 31744,
  globals = workspace + workspaceWords,
  heap = globals + 448,
}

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
  /** Packed blocks below this many granules have further lists, which only packed allocations use. */
  packed = 32,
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
  /** From the coordinates and level of a `GridNode` to its address. */
  nodeMap = maxCell + 3,
  /** For each level: how many cells there are, and how many of them are nodes too. */
  cellCounts = nodeMap + MapHeader.words,
  overlapCounts = cellCounts + Level.maxCell + 1,
  /** A scan that starts from nodes of a lower level could miss a cell. */
  lowestStartLevel = overlapCounts + Level.maxCell + 1,
  highestCellLevel,
  /** Whether any cell is a node too. */
  hasOverlaps,
  directoryMap,
  directoryCache = directoryMap + MapHeader.words,
  directoryCacheMask,
  /** One bit for each free list that has a block. */
  freeListBits,
  freeLists = freeListBits + FreeLists.count / 32,
  /** How many clusters there are of each reach class. */
  reachCounts = freeLists + FreeLists.count + FreeLists.packed,
}

/** A table's state in the arena. */
export const enum TableRecord {
  entityCount = 0,
  clusterList = 1,
  clusterCount = 2,
  listCapacity = 3,
  /** Maps from a partition's key to the root of its filing tree. */
  gridPartitions = 4,
  mergedPartitions = gridPartitions + MapHeader.words,
  oversizedPartitions = mergedPartitions + MapHeader.words,
  words = 16,
}
