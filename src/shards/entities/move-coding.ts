// Ghosts' moves in few bytes. Both shards predict that an entity repeats its last step, and only the bytes of a
// coordinate that differ from the prediction are sent, so it arrives exact. Size matters beyond the network: a frame is
// copied several times on its way, and megabytes of such buffers make V8 collect its whole heap.
//
// A move is an optional `Prefix`, then for each pair of axes a byte with two counts and that many low bytes of each.

import { grown } from '../../../storage/base/arrays.js';
import { GhostMove } from '../../../storage/writes/ghosts.js';

/** What both shards remember of one entity's moves. The sender chooses where each trail lies. */
const enum Trail {
  /** 0 until its first move. */
  id = 0,
  /** The trail whose move came after this one's last time. Moves mostly keep their order, so few have a prefix. */
  next = 1,
  center = 2,
  step = 5,
  length = 8,
}

/** No byte of counts has these values, since a count is at most 8. */
const enum Prefix {
  /** A u32 follows: the move is not for the expected trail, but for that one. */
  trail = 0xfe,
  /** The same, and then an f64: the id of the entity that now starts that trail. */
  newTrail = 0xff,
}

/** No entity has this trail. It stands before the first move of a list. */
const NO_TRAIL = 0;
const COUNT_BITS = 4;
const COUNT_MASK = (1 << COUNT_BITS) - 1;
const U32_BYTES = 4;
const F64_BYTES = 8;
const MAX_MOVE_BYTES = 1 + U32_BYTES + F64_BYTES + 2 + 3 * F64_BYTES;

/** For taking an f64 apart. */
const scratch = new DataView(new ArrayBuffer(F64_BYTES));

function start(trails: Float64Array, trail: number, id: number): void {
  trails.fill(0, trail + Trail.center, trail + Trail.length);
  trails[trail + Trail.id] = id;
}

function predict(trails: Float64Array, trail: number, axis: number): number {
  return trails[trail + Trail.center + axis] + trails[trail + Trail.step + axis];
}

function record(trails: Float64Array, trail: number, axis: number, value: number, isFirst: boolean): void {
  trails[trail + Trail.step + axis] = isFirst ? 0 : value - trails[trail + Trail.center + axis];
  trails[trail + Trail.center + axis] = value;
}

/** The trails of all the entities that are listed to one neighbour. */
export class SentTrails {
  numbers = new Float64Array(32 * Trail.length);
  private readonly free: number[] = [];
  private end: number = NO_TRAIL + Trail.length;

  /** A new trail relies on nothing that was sent before, so a whole frame makes up for any that were lost. */
  open(): number {
    const trail = this.free.pop() ?? this.end;
    if (trail === this.end) this.end += Trail.length;
    if (this.end > this.numbers.length) this.numbers = grown(this.numbers, this.end);
    this.numbers.fill(0, trail, trail + Trail.length);
    return trail;
  }

  close(trail: number): void {
    this.free.push(trail);
  }
}

/** Codes a list of moves for each frame. A trail may have one move in a frame, in any of its lists. */
export class MoveWriter {
  private readonly trails: SentTrails;
  private readonly axes: number;
  private bytes = new Uint8Array(256);
  private view = new DataView(this.bytes.buffer);
  private end = 0;
  private previous = NO_TRAIL;

  constructor(trails: SentTrails, axes: number) {
    this.trails = trails;
    this.axes = axes;
  }

  get isEmpty(): boolean {
    return this.end === 0;
  }

  /** `values` has the entity's id at `idAt`, and its centre from `centerAt` on. */
  add(trail: number, values: Float64Array, idAt: number, centerAt: number): void {
    if (this.end + MAX_MOVE_BYTES > this.bytes.length) this.grow();
    const { bytes, view, axes, previous } = this;
    const trails = this.trails.numbers;
    const isFirst = trails[trail + Trail.id] === 0;
    let { end } = this;
    if (isFirst || previous === NO_TRAIL || trails[previous + Trail.next] !== trail) {
      trails[previous + Trail.next] = trail;
      bytes[end] = isFirst ? Prefix.newTrail : Prefix.trail;
      view.setUint32(end + 1, trail, true);
      end += 1 + U32_BYTES;
    }
    if (isFirst) {
      start(trails, trail, values[idAt]);
      view.setFloat64(end, values[idAt], true);
      end += F64_BYTES;
    }
    for (let axis = 0, countsAt = 0; axis < axes; axis++) {
      if ((axis & 1) === 0) {
        countsAt = end++;
        bytes[countsAt] = 0;
      }
      const value = values[centerAt + axis];
      scratch.setFloat64(0, predict(trails, trail, axis), true);
      view.setFloat64(end, value, true);
      const count = countDifferingBytes(view, end);
      bytes[countsAt] |= count << ((axis & 1) * COUNT_BITS);
      end += count;
      record(trails, trail, axis, value, isFirst);
    }
    this.end = end;
    this.previous = trail;
  }

  /** Ends the list. It is valid until the next `add`. */
  take(): Uint8Array {
    const list = this.bytes.subarray(0, this.end);
    this.end = 0;
    this.previous = NO_TRAIL;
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
  const high = view.getInt32(at + U32_BYTES, true) ^ scratch.getInt32(U32_BYTES, true);
  return high === 0 ? U32_BYTES - (Math.clz32(low) >> 3) : F64_BYTES - (Math.clz32(high) >> 3);
}

/** Decodes one neighbour's lists. It must get every list since that neighbour's last whole frame, in order. */
export class MoveReader {
  /** A `GhostMove` for each move of the last list. */
  moves = new Float64Array(32 * GhostMove.length);
  private trails = new Float64Array(32 * Trail.length);

  /** Returns where the list ends in `moves`. */
  read(bytes: Uint8Array, axes: number): number {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let { trails, moves } = this;
    let end = 0;
    for (let at = 0, previous = NO_TRAIL; at < bytes.length; end += GhostMove.length) {
      const isFirst = bytes[at] === Prefix.newTrail;
      if (bytes[at] >= Prefix.trail) {
        trails[previous + Trail.next] = view.getUint32(at + 1, true);
        at += 1 + U32_BYTES;
      }
      const trail = trails[previous + Trail.next] | 0;
      if (isFirst) {
        if (trail >= trails.length) trails = this.trails = grown(trails, trail + Trail.length);
        start(trails, trail, view.getFloat64(at, true));
        at += F64_BYTES;
      }
      if (end === moves.length) moves = this.moves = grown(moves, 0);
      moves[end + GhostMove.id] = trails[trail + Trail.id];
      for (let axis = 0, counts = 0; axis < axes; axis++) {
        counts = (axis & 1) === 0 ? bytes[at++] : counts >> COUNT_BITS;
        const count = counts & COUNT_MASK;
        let value = predict(trails, trail, axis);
        if (count > 0) {
          scratch.setFloat64(0, value, true);
          for (let byte = 0; byte < count; byte++) scratch.setUint8(byte, bytes[at++]);
          value = scratch.getFloat64(0, true);
        }
        moves[end + GhostMove.center + axis] = value;
        record(trails, trail, axis, value, isFirst);
      }
      previous = trail;
    }
    return end;
  }
}
