// Most of what is due in a roster with baselines is a change of stepped columns alone. Kernels code, write and commit
// such *moves*. Every other change goes on the agenda, which is many times slower.

import type { View } from '../view.js';
import { SECTION_BITS } from '../wire/format.js';
import type { Agenda } from './agenda.js';
import { BitSet } from './bit-set.js';
import { Code, Move, Timing } from './layout.js';
import { type PacketMemory, Room } from './memory.js';
import type { Ranking } from './ranking.js';
import type { DueEntries } from './rates.js';
import { END_OF_LIST_BITS, type SectionWriter } from './section-writer.js';
import type { Stream } from './stream.js';

/** How many bits `BitWriter.unsigned` takes with `Order.small`. */
function bitsOfCount(count: number): number {
  return 63 - 2 * Math.clz32(count + 1);
}

/** How many bits lead from one item of a list to the next. Before the first, `from` is -1. */
function bitsOfSkip(from: number, to: number): number {
  return to === from + 1 ? 1 : 1 + bitsOfCount(to - from - 1);
}

export class Moves {
  /** What the moves that `tryToReserve` has accepted will take. */
  reservedBits = 0;
  length = 0;
  /** For each roster of the stream, where its moves end. */
  private readonly ends: number[] = [];
  private readonly reserved = new BitSet();
  private readonly memory: PacketMemory;
  private readonly room: Room;
  private readonly due: DueEntries;
  private stream!: Stream;

  constructor(memory: PacketMemory, due: DueEntries) {
    this.memory = memory;
    this.room = new Room(memory);
    this.due = due;
  }

  get isEmpty(): boolean {
    return this.length === 0;
  }

  begin(stream: Stream): void {
    this.stream = stream;
    this.length = 0;
  }

  /** Takes the moves among a roster's due entries, and puts the rest on the agenda. Call it for each roster in turn. */
  add(rosterIndex: number, view: View, agenda: Agenda): void {
    const { hasBaselines, isTouched, hasHeld, tracks, length } = this.stream.rosters[rosterIndex];
    if (hasBaselines && length > 0 && (isTouched || hasHeld || tracks.table.tolerance > 0)) {
      this.room.reserve((this.length + length) * Move.words, this.length * Move.words);
      this.length += this.due.find(rosterIndex, this.stream, view, this.addressOf(this.length), agenda);
    } else this.stream.rosters[rosterIndex].hasHeld = false;
    this.ends[rosterIndex] = this.length;
  }

  write(writer: SectionWriter): void {
    const { rosters } = this.stream;
    for (let at = 0, start = 0; start < this.length; start = this.ends[at++]) {
      while (start < this.ends[at] && !this.isReserved(start)) start++;
      if (start < this.ends[at]) writer.moves(rosters[at], this.addressOf(start), this.ends[at] - start);
    }
  }

  /**
   * For a packet that has no room for them all. From now on, only the moves that are reserved are written. It ranks
   * each as the item `first` plus its number.
   */
  handOver(view: View, ranking: Ranking, first: number): void {
    const { stream } = this;
    this.reservedBits = 0;
    this.reserved.reset(this.length);
    for (let at = 0, start = 0; start < this.length; start = this.ends[at++]) {
      const roster = stream.rosters[at];
      const { tracks } = roster;
      const hasPlace = tracks.table.coordinateCount > 0;
      const distances = hasPlace ? this.due.measure(roster, view, this.addressOf(start), this.ends[at] - start) : 0;
      const step = hasPlace ? tracks.table.columns[0].step : 0;
      const { i32, f64 } = this.memory;
      for (let move = start; move < this.ends[at]; move++) {
        const index = this.indexOf(move);
        const wait = stream.packetsSince(roster.timingOf(index, Timing.heldSince));
        i32[this.addressOf(move) + Move.isLeftOut] = 1;
        ranking.add(
          first + move,
          tracks.idOf(roster.trackOf(index)),
          wait,
          hasPlace ? f64[distances + move - start] * step : 0,
        );
      }
      // Whatever is left out stays held.
      if (start < this.ends[at]) roster.hasHeld = true;
    }
  }

  isReserved(move: number): boolean {
    return this.memory.i32[this.addressOf(move) + Move.isLeftOut] === 0;
  }

  /** False if the reserved moves would then take more than `room` bits. They are written last, in order. */
  tryToReserve(move: number, room: number): boolean {
    let rosterIndex = 0;
    while (move >= this.ends[rosterIndex]) rosterIndex++;
    const { reserved } = this;
    const { i32 } = this.memory;
    const start = rosterIndex === 0 ? 0 : this.ends[rosterIndex - 1];
    const end = this.ends[rosterIndex];
    const before = reserved.before(move, start);
    const after = reserved.from(move, end);
    const index = this.indexOf(move);
    const indexBefore = before < start ? -1 : this.indexOf(before);
    const codeBits = i32[this.addressOf(move) + Move.code + 1] >>> (Code.lengthShift - 32);
    let bits = this.reservedBits + bitsOfSkip(indexBefore, index) + codeBits;
    if (after < end) bits += bitsOfSkip(index, this.indexOf(after)) - bitsOfSkip(indexBefore, this.indexOf(after));
    else if (before < start)
      bits += SECTION_BITS + bitsOfCount(this.stream.rosters[rosterIndex].ordinal) + END_OF_LIST_BITS;
    if (bits > room) return false;
    reserved.add(move);
    i32[this.addressOf(move) + Move.isLeftOut] = 0;
    this.reservedBits = bits;
    return true;
  }

  /** Does what `SectionWriter.commitChange` would, for the moves that were written. */
  commit(): void {
    const { rosters, time } = this.stream;
    for (let at = 0, start = 0; start < this.length; start = this.ends[at++]) {
      const { tracks, entries, timings, capacity, baselines } = rosters[at];
      const count = this.ends[at] - start;
      this.memory.kernels.commitMoves(
        tracks.plan.address,
        entries,
        timings,
        capacity,
        baselines,
        this.addressOf(start),
        count,
        time,
      );
    }
  }

  private addressOf(move: number): number {
    return this.room.address + move * Move.words;
  }

  private indexOf(move: number): number {
    return this.memory.i32[this.addressOf(move) + Move.index];
  }
}
