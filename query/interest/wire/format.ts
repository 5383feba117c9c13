// The wire format, declared once for the encoder, its kernels and the replica. docs/packets.md describes it.

export const MAGIC = 0x4c48;
export const VERSION = 2;

/** Byte offsets. A stream of bits follows the header, and the checksum ends the packet. */
export const enum Header {
  magic = 0,
  version = 2,
  /** Bit 0 is set if the packet replaces the whole view. The others hold the ticks since the previous packet. */
  flags = 3,
  number = 4,
  bytes = 8,
}

/** In place of the ticks since the previous packet: the tick itself comes first after the header. */
export const TICK_FOLLOWS = 127;

export const WORD_BYTES = 4;
export const CHECKSUM_BYTES = 4;

export const SECTION_BITS = 4;

/** What the next part of a packet holds. The numbers from 12 to 15 are free. */
export const enum Section {
  end = 0,
  /** Names the observer in a packet that follows a reset, so that a stale one can be refused. */
  source = 1,
  table = 2,
  leaves = 3,
  enters = 4,
  changes = 5,
  /** Changes that each say until when the old position held. */
  delayedChanges = 6,
  privateColumns = 7,
  privateValues = 8,
  event = 9,
  lostEvents = 10,
  /** Names the space of all later enters and teleports, in later packets too. A whole packet starts in 'main'. */
  space = 11,
}

export const MOTION_BITS = 2;

/** How a change gives the coordinates. */
export const enum Motion {
  none = 0,
  /** As errors of the prediction. */
  move = 1,
  /** The same, and the entity is at rest there. */
  stop = 2,
  /** The same, and the entity did not travel there. */
  teleport = 3,
}

export const WIRE_TYPE_BITS = 3;

export const enum WireType {
  /** A number that is sent as a count of steps. */
  stepped,
  unsigned,
  signed,
  f32,
  f64,
  bool,
  string,
  bytes,
}

/** The order of the Exp-Golomb code for each kind of integer: how many low bits are written plainly. */
export const enum Order {
  small = 0,
  value = 4,
  id = 6,
  coordinate = 12,
}

/** This many zeros, which start no integer, stand for a number that cannot be counted in steps. Its f64 follows. */
export const UNROUNDED_ZEROS = 56;

/** A string's code unit has this many bits in each byte. A byte of `UNIT_BASE` or more has another after it. */
export const UNIT_BITS = 7;
export const UNIT_BASE = 1 << UNIT_BITS;
