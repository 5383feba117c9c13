// Where a world's top-level state lies in the arena, declared once for TypeScript and for the kernels. Addresses and
// offsets count 32-bit words. The glossary in docs/architecture.md explains the terms.

import { Level } from './grid.js';

/** The fixed start of the arena. The world's state is everything from `globals` to the top of the heap. */
export const enum Section {
  /** For each set of four lanes, the bytes that move those of a vector to its front. */
  shuffles = 16,
  scratch = 80,
  /** Temporary space for one user at a time: a batch, records of moves, a checkpoint, or the workers of `share`. */
  workspace = 7056,
  workspaceWords = 31744,
  /** See entities/rare-writes.ts. */
  rareWrites = workspace + workspaceWords,
  rareWriteWords = 1024,
  globals = rareWrites + rareWriteWords,
  heap = globals + 496,
}

/** The header of a `KeyMap`. */
export const enum MapHeader {
  entries = 0,
  /** A hash shifted right by this many bits is an index into the entries. */
  shift = 1,
  count = 2,
  words = 3,
}

/** How many free lists the heap has. Sizes are in granules of 64 bytes. */
export const enum FreeLists {
  /** Each size below this many granules has a list of its own. */
  exact = 128,
  /** The larger sizes share four lists for each doubling. */
  count = 224,
  /** Blocks from `Heap.allocatePacked` below this many granules have free lists of their own. */
  packed = 32,
}

/** A space's state in the arena. */
export const enum SpaceRecord {
  /** Three i32 each: cells that have held an entity lie within these. */
  minCell = 0,
  maxCell = minCell + 3,
  /** From the coordinates and level of a `GridNode` to its address. */
  nodeMap = maxCell + 3,
  /** A scan that starts from nodes of a lower level could miss a cell. */
  lowestStartLevel = nodeMap + MapHeader.words,
  highestCellLevel,
  /** Whether any cell is a node too. */
  hasOverlaps,
  oversizedRoot,
  /** For each level: how many cells there are, and how many of them are nodes too. */
  cellCounts,
  overlapCounts = cellCounts + Level.maxCell + 1,
  /** The main space uses neither of these. The map leads from a table's ordinal to a `TableRecord` for this space. */
  entityCount = overlapCounts + Level.maxCell + 1,
  tableMap,
  words = 32,
}

/** The addresses of a world's top-level state. Keeping it in the arena makes the arena the whole world. */
export const enum Global {
  /** f64 */
  nextId = Section.globals,
  /** f64: what the writes since the last tick add to the next tick's upkeep budget, in entities. */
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
  /** The unused part of the span of heap that `Heap.allocatePacked` takes from. */
  packedSpanStart,
  packedSpanEnd,
  /** The head of the list of unused cluster headers. */
  freeHeaders,
  /** About how many headers are free. */
  spareHeaders,
  /** The head of the list of unused filing tree nodes. */
  freeNodes,
  /** The `RepairQueue`. */
  queueHead,
  queueTail,
  queueLength,
  /** How far the furthest cluster box overhangs its cell, in units of `REACH_CLASS_CELLS`. */
  reachClass,
  /** How many entities lie outside the main space, and how many nodes all the grids have. */
  entitiesElsewhere,
  nodeCount,
  /** The heap that all strings and bytes take, in granules. */
  blobGranules,
  mainSpace,
  /** A `SpaceRecord` that stays zero. Whatever still looks into a dropped space reads this one. */
  emptySpace = mainSpace + SpaceRecord.words,
  /** From an entity's id to a mark that changes with each teleport. */
  jumpMap = emptySpace + SpaceRecord.words,
  directoryMap = jumpMap + MapHeader.words,
  directoryCache = directoryMap + MapHeader.words,
  directoryCacheMask,
  /** One bit for each free list that has a block. */
  freeListBits,
  freeLists = freeListBits + FreeLists.count / 32,
  /** How many clusters there are of each reach class. */
  reachCounts = freeLists + FreeLists.count + FreeLists.packed,
}

/** A table's state in the arena. Each further space has one too, with only its own count and partitions. */
export const enum TableRecord {
  entityCount = 0,
  clusterList = 1,
  clusterCount = 2,
  listCapacity = 3,
  /** Three maps from a partition's key to its filing tree: for plain cells, merged cells and oversized bodies. */
  gridPartitions = 4,
  mergedPartitions = gridPartitions + MapHeader.words,
  oversizedPartitions = mergedPartitions + MapHeader.words,
  /** The address of a list with the root of each field's look-up, or 0. */
  lookupRoots = oversizedPartitions + MapHeader.words,
  words = 16,
}
