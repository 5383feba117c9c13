// Chooses what goes into a packet when all that is due would exceed the observer's `maxBytes`.
//
// First come the observer's own entities: the followed one, `always`, `owns` and `group`. Then events, up to half of
// the remaining space. Then the other entities, alternating between the nearest and the one that has waited longest. So
// nearby entities are updated often, and far ones are never starved.

import type { View } from '../view.js';
import { CHECKSUM_BYTES, Header, WORD_BYTES } from '../wire/format.js';
import { type Agenda, ItemKind, type ItemName } from './agenda.js';
import { Blockage, Queue } from './blockage.js';
import { Desk, MOST_MISFITS } from './layout.js';
import type { PacketMemory } from './memory.js';
import type { Moves } from './moves.js';
import { Ranking } from './ranking.js';
import { END_OF_LIST_BITS, type SectionWriter } from './section-writer.js';
import type { Stream } from './stream.js';

/** Other entities or events that have been blocked get up to this share of a packet, before the observer's own. */
const BLOCKED_SHARE = 0.25;
/** An item may be up to this many bits longer after other items than it would be alone. */
const CONTEXT_BITS = 256;
/** The kernels count bits in an i32. */
const MOST_BITS = 2 ** 31 - 1;

/** How many bits a packet may have before its checksum, with room left to end a list. */
export function bitsWithin(maxBytes: number): number {
  return (Math.floor(maxBytes / WORD_BYTES) * WORD_BYTES - CHECKSUM_BYTES) * 8 - END_OF_LIST_BITS;
}

export class Budget {
  /** The `Agenda` items that were written to the packet, in order, and the number of events that were. */
  readonly written: number[] = [];
  eventCount = 0;
  private readonly agenda: Agenda;
  private readonly writer: SectionWriter;
  private readonly moves: Moves;
  private readonly memory: PacketMemory;
  /** Its items are the moves, and then the agenda's. */
  private readonly ranking: Ranking;
  private stream!: Stream;
  /** Bit positions in the writer: the packet's start, its first item's, and the last one within the budget. */
  private start = 0;
  private firstItemAt = 0;
  private limit = 0;

  constructor(memory: PacketMemory, agenda: Agenda, moves: Moves, writer: SectionWriter) {
    this.memory = memory;
    this.ranking = new Ranking(memory);
    this.moves = moves;
    this.agenda = agenda;
    this.writer = writer;
  }

  fill(stream: Stream, view: View, start: number): void {
    const { ranking } = this;
    this.stream = stream;
    this.start = start;
    this.rank(view);
    this.firstItemAt = this.position;
    this.limit = start + bitsWithin(stream.delivery.maxBytes);
    this.written.length = this.eventCount = 0;
    stream.blockage ??= new Blockage();
    const { blockage } = stream;
    const blockedLimit = start + (this.limit - start) * BLOCKED_SHARE;
    if (blockage.favoured === Queue.events) this.writeEvents(blockedLimit);
    else if (blockage.favoured === Queue.others) this.writeOthers(blockedLimit);
    this.writeOwn();
    this.writeEvents((this.position + this.limit) / 2);
    this.writeOthers(this.limit);
    this.writeEvents(this.limit);
    stream.isFarOverBudget = ranking.takenCount * 2 < ranking.length;
    blockage.note(Queue.own, this.nameIfLeftOut(ranking.longestWaitingOwn));
    blockage.note(Queue.others, this.nameIfLeftOut(ranking.longestWaiting));
    blockage.note(Queue.events, (stream.mailbox?.size ?? 0) > 0 && this.eventCount === 0 ? 'event' : undefined);
  }

  /** Where the packet will end, in bits, once the reserved moves are written. */
  private get position(): number {
    return this.writer.out.position + this.moves.reservedBits;
  }

  private rank(view: View): void {
    const { agenda, moves, ranking } = this;
    ranking.begin(view, agenda.length + moves.length);
    agenda.rank(view, ranking, moves.length);
    moves.ration(view, ranking);
    ranking.sort();
  }

  private isWritten(item: number): boolean {
    const { length } = this.moves;
    return item < length ? this.memory.kernels.isReserved(item) !== 0 : this.agenda.isWritten(item - length);
  }

  private nameIfLeftOut(item: number | undefined): ItemName | undefined {
    const { agenda, moves } = this;
    if (item === undefined || this.isWritten(item)) return undefined;
    return item < moves.length ? { kind: ItemKind.change, id: moves.idOf(item) } : agenda.nameOf(item - moves.length);
  }

  /** How many bits the moves can take before the packet reaches a position. */
  private roomBefore(position: number): number {
    return Math.min(Math.ceil(position - this.writer.out.position), MOST_BITS);
  }

  private writeOwn(): void {
    for (let misfits = 0; misfits < MOST_MISFITS; ) {
      const item = this.ranking.takeOwn();
      if (item === undefined) return;
      if (!this.tryItem(item)) misfits++;
    }
  }

  /** Writes other entities until the packet reaches the bit position `target`. It always tries at least one. */
  private writeOthers(target: number): void {
    const { memory, moves } = this;
    memory.i32[Desk.misfitCount] = 0;
    for (;;) {
      const item = memory.kernels.reserveOthers(moves.length, this.roomBefore(this.limit), this.roomBefore(target));
      if (item < 0) return;
      if (this.isWritten(item)) continue;
      if (this.tryItem(item)) this.ranking.noteTaken();
      else if (++memory.i32[Desk.misfitCount] === MOST_MISFITS) return;
      if (this.position >= target) return;
    }
  }

  private writeEvents(target: number): void {
    const { mailbox } = this.stream;
    do {
      if (mailbox === undefined || this.eventCount === mailbox.size) return;
      const { bytes } = mailbox.at(this.eventCount);
      if (!this.fits(() => this.writer.event(bytes))) return;
      this.eventCount++;
    } while (this.position < target);
  }

  private tryItem(ranked: number): boolean {
    const item = ranked - this.moves.length;
    if (item < 0) return this.memory.kernels.tryToReserve(ranked, this.roomBefore(this.limit)) !== 0;
    if (this.fits(() => this.agenda.write(item))) {
      this.written.push(item);
      return true;
    }
    this.agenda.unwrite(item);
    return false;
  }

  /** Calls `write`, and undoes it if the packet is then too large. An item too large for any packet is kept anyway. */
  private fits(write: () => void): boolean {
    const { writer, limit } = this;
    const before = this.position;
    if (before > limit) return false;
    writer.mark();
    write();
    const { position } = this;
    const endIfAlone = this.start + Header.bytes * 8 + position - before;
    if (position <= limit || endIfAlone > limit + (before === this.firstItemAt ? 0 : CONTEXT_BITS)) return true;
    writer.rewind();
    return false;
  }
}
