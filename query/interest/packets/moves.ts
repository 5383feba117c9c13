// The fixed-size moves of one cluster, laid out by lane. Its loops take one word of lanes at a time.

import { countLanes, lowestBit, nextLane } from '../../../storage/layout/lanes.js';
import { doubleColumn, idAt, originOf, wordColumn } from '../../../storage/entities/page.js';
import { Lane, Limit } from '../../../storage/layout/clusters.js';
import type { Arena } from '../../../storage/memory/arena.js';
import type { Column } from '../../../storage/schema/archetype.js';
import { ANCHOR_STEPS, BLOCK_IDS, coordinateOffset, MOVE_ID_OFFSET, moveBytes } from '../wire/format.js';
import { MAX_STEPS, toSteps, type WireTable } from './wire-table.js';
import type { Writer } from './writer.js';

/** The size of a move with two narrow coordinates, and the least of any move. */
const POINT_BYTES = 8;
const NARROW_STEPS = 2 ** 15;
const WIDE_STEPS = 2 ** 31;
/** From this many moves on, copying all in one piece beats copying them by lane. */
const LONG_RUN = 20;

export class Moves {
  /** The lanes that have a move. */
  low = 0;
  high = 0;
  isWide = false;
  isWorthPacking = false;
  idBlock = 0;
  anchorX = 0;
  anchorY = 0;
  anchorZ = 0;
  private bytes = 0;
  /** Where lane 0's move would be. */
  private start = 0;
  /** Where all the moves lie with no gaps between them, or -1. */
  private packedStart = -1;

  /** Appends the moves of `low` and `high`, and takes out the lanes whose id or coordinates do not fit. */
  encode(arena: Arena, table: WireTable, cluster: number, out: Writer): void {
    const { low, high } = this;
    const anchorsPerUnit = table.stepsPerUnit / ANCHOR_STEPS;
    this.packedStart = -1;
    this.isWorthPacking = countLanes(low, high) >= LONG_RUN;
    this.idBlock = Math.floor(idAt(arena, cluster, nextLane(low, high, 0)) / BLOCK_IDS);
    this.anchorX = toSteps(originOf(arena, cluster, 0), anchorsPerUnit);
    this.anchorY = toSteps(originOf(arena, cluster, 1), anchorsPerUnit);
    this.anchorZ = table.archetype.axes === 3 ? toSteps(originOf(arena, cluster, 2), anchorsPerUnit) : 0;
    const distance = Math.abs(this.anchorX) + Math.abs(this.anchorY) + Math.abs(this.anchorZ);
    if (!(distance * ANCHOR_STEPS < MAX_STEPS / 2)) {
      this.low = this.high = 0;
      return;
    }

    const before = out.length;
    this.claim(table, out, false);
    if (this.bytes === POINT_BYTES && !table.archetype.isF32) {
      const fits = this.writePoints(arena, table, cluster, out.view, low, 0);
      if (fits && this.writePoints(arena, table, cluster, out.view, high, 32)) return;
    }
    if (!this.writeCoordinates(arena, table, cluster, out.view)) {
      out.length = before;
      this.low = low;
      this.high = high;
      this.claim(table, out, true);
      this.writeCoordinates(arena, table, cluster, out.view);
    }
    this.low &= ~this.writeIds(arena, cluster, out.view, low, 0);
    this.high &= ~this.writeIds(arena, cluster, out.view, high, 32);
  }

  /** Appends all the moves with no gaps between them, for the observers that see them all. */
  pack(out: Writer): void {
    const start = out.length;
    this.copy(out, this.low, this.high, countLanes(this.low, this.high));
    this.packedStart = start;
    this.isWorthPacking = false;
  }

  /** Appends the moves of some of the lanes that have one. */
  copy(out: Writer, low: number, high: number, count: number): void {
    const { start, bytes, packedStart } = this;
    const at = out.claim(count * bytes);
    if (packedStart >= 0 && this.isAll(low, high)) out.bytes.copyWithin(at, packedStart, packedStart + count * bytes);
    else if (bytes === POINT_BYTES) copyPoints(out.view, start, low, high, at);
    else copyLonger(out.view, start + 32 * bytes, bytes, high, copyLonger(out.view, start, bytes, low, at));
  }

  private isAll(low: number, high: number): boolean {
    return low === this.low && high === this.high;
  }

  private claim(table: WireTable, out: Writer, isWide: boolean): void {
    const { low, high } = this;
    const firstLane = nextLane(low, high, 0);
    const endLane = high === 0 ? 32 - Math.clz32(low) : Limit.lanes - Math.clz32(high);
    this.isWide = isWide;
    this.bytes = moveBytes(table.coordinates.length, isWide);
    this.start = out.claim((endLane - firstLane) * this.bytes) - firstLane * this.bytes;
  }

  /** The usual case in one pass: narrow moves of f64 circles. False if any lane does not fit. */
  private writePoints(
    { i32, f64 }: Arena,
    { coordinates, stepsPerUnit }: WireTable,
    cluster: number,
    view: DataView,
    lanes: number,
    firstLane: number,
  ): boolean {
    const ids = doubleColumn(i32, cluster, Lane.id) + firstLane;
    const xs = doubleColumn(i32, cluster, coordinates[0].offset) + firstLane;
    const ys = doubleColumn(i32, cluster, coordinates[1].offset) + firstLane;
    const start = this.start + firstLane * POINT_BYTES;
    const firstId = this.idBlock * BLOCK_IDS;
    const zeroX = this.anchorX * ANCHOR_STEPS;
    const zeroY = this.anchorY * ANCHOR_STEPS;
    for (let rest = lanes; rest !== 0; rest &= (rest - 1) | 0) {
      const lane = lowestBit(rest);
      const id = f64[ids + lane] - firstId;
      const x = toSteps(f64[xs + lane], stepsPerUnit) - zeroX;
      const y = toSteps(f64[ys + lane], stepsPerUnit) - zeroY;
      if (!(id >= 0 && id < BLOCK_IDS && Math.abs(x) < NARROW_STEPS && Math.abs(y) < NARROW_STEPS)) return false;
      view.setInt32(start + lane * POINT_BYTES, (x & 0xffff) | (y << 16), true);
      view.setInt32(start + lane * POINT_BYTES + MOVE_ID_OFFSET, id, true);
    }
    return true;
  }

  /** Takes out the lanes that do not fit. False if there were any. */
  private writeCoordinates(arena: Arena, table: WireTable, cluster: number, view: DataView): boolean {
    const { low, high } = this;
    for (const column of table.coordinates) {
      this.low &= ~this.writeColumn(arena, table, cluster, column, view, low, 0);
      this.high &= ~this.writeColumn(arena, table, cluster, column, view, high, 32);
    }
    return this.isAll(low, high);
  }

  /** Returns the lanes that do not fit. */
  private writeColumn(
    arena: Arena,
    { archetype: { isF32 }, stepsPerUnit }: WireTable,
    cluster: number,
    { index, axis, offset }: Column,
    view: DataView,
    lanes: number,
    firstLane: number,
  ): number {
    const { i32, f32, f64 } = arena;
    const { bytes, isWide } = this;
    const values = (isF32 ? wordColumn(i32, cluster, offset) : doubleColumn(i32, cluster, offset)) + firstLane;
    const origin = originOf(arena, cluster, axis);
    const start = this.start + firstLane * bytes + coordinateOffset(index, isWide);
    const zero = (axis === 0 ? this.anchorX : axis === 1 ? this.anchorY : this.anchorZ) * ANCHOR_STEPS;
    const limit = isWide ? WIDE_STEPS : NARROW_STEPS;
    let misfits = 0;
    for (let rest = lanes; rest !== 0; rest &= (rest - 1) | 0) {
      const lane = lowestBit(rest);
      const steps = toSteps(isF32 ? f32[values + lane] + origin : f64[values + lane], stepsPerUnit) - zero;
      if (!(Math.abs(steps) < limit)) misfits |= 1 << lane;
      // The first half of a word clears the second, which may be padding, where old bytes must not show.
      else if (isWide || index % 2 === 0) view.setInt32(start + lane * bytes, isWide ? steps : steps & 0xffff, true);
      else view.setInt16(start + lane * bytes, steps, true);
    }
    return misfits;
  }

  /** Returns the lanes that do not fit. */
  private writeIds({ i32, f64 }: Arena, cluster: number, view: DataView, lanes: number, firstLane: number): number {
    const { bytes } = this;
    const ids = doubleColumn(i32, cluster, Lane.id) + firstLane;
    const start = this.start + firstLane * bytes + MOVE_ID_OFFSET;
    const firstId = this.idBlock * BLOCK_IDS;
    let misfits = 0;
    for (let rest = lanes; rest !== 0; rest &= (rest - 1) | 0) {
      const lane = lowestBit(rest);
      const id = f64[ids + lane] - firstId;
      if (id >= 0 && id < BLOCK_IDS) view.setInt32(start + lane * bytes, id, true);
      else misfits |= 1 << lane;
    }
    return misfits;
  }
}

/** The hottest loop. It calls nothing, so that it is fast whatever V8 inlines, and `| 0` spares it overflow checks. */
function copyPoints(view: DataView, start: number, low: number, high: number, to: number): void {
  let at = to;
  for (let half = 0, rest = low, last = start + 31 * 8; half < 2; half++, rest = high, last += 32 * 8) {
    for (; rest !== 0; rest &= (rest - 1) | 0, at = (at + 8) | 0) {
      view.setFloat64(at, view.getFloat64((last - (Math.clz32(rest & -rest) << 3)) | 0, true), true);
    }
  }
}

/** Returns where the copies end. */
function copyLonger(view: DataView, start: number, bytes: number, lanes: number, to: number): number {
  let at = to;
  for (let rest = lanes; rest !== 0; rest &= (rest - 1) | 0) {
    const from = start + lowestBit(rest) * bytes;
    view.setFloat64(at, view.getFloat64(from, true), true);
    for (let done = POINT_BYTES; done < bytes; done += 4)
      view.setInt32(at + done, view.getInt32(from + done, true), true);
    at += bytes;
  }
  return at;
}
