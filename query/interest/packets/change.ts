// One entity's change, and its bits. The caller says what differs and where the new values lie.

import type { Blob } from '../../../storage/memory/blobs.js';
import { Motion, Order, WireType } from '../wire/format.js';
import { Pair, predict } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';
import { Desk, Start } from './layout.js';
import type { PacketMemory } from './memory.js';
import { type WireTable, writeValue } from './wire-table.js';

const NO_BLOBS: readonly Blob[] = [];

export function isSamePair(first: Float64Array, firstAt: number, second: Float64Array, secondAt: number): boolean {
  if (first[firstAt] === second[secondAt]) return true;
  return (
    Number.isNaN(first[firstAt]) &&
    Number.isNaN(second[secondAt]) &&
    Object.is(first[firstAt + 1], second[secondAt + 1])
  );
}

export class Change {
  motion = Motion.none;
  /** 1 for each column after the coordinates that is to be sent. */
  readonly differs: Uint8Array;
  private fieldCount = 0;
  /** The new values, laid out as `Tracks.values`. */
  private values: Float64Array = new Float64Array(0);
  private blobs = NO_BLOBS;

  constructor(columnCount: number) {
    this.differs = new Uint8Array(columnCount);
  }

  get isEmpty(): boolean {
    return this.motion === Motion.none && this.fieldCount === 0;
  }

  /** After this, `mark` must be called for every column after the coordinates. */
  clear(): void {
    this.motion = Motion.none;
    this.fieldCount = 0;
  }

  mark(column: number, differs: boolean): void {
    this.differs[column] = differs ? 1 : 0;
    if (differs) this.fieldCount++;
  }

  take(values: Float64Array, blobs = NO_BLOBS): void {
    this.values = values;
    this.blobs = blobs;
  }

  hasBlob({ columns }: WireTable): boolean {
    return this.blobs !== NO_BLOBS && columns.some(({ type }, at) => type >= WireType.string && this.differs[at] !== 0);
  }

  /** For a replica that has the pairs in `known`. If `expected` is given, it predicts those coordinates. */
  writeRelative(out: BitWriter, table: WireTable, known: Float64Array, expected?: Float64Array): void {
    const { values } = this;
    const isOnlyMove = this.motion === Motion.move && this.fieldCount === 0;
    if (isOnlyMove) out.bits(Start.onlyMoved, 1);
    else if (this.motion === Motion.move) out.bits(Start.movedWithFields, 2);
    else out.bits(Start.relative | (this.motion << 3), Start.longBits);
    for (let column = 0; column < table.coordinateCount && this.motion !== Motion.none; column++) {
      const at = column * Pair.length;
      const base = expected === undefined ? predict(known, at) : expected[column];
      out.steps(values[at], values[at + 1], base, Order.small);
    }
    if (isOnlyMove) return;
    for (let column = table.coordinateCount; column < table.columns.length; column++) {
      out.bits(this.differs[column], 1);
      if (this.differs[column] === 0) continue;
      const at = column * Pair.length;
      if (column >= table.steppedCount) this.writeField(out, table, column);
      else out.steps(values[at], values[at + 1], predict(known, at), Order.small);
    }
  }

  /** For a replica whose pairs the encoder no longer has. */
  writeAbsolute(out: BitWriter, table: WireTable, memory: PacketMemory): void {
    out.bits(Start.absolute | (this.motion << 3), Start.longBits);
    if (this.motion !== Motion.none) this.writeCoordinates(out, table, memory);
    for (let column = table.coordinateCount; column < table.columns.length; column++) {
      out.bits(this.differs[column], 1);
      if (this.differs[column] !== 0) this.writeField(out, table, column);
    }
  }

  /** For an entity that enters. It says nothing of how the entity moved while it was out of view. */
  writeWhole(out: BitWriter, table: WireTable, memory: PacketMemory): void {
    this.writeCoordinates(out, table, memory);
    for (let column = table.coordinateCount; column < table.columns.length; column++)
      this.writeField(out, table, column);
  }

  /** Each coordinate counts from the last one on its axis, which `Desk.anchor` holds. */
  private writeCoordinates(out: BitWriter, { coordinateCount, archetype }: WireTable, memory: PacketMemory): void {
    for (let column = 0, at = 0; column < coordinateCount; column++, at += Pair.length) {
      const anchor = Desk.anchor / 2 + (column % archetype.axes);
      out.steps(this.values[at], this.values[at + 1], memory.f64[anchor], Order.coordinate);
      memory.f64[anchor] = this.values[at] || 0;
    }
  }

  private writeField(out: BitWriter, { columns, steppedCount }: WireTable, column: number): void {
    const { values } = this;
    if (column < steppedCount)
      out.steps(values[column * Pair.length], values[column * Pair.length + 1], 0, Order.value);
    else if (columns[column].type >= WireType.string) writeValue(out, columns[column], this.blobs[column]);
    else writeValue(out, columns[column], values[steppedCount + column]);
  }
}
