// Turns polls into packets. The arena is only read, so each thread can have its own encoder.

import { idAt } from '../../../storage/entities/page.js';
import { Cluster, Limit, ScanRow } from '../../../storage/layout/clusters.js';
import { nextLane } from '../../../storage/layout/lanes.js';
import type { Store } from '../../../storage/store.js';
import { findHeldBack } from '../capped-delta.js';
import type { Delta } from '../delta.js';
import type { Poller } from '../poller.js';
import type { View } from '../view.js';
import { Agenda } from './agenda.js';
import { BitWriter } from './bit-writer.js';
import { Budget, bitsWithin } from './budget.js';
import { Concealment } from './concealment.js';
import { PacketMemory } from './memory.js';
import { Moves } from './moves.js';
import { Secrets } from './private-values.js';
import { DueEntries } from './rates.js';
import { findStaleReferences } from './references.js';
import type { Roster } from './roster.js';
import { SectionWriter } from './section-writer.js';
import { Stream } from './stream.js';
import { TrackBook } from './track-book.js';

const encoders = new WeakMap<Poller, Encoder>();

export class Encoder {
  /** Packets are appended here, for the caller to copy out and clear. */
  readonly out = new BitWriter();
  private readonly store: Store;
  private readonly concealment: Concealment;
  private readonly book: TrackBook;
  private readonly writer: SectionWriter;
  private readonly moves: Moves;
  private readonly agenda: Agenda;
  private readonly budget: Budget;
  /** Frees the tracks of an observer that was dropped without `dispose()`. */
  private readonly dropped = new FinalizationRegistry<Stream>((stream) => stream.forget());

  private constructor(store: Store) {
    this.store = store;
    const memory = new PacketMemory(store.arena);
    this.concealment = new Concealment(store);
    this.book = new TrackBook(store, memory, this.concealment);
    this.writer = new SectionWriter(this.out, store.clock, store.spaces, memory);
    this.moves = new Moves(memory, new DueEntries(store.clock, memory));
    this.agenda = new Agenda(this.writer);
    this.budget = new Budget(memory, this.agenda, this.moves, this.writer);
  }

  /** The one that a poller's observers share. */
  static of(poller: Poller): Encoder {
    const encoder = encoders.get(poller) ?? new Encoder(poller.store);
    encoders.set(poller, encoder);
    return encoder;
  }

  openStream(view: View, serial: number): Stream {
    const stream = new Stream(serial);
    this.dropped.register(view, stream, stream);
    return stream;
  }

  /** For a stream that has forgotten its entities. */
  closeStream(stream: Stream): void {
    this.dropped.unregister(stream);
  }

  /** Appends a packet to `out`. If `isWhole`, everything in the delta enters. */
  encode(stream: Stream, view: View, delta: Delta, isWhole: boolean): void {
    const { out, writer, store } = this;
    const { mailbox } = stream;
    if (mailbox?.hasConditions)
      mailbox.decide(stream.findInView(mailbox.listMarginalSources()), findHeldBack(view, delta));
    if (isWhole) stream.forget();
    this.book.catchUpWithClock();
    this.concealment.begin(view);
    if (delta.left.length > 0) this.dismiss(stream, view, delta.left.ids, delta.left.length, delta.since);
    if (delta.isAfterRestore || this.hasOutdatedRoster(stream)) this.reenterMisfiled(stream, view, delta);
    this.readRows(stream, delta);
    if (stream.secrets === undefined && stream.delivery.audiences.size > 0) stream.secrets = new Secrets();
    stream.secrets?.compare(store, this.book, stream.delivery, stream.number);

    const start = out.length;
    stream.beginPacket(out, isWhole, store.ticks + stream.tickOffset);
    writer.begin(stream);
    this.writeSections(stream, view, start * 8);
    writer.endList();
    stream.endPacket(out, start);
  }

  private dismiss(stream: Stream, view: View, ids: ArrayLike<number>, count: number, since: number): void {
    const { store } = this;
    const wasDespawned = (id: number): boolean =>
      !view.hidden?.has(id) && store.findSurvivor(id, since) === 0 && !store.isAliveElsewhere(id);
    for (const roster of stream.rosters) roster.dismiss(ids, count, wasDespawned);
    for (let at = 0; at < count; at++) stream.secrets?.forget(ids[at]);
  }

  private isOutdated({ tracks, ordinal }: Roster): boolean {
    const archetype = this.store.tables[ordinal];
    return tracks.table.archetype !== archetype && this.book.of(archetype) !== tracks;
  }

  private hasOutdatedRoster({ rosters }: Stream): boolean {
    for (let at = 0; at < rosters.length; at++) if (this.isOutdated(rosters[at])) return true;
    return false;
  }

  /** After a restore or an upgrade, an entity that the poll says stayed may be in another table than the replica's. */
  private reenterMisfiled(stream: Stream, view: View, delta: Delta): void {
    const { store } = this;
    const { rows, length } = delta;
    const misfiled: number[] = [];
    const inView = new Set(stream.rosters.flatMap((roster) => roster.listTracks()));
    for (let row = 0; row < length; row += ScanRow.words) {
      const cluster = rows[row + ScanRow.cluster];
      const low = rows[row + ScanRow.visible] & ~rows[row + ScanRow.entered];
      const high = rows[row + ScanRow.visible + 1] & ~rows[row + ScanRow.entered + 1];
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        const id = idAt(store.arena, cluster, lane);
        if (inView.has(this.book.of(store.tableOf(cluster)).byId.get(id))) continue;
        misfiled.push(id);
        rows[row + ScanRow.entered + (lane >> 5)] |= 1 << lane;
      }
    }
    this.dismiss(stream, view, misfiled, misfiled.length, delta.since);
    stream.rosters = stream.rosters.filter((roster) => roster.length > 0 || !this.isOutdated(roster));
  }

  /** Brings the tracks of the entities that changed up to date, and makes newcomers of those that entered. */
  private readRows(stream: Stream, { rows, length }: Delta): void {
    const { store, book } = this;
    const { i32 } = store.arena;
    let roster: Roster | undefined;
    for (let row = 0; row < length; row = (row + ScanRow.words) | 0) {
      const low = rows[(row + ScanRow.entered) | 0];
      const high = rows[(row + ScanRow.entered + 1) | 0];
      const changedLow = rows[(row + ScanRow.changed) | 0] & ~low;
      const changedHigh = rows[(row + ScanRow.changed + 1) | 0] & ~high;
      if ((low | high | changedLow | changedHigh) === 0) continue;
      const cluster = rows[row + ScanRow.cluster];
      if (roster?.ordinal !== i32[(cluster + Cluster.table) | 0])
        roster = stream.rosterOf(book.of(store.tableOf(cluster)));
      const record = book.refresh(roster.tracks, cluster, changedLow | low, changedHigh | high);
      if ((changedLow | changedHigh) !== 0) roster.isTouched = true;
      if ((low | high) === 0) continue;
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        roster.addNewcomer(book.acquire(roster.tracks, record, cluster, lane), stream.number);
      }
    }
  }

  /** `start` is the packet's, in bits. */
  private writeSections(stream: Stream, view: View, start: number): void {
    const { writer, moves, agenda } = this;
    const { rosters, mailbox, isPaced } = stream;
    const limit = isPaced ? start + bitsWithin(stream.delivery.maxBytes) : Infinity;
    if (limit < Infinity && stream.blockage !== undefined && this.writeOverdue(stream)) return;
    if (mailbox !== undefined && mailbox.lostCount > 0) {
      writer.lostEvents(mailbox.lostCount);
      mailbox.noteDelivered(0);
    }
    for (let at = 0; at < rosters.length; at++) {
      if (rosters[at].leavers.length > 0) writer.leaves(rosters[at], limit);
      // Nothing may overtake a leave, since the same id may be about to enter.
      if (rosters[at].leavers.length > 0) return;
    }

    moves.begin(stream);
    agenda.begin(stream);
    for (let at = 0; at < rosters.length; at++) {
      const roster = rosters[at];
      roster.setPaced(isPaced, this.store.clock);
      const unshared = findStaleReferences(roster, this.store.clock.now);
      if (roster.isTouched && !roster.hasBaselines) writer.allChanges(roster, unshared);
      moves.add(at, view, agenda);
      agenda.addEnters(at);
    }
    if (stream.secrets?.mayBeDue) agenda.addPrivateValues(stream.secrets);
    if (!moves.isEmpty || agenda.length > 0 || mailbox?.isEmpty === false) {
      const mayFit = !stream.isFarOverBudget || limit === Infinity;
      if (!(mayFit && this.tryToWriteAll(stream, limit - moves.reservedBits)))
        this.writeWithinBudget(stream, view, start);
      moves.send(writer);
    }
    for (let at = 0; at < rosters.length; at++) rosters[at].noteSynced(this.store.clock);
  }

  /** Gives the packet to an item that has waited too long. False if there is none. */
  private writeOverdue(stream: Stream): boolean {
    const { agenda } = this;
    const { mailbox } = stream;
    const item = stream.blockage?.takeOverdue();
    // The count of lost events must come before those that are left.
    if (item === 'event' && mailbox !== undefined && mailbox.size > 0 && mailbox.lostCount === 0) {
      this.writer.event(mailbox.at(0).bytes);
      mailbox.noteDelivered(1);
      return true;
    }
    agenda.begin(stream);
    if (typeof item === 'object') agenda.addAgain(item);
    if (agenda.length === 0) return false;
    agenda.write(0);
    agenda.commit(undefined);
    return true;
  }

  /** Writes and commits all that is due but the moves, or else nothing if that would pass the limit. */
  private tryToWriteAll(stream: Stream, limit: number): boolean {
    const { writer, agenda, out } = this;
    const { mailbox } = stream;
    writer.mark();
    let item = 0;
    let eventCount = 0;
    while (item < agenda.length && out.position <= limit) agenda.write(item++);
    while (mailbox !== undefined && eventCount < mailbox.size && out.position <= limit) {
      writer.event(mailbox.at(eventCount++).bytes);
    }
    if (out.position > limit) {
      writer.rewind();
      while (item > 0) agenda.unwrite(--item);
      return false;
    }
    stream.blockage = undefined;
    agenda.commit(undefined);
    if (eventCount > 0) mailbox?.noteDelivered(eventCount);
    return true;
  }

  private writeWithinBudget(stream: Stream, view: View, start: number): void {
    const { agenda, budget } = this;
    budget.fill(stream, view, start);
    agenda.commit(budget.written);
    if (budget.eventCount > 0) stream.mailbox?.noteDelivered(budget.eventCount);
  }
}
