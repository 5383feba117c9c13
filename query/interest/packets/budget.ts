// Chooses what goes into a packet when all that is due would exceed the observer's `maxBytes`.
//
// First come the observer's own entities: the followed one, `always`, `owns` and `group`. Then events, up to half of
// the remaining space. Then the other entities, alternating between the nearest and the one that has waited longest. So
// nearby entities are updated often, and far ones are never starved.

import type { View } from '../view.js';
import { CHECKSUM_BYTES, Header, WORD_BYTES } from '../wire/format.js';
import type { Agenda } from './agenda.js';
import { type BulkyItem, BulkyItems, MOST_BLOCKED_PACKETS } from './bulky-items.js';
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
  /** How many bits the last item that did not fit would have taken. */
  private misfitBits = 0;
  private readonly bulky: BulkyItem[] = [];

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
    this.written.length = this.bulky.length = this.eventCount = 0;
    const oldest = ranking.longestWaiting;
    const blockedLimit = start + (this.limit - start) * BLOCKED_SHARE;
    if (Math.max(stream.entitiesBlocked, stream.eventsBlocked) >= MOST_BLOCKED_PACKETS) {
      if (stream.eventsBlocked > stream.entitiesBlocked) this.writeEvents(blockedLimit);
      else this.writeOthers(blockedLimit);
    }
    this.writeOwn();
    this.writeEvents((this.position + this.limit) / 2);
    this.writeOthers(this.limit);
    this.writeEvents(this.limit);
    stream.isFarOverBudget = ranking.takenCount * 2 < ranking.length;
    stream.entitiesBlocked = oldest === undefined || this.isWritten(oldest) ? 0 : stream.entitiesBlocked + 1;
    stream.eventsBlocked = (stream.mailbox?.size ?? 0) > 0 && this.eventCount === 0 ? stream.eventsBlocked + 1 : 0;
    if (this.bulky.length > 0) stream.bulkyItems ??= new BulkyItems();
    stream.bulkyItems?.noteLeftOut(this.bulky.splice(0));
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

  /** How many bits the moves can take before the packet reaches a position. */
  private roomBefore(position: number): number {
    return Math.min(Math.ceil(position - this.writer.out.position), MOST_BITS);
  }

  private writeOwn(): void {
    const { ranking } = this;
    let followedBits = 0;
    for (let misfits = 0; ranking.own.length > 0 && misfits < MOST_MISFITS; ) {
      const { isFollowedNext } = ranking;
      const before = this.position;
      if (!this.tryItem(ranking.own.pop() as number, followedBits)) misfits++;
      if (isFollowedNext) followedBits += this.position - before;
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
      if (this.tryItem(item, 0)) this.ranking.noteTaken();
      else if (++memory.i32[Desk.misfitCount] === MOST_MISFITS) return;
      if (this.position >= target) return;
    }
  }

  private writeEvents(target: number): void {
    const { mailbox } = this.stream;
    do {
      if (mailbox === undefined || this.eventCount === mailbox.size) return;
      const { bytes } = mailbox.at(this.eventCount);
      if (!this.fits(() => this.writer.event(bytes))) {
        if (this.isMisfitBulky(0) && !this.bulky.includes('event')) this.bulky.push('event');
        return;
      }
      this.eventCount++;
    } while (this.position < target);
  }

  /** `bitsAhead` is what goes before this item in every packet, besides the leaves. */
  private tryItem(ranked: number, bitsAhead: number): boolean {
    const item = ranked - this.moves.length;
    if (item < 0) return this.memory.kernels.tryToReserve(ranked, this.roomBefore(this.limit)) !== 0;
    if (this.fits(() => this.agenda.write(item))) {
      this.written.push(item);
      return true;
    }
    this.agenda.unwrite(item);
    if (this.isMisfitBulky(bitsAhead)) this.bulky.push(this.agenda.nameOf(item));
    return false;
  }

  private isMisfitBulky(bitsAhead: number): boolean {
    return this.firstItemAt + bitsAhead + this.misfitBits > this.limit;
  }

  /** Calls `write`, and undoes it if the packet is then too large. An item too large for any packet is kept anyway. */
  private fits(write: () => void): boolean {
    const { writer, limit } = this;
    const before = this.position;
    this.misfitBits = 0;
    if (before > limit) return false;
    writer.mark();
    write();
    const { position } = this;
    const endIfAlone = this.start + Header.bytes * 8 + position - before;
    if (position <= limit || endIfAlone > limit + (before === this.firstItemAt ? 0 : CONTEXT_BITS)) return true;
    this.misfitBits = position - before;
    writer.rewind();
    return false;
  }
}
