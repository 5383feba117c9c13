// What one observer's replica knows besides its entities, and the records that keep it so.

import type { Archetype } from '../../../storage/schema/archetype.js';
import { checksum } from '../wire/checksum.js';
import { Header, MAGIC, MoveRun, Tag, VERSION, WORD_BYTES } from '../wire/format.js';
import type { Moves } from './moves.js';
import type { WireTable } from './wire-table.js';
import type { Writer } from './writer.js';

/** A run of moves can shift its anchor by a signed byte on each axis. */
const MAX_SHIFT = 127;

/** A table that the replica has been told of, with the anchor of its last move. */
class KnownTable {
  readonly table: WireTable;
  anchorX = 0;
  anchorY = 0;
  anchorZ = 0;

  constructor(table: WireTable) {
    this.table = table;
  }
}

export class Stream {
  /** Of the next packet. */
  private number = 0;
  /** The last packet's checksum seeds the next one's, so that it fits nowhere else. */
  private seed = 0;
  private readonly serial: number;
  /** Tells its packets from another observer's, on any server, and yet is the same in a replay. */
  private source: number | undefined = undefined;
  private idBlock = 0;
  /** By ordinal. */
  private tables: (KnownTable | undefined)[] = [];

  /** `serial` counts the streams of one encoder. */
  constructor(serial: number) {
    this.serial = serial;
  }

  beginPacket(out: Writer, isWhole: boolean): void {
    const start = out.claim(Header.bytes);
    out.view.setUint16(start + Header.magic, MAGIC, true);
    out.view.setUint8(start + Header.version, VERSION);
    out.view.setUint8(start + Header.isWhole, isWhole ? 1 : 0);
    out.view.setUint32(start + Header.number, this.number++, true);
    if (!isWhole) return;
    this.tables = [];
    this.seed = this.idBlock = 0;
    if (this.source === undefined) return;
    out.u8(Tag.source);
    out.i32(this.source);
  }

  endPacket(out: Writer, start: number): void {
    while ((out.length - start) % WORD_BYTES !== 0) out.u8(Tag.padding);
    this.seed = checksum(out.view, start, out.length, this.seed);
    this.source ??= this.seed ^ this.serial;
    out.i32(this.seed);
  }

  /** Forgets each table whose schema has changed since the replica heard of it. True if there was one. */
  forgetOutdated(current: readonly Archetype[]): boolean {
    const { tables } = this;
    let wasOutdated = false;
    for (let ordinal = 0; ordinal < tables.length; ordinal++) {
      const known = tables[ordinal];
      if (known === undefined || known.table.archetype === current[ordinal]) continue;
      tables[ordinal] = undefined;
      wasOutdated = true;
    }
    return wasOutdated;
  }

  /** A replica hears of a table when it first sees one of its entities. */
  introduce(out: Writer, table: WireTable): KnownTable {
    const { ordinal } = table.archetype;
    const known = this.tables[ordinal];
    if (known !== undefined) return known;
    table.writeDescription(out);
    this.tables[ordinal] = new KnownTable(table);
    return this.tables[ordinal];
  }

  beginMoves(
    out: Writer,
    table: WireTable,
    { anchorX, anchorY, anchorZ, idBlock, isWide }: Moves,
    count: number,
  ): void {
    if (idBlock !== this.idBlock) {
      this.idBlock = idBlock;
      out.u8(Tag.idBlock);
      out.unsigned(idBlock);
    }
    const known = this.introduce(out, table);
    const x = anchorX - known.anchorX;
    const y = anchorY - known.anchorY;
    const z = anchorZ - known.anchorZ;
    known.anchorX = anchorX;
    known.anchorY = anchorY;
    known.anchorZ = anchorZ;
    const isNear = Math.abs(x) + Math.abs(y) + Math.abs(z) <= MAX_SHIFT;
    if (!isNear) writeAnchor(out, known);
    const shift = isNear ? ((x & 0xff) << 8) | ((y & 0xff) << 16) | (z << 24) : 0;
    out.i32(Tag.moves | (isWide ? MoveRun.wide : 0) | (count - 1) | shift);
  }
}

function writeAnchor(out: Writer, { table, anchorX, anchorY, anchorZ }: KnownTable): void {
  out.u8(Tag.anchor);
  out.unsigned(table.archetype.ordinal);
  for (const anchor of [anchorX, anchorY, anchorZ]) out.signed(anchor);
}
