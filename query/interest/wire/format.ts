// The wire format, declared once for the encoder and the replica. docs/packets.md describes it.

export const MAGIC = 0x4c48;
export const VERSION = 1;

/** Byte offsets. Records follow the header, and the checksum ends the packet. */
export const enum Header {
  magic = 0,
  version = 2,
  /** 1 if the packet replaces the whole view. */
  isWhole = 3,
  number = 4,
  bytes = 8,
}

export const WORD_BYTES = 4;
export const CHECKSUM_BYTES = 4;

/** The first byte of a record. */
export const enum Tag {
  padding = 0,
  /** Names the observer in a packet that follows a reset, so that a stale one can be refused. */
  source = 1,
  table = 2,
  enter = 3,
  leave = 4,
  change = 5,
  /** All the values of an entity that is already in view. */
  replace = 6,
  anchor = 7,
  idBlock = 8,
  /** This bit marks a run of moves, and the lower ones are `MoveRun` bits. */
  moves = 128,
}

export const enum MoveRun {
  /** One less than the number of moves. */
  countMask = 63,
  /** Coordinates take 32 bits, not 16. */
  wide = 64,
}

/** A move's coordinates count from its table's anchor, which lies on a multiple of this many position steps. */
export const ANCHOR_STEPS = 4096;

/**
 * A move's id counts from the start of a block of this many ids, and is its second word, between the coordinates.
 * That keeps its first eight bytes from being a NaN, so the encoder can copy them as one f64.
 */
export const BLOCK_IDS = 2 ** 30;
export const MOVE_ID_OFFSET = 4;

export const enum WireType {
  geometry,
  unsigned,
  signed,
  f32,
  f64,
  bool,
  string,
  bytes,
}

/** A varint has this many bits in each byte, lowest first. A byte of `VARINT_BASE` or more has another after it. */
export const VARINT_BITS = 7;
export const VARINT_BASE = 2 ** VARINT_BITS;
/** Stands for geometry too large to count in steps, which follows as an f64. */
export const UNROUNDED = 0;

/** Where a coordinate lies in a move. */
export function coordinateOffset(index: number, isWide: boolean): number {
  const offset = index * (isWide ? 4 : 2);
  return offset < MOVE_ID_OFFSET ? offset : offset + WORD_BYTES;
}

/** A move is a whole number of words. */
export function moveBytes(coordinates: number, isWide: boolean): number {
  return (1 + (isWide ? coordinates : (coordinates + 1) >> 1)) * WORD_BYTES;
}
