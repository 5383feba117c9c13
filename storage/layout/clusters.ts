// The records of clusters and of their index, declared once for TypeScript and for the kernels.
//
// An address counts 32-bit words, so it stays a small positive integer all the way to 4 GiB. Offsets count words too,
// except in `Lane`. An f64 sits at an even offset.

export const enum Limit {
  /** Entities in a cluster: one bit of the occupancy word each. */
  lanes = 64,
  indexFanOut = 32,
  planes = 64,
  fields = 240,
  /** Those of a 3D box. */
  geometryColumns = 6,
  /** How many runs and ids the scratch area holds. */
  scratchRuns = 170,
  scratchIds = 1024,
}

/** A centre that is at home goes unchecked, so homes end just short of the world's 2^31 cells. */
export const LAST_HOME_CELLS: number = 2 ** 31 - 2 ** -20;

/** Bits that describe a table's geometry. A plain circle has none. */
export const enum Shape {
  box = 1,
  is3D = 2,
  f32 = 4,
}

export const enum Flag {
  /** Some body lies past the range of the filter columns. */
  exactOnly = 8,
  oversized = 16,
  /** Takes no arrivals; upkeep moves its entities out. */
  retired = 32,
  /** Holds entities too close together to separate, so upkeep leaves them be. */
  overflow = 64,
  queued = 128,
  /** An update left entities outside its home. */
  hasStrays = 256,
  updatedThisTick = 512,
  /** The page is still on disk. */
  unloaded = 1024,
  /** Some lane's radius may be more than zero filter steps. Without it, readers skip that column. */
  hasRadii = 2048,
  /** The size class of an oversized cluster lies above this bit. */
  levelsShift = 12,
}

/** A cluster's header. Until the next tick its memory is nothing but a header, so a walk may read a stale address. */
export const enum Cluster {
  occupancyLow = 0,
  occupancyHigh = 1,
  page = 2,
  capacity = 3,
  table = 4,
  /** `Shape` and `Flag` bits. */
  flags = 5,
  categoryUnion = 6,
  categoryIntersection = 7,
  /** Three f64: the centre of the cluster's home, and the zero of its filter and f32 columns. */
  origin = 8,
  /** f32: filter steps in a cell's width. */
  stepsPerCell = 14,
  listPosition = 15,
  arrivals = 16,
  changes = 20,
  /** Three f32: how many cells a centre may lie from the origin before it moves out. */
  homeReach = 24,
  indexSlot = 27,
  nextQueued = 28,
  /** Single writes since the bounds were last tight. */
  wear = 29,
  /** Negative while updates owe for the entities that they moved inside the cell. */
  credit = 30,
  reachClass = 31,
  words = 32,
}

/** The newest stamp of a stamp column and the lanes that carry it, which spares most readers the column. */
export const enum Recent {
  latestAt = 0,
  olderAt = 1,
  lanesLow = 2,
  lanesHigh = 3,
}

/** The columns that every page starts with, in bytes per lane: a column lies at `offset * capacity` bytes. */
export const enum Lane {
  category = 0,
  arrivedAt = 4,
  changedAt = 8,
  bornAt = 12,
  movedAt = 16,
  resizedAt = 20,
  id = 24,
  /** One i16 column for each geometry column. */
  filter = 32,
  geometry = 40,
  box3Geometry = 48,
}

export const enum ColumnType {
  f64,
  f32,
  /** An f32 relative to the cluster's origin, on the world's lattice. */
  lattice,
  i32,
  u32,
  i16,
  u16,
  i8,
  u8,
}

/** One node of a cell's cluster index. Its columns follow the header, `capacity` words each. */
export const enum Block {
  count = 0,
  capacity = 1,
  /** The index slot above this block; 0 at a root. */
  parentSlot = 2,
  /** 0 when the children are clusters. */
  height = 3,
  /** Three i32: the cell that the boxes are relative to. */
  cell = 4,
  columns = 7,
}

/** Boxes are f32, in cells, rounded outward. A 2D cluster spans all z. */
export const enum BlockColumn {
  min = 0,
  max = 3,
  categories = 6,
  /** Bit `ordinal % 32` for each table below. */
  tables = 7,
  child = 8,
  count = 9,
}

/** An index slot is `block << blockShift | entry`; blocks are 16-word aligned, which leaves five bits. */
export const enum IndexSlot {
  blockShift = 1,
  entryMask = 31,
}

/** A cluster with some of its lanes. */
export const enum Run {
  cluster = 0,
  low = 1,
  high = 2,
  words = 3,
}

/** What a scan knows of a run, in the low bits of its cluster's address. */
export const enum RunFlag {
  /** The cluster's whole box lies in the aim. */
  contained = 1,
  /** The run's lanes are the cluster's occupancy: the narrowphase has yet to see them. */
  untested = 2,
  /** The aim contains the box but for z. Only until the header has said whether the cluster is 2D. */
  containedInXY = 4,
  all = 7,
}

/** The fixed start of the arena. The world's state is everything from `globals` to the top of the heap. */
export const enum Section {
  scratch = 16,
  /** Used by one at a time: a batch, writes that wait, a checkpoint that is being packed, or the workers of `share`. */
  workspace = 4096,
  workspaceWords = 33792,
  globals = 37888,
  heap = 38272,
}
