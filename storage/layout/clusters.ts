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
  /** The most that a shape has: those of a 3D box. */
  geometryColumns = 6,
  /** How many runs and ids the scratch area holds. */
  scratchRuns = 128,
  scratchIds = 512,
  /** How many ids a poll can lend to its callback without a copy. */
  lentIds = 1536,
}

/** A centre inside its home is not checked against the world's range, so homes end just short of 2^31 cells. */
export const LAST_HOME_CELLS: number = 2 ** 31 - 2 ** -20;

/** A centre may walk this far out of its home, as a share of the home's width or of `cellSize` if that is less. */
export const HYSTERESIS: number = 2 ** -5;

/** A cluster is refitted after this many single writes for each of its lanes. Their total must fit a byte. */
export const LOOSE_WRITES_PER_LANE = 2;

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
  /** No entity is added to it, and upkeep moves its entities out. */
  retired = 32,
  /** Its entities are too close together to split, so upkeep leaves them where they are. */
  overflow = 64,
  queued = 128,
  /** An update left entities outside its home. */
  hasStrays = 256,
  updatedThisTick = 512,
  /** The page is still on disk. */
  unloaded = 1024,
  /** Some lane's radius may be more than zero filter steps. Without it, readers skip that column. */
  hasRadii = 2048,
  /** It has held an id of 2^32 or more. */
  hasWideIds = 4096,
  /** From this bit up: how wide the cluster's partition is along each axis. */
  levelsShift = 13,
  /** Each axis takes this many bits, for the base-two logarithm of its width. */
  levelBits = 5,
  /** It holds ghosts: copies of other shards' entities. */
  ghost = 1 << 29,
}

/** A cluster's header. A freed one is reused only as a header until the next tick, so a cursor may safely read it. */
export const enum Cluster {
  occupancyLow = 0,
  occupancyHigh = 1,
  /** The address of its hot page, which has the columns that a query reads: see `HotLane`. */
  hotPage = 2,
  capacity = 3,
  table = 4,
  /** `Shape` and `Flag` bits. */
  flags = 5,
  categoryUnion = 6,
  categoryIntersection = 7,
  /** Three f64: the centre of the cluster's home, and the zero of its filter and f32 columns. */
  origin = 8,
  /** f32: how many steps of the 16-bit filter make one `cellSize`. */
  stepsPerCell = 14,
  listPosition = 15,
  /** Two `Recent` records: when lanes were last filled, and when they last changed. */
  arrivals = 16,
  changes = 20,
  /** Three f32: how many cells a centre may lie from the origin before it moves out. */
  homeHalfWidth = 24,
  indexEntry = 27,
  nextQueued = 28,
  /** See `ClusterByte`. */
  bytes = 29,
  /** The address of its main page, which has all other columns: see `Lane`. */
  page = 30,
  /** The id of its space. */
  space = 31,
  /** Shifting a header's address right by this gives it a number of its own. */
  wordBits = 5,
  words = 1 << wordBits,
}

/** The small values of a cluster's header. These offsets count bytes. */
export const enum ClusterByte {
  /** Single writes since its box was last tight. By the time that it wraps, the cluster is queued for a refit. */
  looseWrites = Cluster.bytes * 4,
  /** An index into `Global.reachCounts`, which has fewer than 256. */
  reachClass,
  /** A u16: see entities/field-writes.ts. */
  fieldWrittenAt,
}

/** The newest stamp of a stamp column and the lanes that have it, so that most readers need not read the column. */
export const enum Recent {
  latestAt = 0,
  olderAt = 1,
  lanesLow = 2,
  lanesHigh = 3,
}

/** The columns that every main page starts with, in bytes per lane: a column lies at `offset * capacity` bytes. */
export const enum Lane {
  category = 0,
  arrivedAt = 4,
  changedAt = 8,
  bornAt = 12,
  /** The high bits of the ids, where the cluster has `Flag.hasWideIds`. */
  idHigh = 16,
  /** The fields follow the geometry. Capacities are even, so these columns are aligned. */
  geometry = 20,
}

/** The columns of a hot page, likewise. Hot pages are allocated together, so that queries touch little memory. */
export const enum HotLane {
  /** The low 32 bits of the ids. */
  id = 0,
  /** One i16 column for each geometry column. */
  filter = 4,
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
  /** The ids, which have columns of their own. */
  id,
}

/** A string or bytes in the heap. A page holds its address, or 0 for the empty value. */
export const enum BlobRecord {
  byteLength = 0,
  data = 1,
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

/**
 * A run as a scan lists it in the scratch area, and as a poll works on it. It starts like a `Run`.
 * Each set of lanes is a low word and then a high one.
 */
export const enum ScanRow {
  cluster = 0,
  /** The lanes that match. After a poll, those that the observer sees. */
  visible = 1,
  /** In a poll: the visible lanes that were written since the last one. */
  changed = 3,
  /** In a poll: at first the lanes that were filled since the last one, and in the end those that enter the view. */
  entered = 5,
  /** `RunFlag` bits. */
  flags = 7,
  /** In a poll: the visible lanes that are near enough to enter the view. An untested cluster has none. */
  near = 8,
  words = 10,
}
