// The scratch area, in which TypeScript and the kernels hand each other arguments and answers. Offsets count words.

/** What a kernel says of a body that is written to a lane. */
export const enum Placed {
  /** A coordinate changes. */
  moved = 1,
  /** The radius changes. */
  resized = 2,
  /** Any geometry column changes. */
  columns = moved | resized,
  /** It may not stay in the cluster without asking where it belongs, and may be invalid. */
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
  /** Leaves untested the clusters that have no stamp later than `Scratch.writtenSince`. */
  polls = 64,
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

/** Where one thread and its kernels exchange arguments. Nothing here outlives a call. */
export const enum Scratch {
  /** The aim is a box, three f64 a corner, grown by a radius. */
  aimMin = 0,
  aimRadius = 6,
  aimMax = 8,
  /** Where prefetching leaves what it read. */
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
  /** How many lanes of the admitted clusters matched. */
  admittedHits = 48,
  writtenSince = 49,
  planeMargins = 64,
  /** One 64-bit mask for each lane. */
  partners = 96,
  pendingBlocks = 224,
  /** A `RunColumn` for each run, once the scan is done with its blocks. */
  runColumns = pendingBlocks,
  /** What the index scan admitted. */
  runs = 736,
  planes = 1248,
  /** f64, with a few to spare. */
  ids = 2016,
  words = 4080,
}

export const enum ProbeFlag {
  is3D = 1,
  ray = 2,
}

/** What `nearest` and `ray` tell their kernels, in the scratch area, in the place of the planes. Vectors are f64. */
export const enum Probe {
  origin = Scratch.planes,
  /** f64: how much wider than it is each body is taken to be, for a swept ball and for rounding. */
  margin = origin + 6,
  /** A ray's unit direction. */
  heading = margin + 2,
  /** f64: nothing further than this is wanted. */
  bound = heading + 6,
  /** The unit direction of a ray's shadow on the ground, in x and y. */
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
