// Ghosts' moves in few bytes. Both shards keep the last list of moves, and predict that an entity repeats its step. Only
// the bytes of a coordinate that differ from the prediction are sent, so it arrives exact. Size matters beyond the
// network: a frame is copied several times on its way, and megabytes of such buffers make V8 collect its whole heap.
//
// A move is an optional `Prefix`, then for each pair of axes a byte with two counts, and that many low bytes of each.

import { grown } from '../../../storage/base/arrays.js';
import { GhostMove, type GhostMoves } from '../../../storage/writes/ghosts.js';

/**
 * With no prefix, a move is of the next entity of the last list, since polls mostly keep their order. No byte of counts
 * has these values, since a count is at most 8.
 */
const enum Prefix {
  /** An i32 follows: where the entity is in the last list. */
  place = 0xfe,
  /** An f64 follows: the id of an entity that is not in the last list. */
  id = 0xff,
}

/** A frame has a list of moves for the tables with each of these numbers of axes. */
export const AXES_OF_LISTS: readonly number[] = [2, 3];

/** The place of an entity that has no move in the last list. */
export const NO_PLACE = -1;

const COUNT_BITS = 4;
const COUNT_MASK = (1 << COUNT_BITS) - 1;
const I32_BYTES = 4;
const F64_BYTES = 8;
const MAX_MOVE_BYTES = 1 + F64_BYTES + 2 + 3 * F64_BYTES;

/** For taking an f64 apart. */
const scratch = new DataView(new ArrayBuffer(F64_BYTES));

/** What the writer and the reader keep alike: the last list, and the one that is being made. A `GhostMove` ends with its step. */
class MoveLists {
  protected readonly axes: number;
  protected readonly stride: number;
  protected last = new Float64Array(0);
  protected lastEnd = 0;
  protected next = new Float64Array(0);
  protected nextEnd = 0;

  constructor(axes: number) {
    this.axes = axes;
    this.stride = GhostMove.center + 2 * axes;
  }

  /** Adds a move to the next list, and returns its place. */
  protected extend(): number {
    const place = this.nextEnd;
    this.nextEnd += this.stride;
    if (this.nextEnd > this.next.length) this.next = grown(this.next, this.nextEnd);
    return place;
  }

  /** `before` is the entity's place in the last list. */
  protected predict(before: number, axis: number): number {
    const at = before + GhostMove.center + axis;
    return before === NO_PLACE ? 0 : this.last[at] + this.last[at + this.axes];
  }

  protected record(before: number, place: number, axis: number, value: number): void {
    const at = place + GhostMove.center + axis;
    this.next[at] = value;
    this.next[at + this.axes] = before === NO_PLACE ? 0 : value - this.last[before + GhostMove.center + axis];
  }

  protected endList(): void {
    [this.last, this.next] = [this.next, this.last];
    this.lastEnd = this.nextEnd;
    this.nextEnd = 0;
  }
}

/** Codes the moves for one neighbour, of the tables with some number of axes. */
export class MoveWriter extends MoveLists {
  private bytes = new Uint8Array(MAX_MOVE_BYTES);
  private view = new DataView(this.bytes.buffer);
  private end = 0;
  private expected = 0;

  /**
   * `values` has the entity's id at `idAt`, and its centre from `centerAt` on. `hint` is what this returned for its last
   * move, or `NO_PLACE` if the neighbour may have missed that.
   */
  add(hint: number, values: Float64Array, idAt: number, centerAt: number): number {
    if (this.end + MAX_MOVE_BYTES > this.bytes.length) this.grow();
    const { bytes, view, axes } = this;
    const id = values[idAt];
    const before = hint !== NO_PLACE && hint < this.lastEnd && this.last[hint + GhostMove.id] === id ? hint : NO_PLACE;
    const place = this.extend();
    let { end } = this;
    this.next[place + GhostMove.id] = id;
    if (before === NO_PLACE) {
      bytes[end] = Prefix.id;
      view.setFloat64(end + 1, id, true);
      end += 1 + F64_BYTES;
    } else {
      if (before !== this.expected) {
        bytes[end] = Prefix.place;
        view.setInt32(end + 1, before, true);
        end += 1 + I32_BYTES;
      }
      this.expected = before + this.stride;
    }
    for (let axis = 0, countsAt = 0; axis < axes; axis++) {
      if ((axis & 1) === 0) {
        countsAt = end++;
        bytes[countsAt] = 0;
      }
      const value = values[centerAt + axis];
      const predicted = this.predict(before, axis);
      this.record(before, place, axis, value);
      if (Object.is(value, predicted)) continue;
      scratch.setFloat64(0, predicted, true);
      view.setFloat64(end, value, true);
      const count = countDifferingBytes(view, end);
      bytes[countsAt] |= count << ((axis & 1) * COUNT_BITS);
      end += count;
    }
    this.end = end;
    return place;
  }

  /** Ends the list, unless it is empty. The bytes are valid until the next `add`. */
  take(): Uint8Array {
    const list = this.bytes.subarray(0, this.end);
    if (this.end > 0) this.endList();
    this.end = this.expected = 0;
    return list;
  }

  private grow(): void {
    this.bytes = grown(this.bytes, 0);
    this.view = new DataView(this.bytes.buffer);
  }
}

/** From the lowest byte of the f64 at `at`, to the highest that differs from the one in `scratch`. */
function countDifferingBytes(view: DataView, at: number): number {
  const low = view.getInt32(at, true) ^ scratch.getInt32(0, true);
  const high = view.getInt32(at + I32_BYTES, true) ^ scratch.getInt32(I32_BYTES, true);
  return high === 0 ? I32_BYTES - (Math.clz32(low) >> 3) : F64_BYTES - (Math.clz32(high) >> 3);
}

/** Decodes one `MoveWriter`'s lists. It must get each that is not empty, in order, from a whole frame on. */
export class MoveReader extends MoveLists {
  read(bytes: Uint8Array): GhostMoves {
    const { axes, stride, last } = this;
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let at = 0, expected = 0; at < bytes.length; ) {
      const place = this.extend();
      let before = NO_PLACE;
      if (bytes[at] === Prefix.id) {
        this.next[place + GhostMove.id] = view.getFloat64(at + 1, true);
        at += 1 + F64_BYTES;
      } else {
        if (bytes[at] === Prefix.place) {
          expected = view.getInt32(at + 1, true);
          at += 1 + I32_BYTES;
        }
        before = expected;
        expected += stride;
        this.next[place + GhostMove.id] = last[before + GhostMove.id];
      }
      for (let axis = 0, counts = 0; axis < axes; axis++) {
        counts = (axis & 1) === 0 ? bytes[at++] : counts >> COUNT_BITS;
        const count = counts & COUNT_MASK;
        let value = this.predict(before, axis);
        if (count > 0) {
          scratch.setFloat64(0, value, true);
          for (let byte = 0; byte < count; byte++) scratch.setUint8(byte, bytes[at++]);
          value = scratch.getFloat64(0, true);
        }
        this.record(before, place, axis, value);
      }
    }
    this.endList();
    return { numbers: this.last, end: this.lastEnd, stride, axes };
  }
}
