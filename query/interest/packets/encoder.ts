// Turns polls into packets. The arena is only read, so each thread can have its own encoder.

import { idAt } from '../../../storage/entities/page.js';
import { Limit } from '../../../storage/layout/clusters.js';
import { nextLane } from '../../../storage/layout/lanes.js';
import type { Store } from '../../../storage/store.js';
import { type Delta, DeltaRow } from '../delta.js';
import type { Poller } from '../poller.js';
import type { View } from '../view.js';
import { Agenda } from './agenda.js';
import { BitWriter } from './bit-writer.js';
import { Budget, bitsWithin } from './budget.js';
import { comparePrivateValues } from './private-values.js';
import type { Roster } from './roster.js';
import { SectionWriter } from './section-writer.js';
import { Stream } from './stream.js';
import { TrackBook } from './track-book.js';

const encoders = new WeakMap<Poller, Encoder>();

export class Encoder {
  /** Packets are appended here, for the caller to copy out and clear. */
  readonly out = new BitWriter();
  /** Each worker starts it elsewhere, so that no two streams of a world have one serial. */
  streamCount = 0;
  private readonly store: Store;
  private readonly book: TrackBook;
  private readonly writer = new SectionWriter(this.out);
  private readonly agenda = new Agenda(this.writer);
  private readonly budget = new Budget(this.agenda, this.writer);
  /** Frees the tracks of an observer that was dropped without `dispose()`. */
  private readonly dropped = new FinalizationRegistry<Stream>((stream) => stream.forget());

  private constructor(store: Store) {
    this.store = store;
    this.book = new TrackBook(store);
  }

  /** The one that a poller's observers share. */
  static of(poller: Poller): Encoder {
    const encoder = encoders.get(poller) ?? new Encoder(poller.store);
    encoders.set(poller, encoder);
    return encoder;
  }

  openStream(view: View): Stream {
    const stream = new Stream(this.streamCount++);
    this.dropped.register(view, stream);
    return stream;
  }

  /** Appends a packet to `out`. If `isWhole`, everything in the delta enters. */
  encode(stream: Stream, view: View, delta: Delta, isWhole: boolean): void {
    const { out, writer, store } = this;
    const { mailbox } = stream;
    const idsBefore = mailbox?.hasConditions ? stream.idsInView() : undefined;
    if (isWhole) stream.forget();
    if (delta.left.length > 0) this.dismiss(stream, view, delta.left.ids, delta.left.length, delta.since);
    if (delta.isAfterRestore || this.hasOutdatedRoster(stream)) this.reenterMisfiled(stream, view, delta);
    this.readRows(stream, delta);
    if (idsBefore !== undefined) mailbox?.decide(idsBefore, stream.idsInView());
    if (stream.delivery.audiences.size + stream.privateValues.size > 0) comparePrivateValues(store, this.book, stream);

    const start = out.length;
    stream.beginPacket(out, isWhole, store.ticks);
    writer.begin(stream);
    this.writeSections(stream, view, start * 8);
    writer.endList();
    stream.endPacket(out, start);
  }

  private dismiss(stream: Stream, view: View, ids: ArrayLike<number>, count: number, since: number): void {
    const wasDespawned = (id: number): boolean => !view.hidden?.has(id) && this.store.findSurvivor(id, since) === 0;
    for (const roster of stream.rosters) roster.dismiss(ids, count, wasDespawned);
    for (let at = 0; at < count && stream.privateValues.size > 0; at++) stream.privateValues.delete(ids[at]);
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
    const mark = (value: number): void => {
      for (const roster of stream.rosters) roster.forEachSlot((slot) => (roster.tracks.marks[slot] = value));
    };
    mark(1);
    for (let row = 0; row < length; row += DeltaRow.words) {
      const cluster = rows[row + DeltaRow.cluster];
      const low = rows[row + DeltaRow.visible] & ~rows[row + DeltaRow.entered];
      const high = rows[row + DeltaRow.visible + 1] & ~rows[row + DeltaRow.entered + 1];
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        const { slotById, marks } = this.book.of(store.tableOf(cluster));
        const id = idAt(store.arena, cluster, lane);
        const slot = slotById.get(id);
        if (slot !== undefined && marks[slot] !== 0) continue;
        misfiled.push(id);
        rows[row + DeltaRow.entered + (lane >> 5)] |= 1 << lane;
      }
    }
    mark(0);
    this.dismiss(stream, view, misfiled, misfiled.length, delta.since);
    stream.rosters = stream.rosters.filter((roster) => roster.length > 0 || !this.isOutdated(roster));
  }

  /** Brings the tracks of the entities that changed up to date, and makes newcomers of those that entered. */
  private readRows(stream: Stream, { rows, length }: Delta): void {
    const { store, book } = this;
    let roster: Roster | undefined;
    for (let row = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + DeltaRow.entered];
      const high = rows[row + DeltaRow.entered + 1];
      const changedLow = rows[row + DeltaRow.changed] & ~low;
      const changedHigh = rows[row + DeltaRow.changed + 1] & ~high;
      if ((low | high | changedLow | changedHigh) === 0) continue;
      const cluster = rows[row + DeltaRow.cluster];
      const archetype = store.tableOf(cluster);
      if (roster?.tracks.table.archetype !== archetype) roster = stream.rosterOf(book.of(archetype));
      const { tracks } = roster;
      if ((changedLow | changedHigh) !== 0) {
        book.refresh(tracks, cluster, changedLow, changedHigh);
        roster.mayDiffer = true;
      }
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        const slot = tracks.acquire(cluster, lane);
        roster.newcomers.push({ id: tracks.idOf(slot), slot, heldSince: stream.number, isSent: false });
      }
    }
  }

  /** `start` is the packet's, in bits. */
  private writeSections(stream: Stream, view: View, start: number): void {
    const { writer, agenda, budget } = this;
    const { rosters, mailbox, isPaced } = stream;
    const limit = start + bitsWithin(stream.delivery.maxBytes);
    if (mailbox !== undefined && mailbox.lostCount > 0) {
      writer.lostEvents(mailbox.lostCount);
      mailbox.noteDelivered(0);
    }
    for (const roster of rosters) {
      if (roster.leaverCount > 0) writer.leaves(roster, limit);
      // Nothing may overtake a leave, since the same id may be about to enter.
      if (roster.leaverCount > 0) return;
    }

    agenda.begin(stream);
    for (let at = 0; at < rosters.length; at++) {
      const roster = rosters[at];
      roster.keepTimings(isPaced);
      if (isPaced || roster.tracks.table.tolerance > 0) {
        if (roster.mayDiffer) agenda.addChanges(at, view);
      } else if (roster.mayDiffer) {
        writer.allChanges(roster);
        roster.mayDiffer = false;
      }
      // In the order of the ids, a packet says nothing of how the world is laid out.
      if (roster.newcomers.length > 1) roster.newcomers.sort((a, b) => a.id - b.id);
      agenda.addEnters(at);
    }
    if (stream.privateValues.size > 0) agenda.addPrivateValues();
    const eventCount = mailbox?.size ?? 0;
    if (agenda.length + eventCount === 0) return;

    const fitsAll = this.writeAll(stream, limit);
    if (!fitsAll) budget.fill(stream, view, start);
    else stream.entitiesBlocked = stream.eventsBlocked = 0;
    agenda.commit(fitsAll ? undefined : budget.written);
    if (eventCount > 0) mailbox?.noteDelivered(fitsAll ? eventCount : budget.eventCount);
  }

  /** Writes all that is due, or nothing if that would pass the limit. */
  private writeAll({ mailbox }: Stream, limit: number): boolean {
    const { writer, agenda, out } = this;
    writer.mark();
    let item = 0;
    for (; item < agenda.length && out.position <= limit; item++) agenda.write(item);
    for (let at = 0; mailbox !== undefined && at < mailbox.size && out.position <= limit; at++) {
      writer.event(mailbox.at(at).bytes);
    }
    if (out.position <= limit) return true;
    writer.rewind();
    while (item > 0) agenda.unwrite(--item);
    return false;
  }
}
