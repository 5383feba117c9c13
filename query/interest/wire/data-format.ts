// How the data of an event is written.

export const DATA_TAG_BITS = 4;

/** What each value in an event's data starts with. */
export const enum DataTag {
  undefined,
  null,
  false,
  true,
  integer,
  number,
  bigint,
  string,
  bytes,
  array,
  object,
}

export const MAX_DATA_DEPTH = 100;
