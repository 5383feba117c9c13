import type { WireTable } from './wire-table.js';

/** A table that the replica has been told of, with the anchor that its last move was counted from. */
export class KnownTable {
  readonly table: WireTable;
  anchorX = 0;
  anchorY = 0;
  anchorZ = 0;

  constructor(table: WireTable) {
    this.table = table;
  }
}

/** What one observer's replica knows, besides its entities. */
export class Stream {
  /** Of the next packet. */
  number = 0;
  /** Seeds the next packet's checksum, so that it fits only after this one. */
  lastChecksum = 0;
  firstChecksum: number | undefined = undefined;
  /** By ordinal. */
  tables: (KnownTable | undefined)[] = [];
}
