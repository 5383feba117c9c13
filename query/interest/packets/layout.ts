// The records in the encoder's memory, declared once for TypeScript and for the kernels in assembly/.
//
// As in the arena, addresses and offsets count 32-bit words, and an f64 or a u64 sits at an even offset.

/** A change starts with one of these: 1 bit, 2 bits, or 3 bits and a `Motion`. */
export const enum Start {
  onlyMoved = 0b1,
  movedWithFields = 0b10,
  relative = 0b000,
  absolute = 0b100,
  longBits = 5,
}

/** A code is the bits of one change as a u64, whose top byte is their number. 0 is no code. */
export const enum Code {
  lengthShift = 56,
  mostBits = 54,
  /** The bits of a longer change lie in `Track.longCode` or `Desk.longCodes`. It may have this many. */
  mostLongBits = 192,
  longPartBits = 96,
}

/** The most that a kernel writes for one item that has a code, with its skip, and after the last. */
export const ITEM_WORDS = Code.mostLongBits / 32 + 2;

/**
 * The pairs of four stepped columns: four i32 values, and four i16 for how far the last change took them. An entity
 * has as many groups as its stepped columns need.
 */
export const enum Group {
  columns = 4,
  values = 0,
  lasts = 4,
  words = 6,
  mostSteps = 0x7ffc0000,
  /** In every value, if some pair does not fit. The pairs are then kept in TypeScript. No i16 leads from it to a value. */
  wide = -0x7ffe0000,
  /** Likewise for a value in a page that does not fit. */
  unfit = 0x7ffe0000,
}

/**
 * What the encoder keeps of one entity. A track never moves, so rosters can hold its address. Its parts lie at the same
 * place in several chunks, so that most packets read only its first four words.
 */
export const enum Track {
  /** The stamps of the last change and of the one before. */
  changedAt = 0,
  changedBefore = 1,
  /** Of the last change. */
  code = 2,
  /** A low and a high word. */
  id = 2048,
  /** The address of its `Copy`. */
  copy = 2050,
  /** How many rosters hold it. */
  holders = 2051,
  space = 4096,
  /** The entity's mark in `Jumps`, and the stamp at which the encoder found its last jump. */
  jumpMark = 4097,
  jumpedAt = 4098,
  /** 1 while the moves of an observer are ranked that follows it or always sees it. */
  isOwn = 4099,
  /** In two chunks, 96 bits in each. */
  longCode = 6144,
  /** For each column that is not stepped, when it last changed. They take as many chunks as they need. */
  fieldStamps = 10240,
  partWords = 4,
  chunkWords = 2048,
}

/**
 * An entity's public values. A cluster's *shadow* has a copy for each lane, so that comparing it with the page reads
 * memory in order. A copy follows its entity from lane to lane, and in between it lies on its own.
 */
export const enum Copy {
  /** 0 unless it is in a shadow and in use. */
  track = 0,
  /** When a coordinate last changed. */
  movedAt = 1,
  /** When a column that is not stepped last changed, or the entity teleported. */
  fieldsChangedAt = 2,
  /** The same as in its track, which the kernels then need not wait for. */
  changedAt = 3,
  /**
   * The groups are followed by an f64 for each other column, then with a tolerance by the unrounded coordinates, and last,
   * in a table with references, by a `Verdict`.
   */
  groups = 4,
}

/** Whose masks are known to conceal none of a copy's references, so that observers with the same ranges check them once. */
export const enum Verdict {
  /** The low 32 bits of the clock's time at which it holds. */
  time = 0,
  /** See `Concealment.takeMasksBit`. */
  maskBits = 1,
  words = 2,
}

/** An entry of a roster is the address of a track. In its low bits, it says what the replica has of that entity. */
export const enum Entry {
  /** The track's pairs, as they were at the last packet. In a roster with baselines, those of its baseline. */
  inStep = 0,
  /** Their values, but not how far the last change took them. */
  atRest = 1,
  /** Pairs that the encoder does not know. In a roster with baselines, references that are stale. */
  unknown = 2,
  /** The entity has left the view. */
  left = 3,
  states = 3,
}

/** What a replica has of one entry, and since when. The first four words are its *timing*. Times are the stream's. */
export const enum Baseline {
  sentAt = 0,
  /** The last packet after which the entry was correct: the low 32 bits of the clock's time, and the packet's time. */
  syncedAt = 1,
  correctAt = 2,
  /** The number of the packet after that one. */
  heldSince = 3,
  groups = 4,
}

/** What follows a baseline's groups in a table with a tolerance. */
export const enum Drift {
  /** When the coordinates were last sent, and how many ticks after the time before. */
  correctedAt = 0,
  span = 1,
  words = 2,
}

/** A table as the kernels see it. */
export const enum Plan {
  /** f64: the table's tolerance, or 0. */
  tolerance = 0,
  axes = 2,
  coordinateCount = 3,
  steppedCount = 4,
  columnCount = 5,
  groupCount = 6,
  /** Where a copy has its first column that is not stepped, and its unrounded coordinates. */
  fields = 7,
  unrounded = 8,
  copyWords = 9,
  baselineWords = 10,
  /** The address of room for every lane's values in steps, four to a group. */
  steps = 11,
  /** The address of a list that says where a copy has each reference, and its length. */
  references = 12,
  referenceCount = 13,
  /** f64: the table's `positionStep`. */
  positionStep = 14,
  /** A `PlanColumn` for each column. */
  columns = 16,
}

export const enum PlanColumn {
  /** Two f64. The origin is that of the cluster in hand, for a column that is measured from it. */
  stepsPerUnit = 0,
  origin = 2,
  /** A `ColumnType`, or `PlanColumn.blob` for a column that the kernels leave out. */
  type = 4,
  /** A `WireType`, or `PlanColumn.reference`. */
  wireType = 5,
  /** A copy of the column in the cluster in hand. The bridge may write up to a cache line before and after it. */
  lanes = 32,
  words = 176,
  blob = -1,
  reference = -1,
}

/** A change that is due, and that a kernel has coded. Most are moves, but it may be of numeric fields alone. */
export const enum Move {
  /** In place of its bits, a long one has their offset in `Desk.longCodes`, in bytes. */
  code = 0,
  index = 2,
  /** Of its entity, in bytes. With a tolerance, its low bits are the `Motion`. */
  copy = 3,
  words = 4,
  motionBits = 3,
}

/** The moves of one roster. */
export const enum MoveList {
  start = 0,
  end = 1,
  /** What their list takes apart from its items. */
  frameBits = 2,
  words = 3,
}

/** One item that competes for a packet: a move, or after the moves an item of the agenda. */
export const enum Rank {
  /** The leading bits of an f32, which rise with its value. */
  distance = 0,
  /** How many packets have left it out. */
  wait = 1,
  item = 2,
  words = 4,
}

/** Distances are told apart to 1 part in 2^5, down to a 2^20th of the largest. Waits are exact near the longest. */
export const enum RankKey {
  distanceShift = 23 - 5,
  count = 20 << 5,
}

/** `Desk.candidates` has a word of bits for each so many entries. */
export const SET_ENTRIES = 32;

/** A packet counts as full once this many of the observer's own entities, or of the others, did not fit. */
export const MOST_MISFITS = 3;

/** The number of a packet wraps before it turns negative. */
export const NUMBER_MASK = 0x7fffffff;

/** An observer or one of its eyes, in steps. All are f64. */
export const enum Eye {
  x = 0,
  y = 2,
  z = 4,
  /** 1 if it and the table are both 3D, or else 0. */
  weightOfZ = 6,
  words = 8,
}

/** The kernels read them in pairs. One of zeros delays nothing. */
export const enum RateRecord {
  /** An f32, in steps. */
  beyond = 0,
  every = 1,
  words = 2,
}

/** The lists that the kernels make for the roster in hand. Each has a word for each entry. */
export const enum Gathered {
  /** The address of its copy, and that copy's stamp and first three values. */
  copy = 0,
  changedAt = 1,
  values = 2,
  /** An f32, in steps. It is less than 0 inside a ball, and 0 for a track that is wide or has no place. */
  distance = 5,
  /** With a tolerance, the room of the last lists has a `Course` for each entry. */
  courses = 6,
  lists = 14,
}

/** What the replica of one entry expects in the packet in hand, in a table with a tolerance. */
export const enum Course {
  /** For each coordinate, how many steps it has extrapolated since the last correction. */
  predicted = 0,
  /** The `Motion` that corrects it. */
  motion = 6,
  words = 8,
}

/** The fixed start of the memory, for the kernels' arguments, answers and temporary values. */
export const enum Desk {
  /** From `refresh`: a low and a high word. */
  lanes = 0,
  /** From `writeShared` and `sendMoves`: the index after the last item, and where its bits end. */
  nextIndex = 2,
  position = 3,
  /** The timing of an entry that the packet in hand sends, and of one that was correct after the packet before. */
  timing = 4,
  timingBefore = 8,
  /** Added to the clock's time, it gives a stamp. */
  timeToStamp = 12,
  /** The roster in hand. */
  entries = 13,
  baselines = 14,
  length = 15,
  isPaced = 16,
  /** The addresses and the counts of the observer's eyes and of its rates. */
  eyes = 17,
  eyeCount = 18,
  rates = 19,
  rateCount = 20,
  /** How many entries it has room for, and the addresses of the `Gathered` lists and of a bit and an index for each. */
  capacity = 21,
  gathered = 22,
  candidates = 23,
  others = 24,
  /** From `findDue`. `moveBits` is what the moves take as items of a list. */
  otherCount = 25,
  hasDelayed = 26,
  laggingCount = 27,
  moveBits = 28,
  /** For a budget: the addresses of the packet's `Move`s, of their `MoveList`s, and of a bit for each that is reserved. */
  moves = 29,
  moveLists = 30,
  reserved = 31,
  reservedBits = 32,
  /** The `Rank`s of the observer's own moves in the roster in hand, and of all the other items. */
  ownRanks = 33,
  ownCount = 34,
  ranks = 35,
  rankCount = 36,
  /** The addresses of those other items in two orders, and of the next item in each. */
  nearest = 37,
  longestWaiting = 38,
  nextInTurn = 39,
  nextOutOfTurn = 40,
  /** How many of them have got into the packet, and how many have not fitted. */
  takenCount = 41,
  misfitCount = 42,
  /** The longest that a `Move` of the packet in hand may be. */
  mostMoveBits = 43,
  /** An f64 for each axis: the last whole coordinate in the list that is being written. */
  anchor = 44,
  /** The address of the bits of the packet's long `Move`s, and how many bytes they take so far. */
  longCodes = 50,
  longCodeBytes = 51,
  /** Room for the bits of one change. */
  change = 52,
  /** An f64 for each lane. */
  doubles = 64,
  /** Room for the groups of the widest table. */
  known = 192,
  /** Room for the counters of two sorts. */
  buckets = 576,
  words = buckets + 2 * RankKey.count,
}
