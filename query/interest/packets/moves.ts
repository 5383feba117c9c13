// Most of what is due in a roster with baselines is a change of numbers. Kernels code, write and commit these, which are
// called *moves*. Every other change goes on the agenda, which is many times slower.
//
// A packet's moves are written last. Until then, their bits are only reserved.

import type { View } from '../view.js';
import { SECTION_BITS } from '../wire/format.js';
import type { Agenda } from './agenda.js';
import { Code, Desk, ITEM_WORDS, Move, MoveList } from './layout.js';
import { type PacketMemory, Room } from './memory.js';
import type { Ranking } from './ranking.js';
import type { DueEntries } from './rates.js';
import type { Roster } from './roster.js';
import { END_OF_LIST_BITS, type SectionWriter } from './section-writer.js';
import type { Stream } from './stream.js';

/** Every move must fit an empty packet, since only an item of the agenda may exceed the budget. */
const LEAST_BYTES_FOR_LONG_MOVES = 64;

/** What a list of changes takes apart from its items. Its table's number is an Exp-Golomb code of order 0. */
function frameBitsOf({ ordinal }: Roster): number {
  return SECTION_BITS + 63 - 2 * Math.clz32(ordinal + 1) + END_OF_LIST_BITS;
}

export class Moves {
  length = 0;
  /** For each roster of the stream, where its moves end. */
  private readonly ends: number[] = [];
  /** Whether only some of them are reserved. */
  private isRationed = false;
  private readonly memory: PacketMemory;
  private readonly room: Room;
  private readonly longCodes: Room;
  /** For the `MoveList`s and the set of reserved moves. */
  private readonly rations: Room;
  private readonly due: DueEntries;
  private stream!: Stream;

  constructor(memory: PacketMemory, due: DueEntries) {
    this.memory = memory;
    this.room = new Room(memory);
    this.longCodes = new Room(memory);
    this.rations = new Room(memory);
    this.due = due;
  }

  get isEmpty(): boolean {
    return this.length === 0;
  }

  /** What the reserved moves will take. Until `ration`, they all are. */
  get reservedBits(): number {
    return this.memory.i32[Desk.reservedBits];
  }

  begin(stream: Stream): void {
    this.stream = stream;
    this.length = this.memory.i32[Desk.reservedBits] = this.memory.i32[Desk.longCodeBytes] = 0;
    this.memory.i32[Desk.mostMoveBits] =
      stream.delivery.maxBytes < LEAST_BYTES_FOR_LONG_MOVES ? Code.mostBits : Code.mostLongBits;
    this.isRationed = false;
  }

  /** Takes the moves among a roster's due entries, and puts the rest on the agenda. Call it for each roster in turn. */
  add(rosterIndex: number, view: View, agenda: Agenda): void {
    const roster = this.stream.rosters[rosterIndex];
    const { hasBaselines, isTouched, hasHeld, tracks, length } = roster;
    if (hasBaselines && length > 0 && (isTouched || hasHeld || tracks.table.tolerance > 0)) {
      this.room.reserve((this.length + length) * Move.words, this.length * Move.words);
      const longCodes = this.longCodes.reserve((this.length + length + 1) * ITEM_WORDS, this.length * ITEM_WORDS);
      this.memory.i32[Desk.longCodes] = longCodes;
      const count = this.due.find(rosterIndex, this.stream, view, this.addressOf(this.length), agenda);
      const { i32 } = this.memory;
      if (count > 0) i32[Desk.reservedBits] += frameBitsOf(roster) + i32[Desk.moveBits];
      this.length += count;
    } else {
      roster.hasHeld = false;
      roster.wasPassedOver = true;
    }
    this.ends[rosterIndex] = this.length;
  }

  /** For a packet that has no room for them all. From now on none is reserved, and each is ranked by its number. */
  ration(view: View, ranking: Ranking): void {
    const { stream, ends } = this;
    const setWords = ((this.length >> 6) + 1) * 2;
    const reserved = this.rations.reserve(setWords + stream.rosters.length * MoveList.words);
    const { i32 } = this.memory;
    for (let word = 0; word < setWords; word++) i32[reserved + word] = 0;
    i32[Desk.reserved] = reserved;
    i32[Desk.reservedBits] = 0;
    i32[Desk.moves] = this.room.address;
    i32[Desk.moveLists] = reserved + setWords;
    this.isRationed = true;
    for (let at = 0, start = 0; start < this.length; start = ends[at++]) {
      const roster = stream.rosters[at];
      const list = reserved + setWords + at * MoveList.words;
      i32[list + MoveList.start] = start;
      i32[list + MoveList.end] = ends[at];
      i32[list + MoveList.frameBits] = frameBitsOf(roster);
      if (start === ends[at]) continue;
      this.due.describe(roster, stream, view, true);
      ranking.addMoves(roster.tracks, start, ends[at], (move) => this.idOf(move));
      // Whatever is left out stays held.
      roster.hasHeld = true;
    }
  }

  /** Writes and commits those that are reserved. */
  send(writer: SectionWriter): void {
    const { ends } = this;
    for (let at = 0, start = 0; start < this.length; start = ends[at++]) {
      const count = this.isRationed ? this.memory.kernels.keepReserved(start, ends[at]) : ends[at] - start;
      if (count > 0) writer.moves(this.stream.rosters[at], this.addressOf(start), count);
    }
  }

  /** Until `send`. */
  idOf(move: number): number {
    const roster = this.stream.rosters[this.ends.findIndex((end) => move < end)];
    return roster.tracks.idOf(roster.trackOf(this.memory.i32[this.addressOf(move) + Move.index]));
  }

  private addressOf(move: number): number {
    return this.room.address + move * Move.words;
  }
}
