// The scratch area, in which TypeScript and the kernels hand each other arguments and answers. Offsets count words.

/** What a kernel says of a body that is written to a lane. */
export const enum Placed {
  /** A coordinate changes. */
  moved = 1,
  /** The radius changes. */
  resized = 2,
  /** Any geometry column changes. */
  columns = moved | resized,
  /** The body may be outside the cluster's home, or invalid, so the caller must check it and find its cluster. */
  away = 64,
  /** The cluster's box grew. */
  grew = 128,
}

export const enum AimFlag {
  is3D = 1,
  round = 2,
  centers = 4,
  usesCategories = 8,
  usesAny = 16,
  /** The planes decide the match; the box only picks the cells to look in. */
  convex = 32,
  /** The filter names tables, or uses categories, so that some squares of the grid may be skipped. */
  prunes = 64,
}

/** What one call of the `scan` kernel does. */
export const enum ScanMode {
  /** First finds the nodes that cover the aim. Otherwise it goes on with those that are pending. */
  starts = 1,
  /** Takes in the oversized tier. */
  oversized = 2,
  /** Tests the lanes. Otherwise it reads no page. */
  tests = 4,
  /** Also copies the ids of the hits. */
  copies = 8,
  /** Also finds the lanes that were written or filled after `Scratch.polledAt`. */
  polls = 16,
  /** In a poll, leaves untested the clusters that have no such lane. */
  skipsUnwritten = 32,
  /** In a poll, only the lanes within `Scratch.enterRadius` are near. */
  hasMargin = 64,
}

/** Six f64 for each plane of a convex aim. */
export const enum Plane {
  normal = 0,
  offset = 6,
  length = 8,
  inverseLength = 10,
  words = 12,
}

/** Which column to copy from a run's page, in one word: its `ColumnType`, its axis plus one, and its offset. */
export const enum RunColumn {
  none = -1,
  axisShift = 4,
  offsetShift = 8,
  mask = 15,
}

/** Where one thread and its kernels exchange arguments. Only the two counters and `lentIds` outlast the next query. */
export const enum Scratch {
  /** The aim is a box, three f64 a corner, grown by a radius. */
  aimMin = 0,
  aimRadius = 6,
  aimMax = 8,
  /** The `SpaceRecord` of the space that the aim looks in. */
  space = 14,
  /** Prefetching stores what it read here, so that the compiler cannot remove the loads. */
  touched = 16,
  aimFlags = 18,
  planeCount = 19,
  any = 20,
  all = 21,
  none = 22,
  tables = 23,
  /** The 64-bit answer of a kernel. */
  lanes = 24,
  pendingBlockCount = 26,
  copiedUpTo = 27,
  /** f64: entities that the narrowphase has looked at. */
  candidates = 28,
  hits = 30,
  /** Six f64: one body's geometry columns. */
  body = 32,
  /** f64 */
  enterRadius = 44,
  /** How many lanes of the admitted clusters matched. */
  admittedHits = 48,
  /** The stamp of the observer's last poll. */
  polledAt = 49,
  pendingNodeCount = 50,
  /** How many ids the scan copied. */
  copiedCount = 51,
  /** Four i32: the lowest and the highest square of level 0 in which the aim can find anything. */
  window = 52,
  /** The start of a row, for a kernel that tests a single cluster. */
  loneRow = 56,
  planeMargins = 64,
  /** One 64-bit mask for each lane. */
  partners = 96,
  /** The root blocks that one step of the walk finds. */
  pendingCells = partners,
  /** Two stacks: the index blocks and the grid nodes that the scan has yet to look in. */
  pendingBlocks = 224,
  pendingNodes = 512,
  /** A `RunColumn` for each row, once the scan is done with its blocks. */
  runColumns = pendingBlocks,
  /** A `ScanRow` for each cluster that the scan admitted. */
  rows = 768,
  planes = 2048,
  /** f64, with a few to spare. */
  ids = 2816,
  /** Pointers to the rows that the narrowphase must test, until their ids are copied. */
  rowsToTest = ids,
  /** The same for `loneRow`. */
  loneList = 3872,
  /** f64 ids that outlive the call: a poll lends them to its callback, which may run queries. */
  lentIds = 3888,
  /** An area in the workspace has no `lentIds`, so that eight of them fit there. */
  shortWords = lentIds,
  words = 6976,
}

export const enum ProbeFlag {
  is3D = 1,
  ray = 2,
}

/** What `nearest` and `ray` tell their kernels, in the scratch area, in the place of the planes. Vectors are f64. */
export const enum Probe {
  origin = Scratch.planes,
  /** f64: every body is widened by this much, to cover a swept ball's radius and rounding. */
  margin = origin + 6,
  /** A ray's unit direction. */
  heading = margin + 2,
  /** f64: nothing further than this is wanted. */
  bound = heading + 6,
  /** A ray's direction projected onto x and y, as a unit vector. */
  bearing = bound + 2,
  /** The unit vector that points up from a ray, at right angles to it. */
  up = bearing + 4,
  flags = up + 6,
  /** The 64-bit set of the open cluster's lanes that are neither picked nor ruled out. */
  waitingLanes = flags + 2,
  /** An i16 for each lane. */
  laneKeys = waitingLanes + 4,
  /** An `EntryQueue` for each height of block. */
  entryQueues = laneKeys + 32,
}

/** The entries of a block that a probe has open. */
export const enum EntryQueue {
  keys = 0,
  /** Keys below this one have been taken. */
  nextKey = 32,
  words = 36,
}
