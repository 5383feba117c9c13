// The entities of one table that one replica holds, in the order in which they entered. Packets name them by index.
//
// A replica that gets every change has the pairs of the tracks, so its roster is only a list of them. Any other roster
// also has a `Baseline` for each entry, with the pairs that the replica has. Either kind has, for each entry, the id that
// the replica has in each reference.

import type { Clock } from '../../../storage/entities/clock.js';
import { Pair } from '../wire/prediction.js';
import { markWide, pack, unpack } from './groups.js';
import { Baseline, Desk, Drift, Entry, Group, Track } from './layout.js';
import type { PacketMemory } from './memory.js';
import type { Tracks } from './tracks.js';

const LONG_AGO = -(2 ** 30);
/** In `Baseline.sentAt`, for an entry that neither a rate nor other entities may delay. */
const URGENT = LONG_AGO - 1;
const NONE: readonly never[] = [];
/** Up to this many leavers, searching for each is faster than a set of them. */
const FEW_LEAVERS = 32;
/** A packet lags if more than this share of the entries have changed twice since the last. */
const LAGGING_SHARE = 1 / 8;
/** A roster that needs no baselines drops them after this many packets in a row that did not lag. */
const CALM_PACKETS = 8;

/** An entity that is in view, and has not been sent yet. */
export interface Newcomer {
  readonly id: number;
  readonly track: number;
  /** The number of the first packet that could have held it. */
  readonly heldSince: number;
  isSent: boolean;
}

/** An entry whose entity has left the view. */
export interface Leaver {
  index: number;
  readonly wasDespawned: boolean;
}

export class Roster {
  readonly tracks: Tracks;
  /** Of its table. */
  readonly ordinal: number;
  /** The addresses of its lists, which lie in one block. */
  entries = 0;
  baselines = 0;
  references = 0;
  length = 0;
  /** How many entries the lists have room for: a multiple of four, as the kernels need. */
  capacity = 0;
  /** The clock's time at the last packet. The replica has every change up to then, except in entries that are held. */
  syncedAt = 0;
  /** Whether an entry may have changed since then. */
  isTouched = false;
  hasBaselines = false;
  /** False only if no entry is held, which is to be delayed by a rate or left out by a budget. */
  hasHeld = false;
  /** Whether the last packet had no reason to look at the baselines, so that their timings are older than they need be. */
  wasPassedOver = true;
  /** Whether its changes are delayed ones, which is while the observer has `rates` or `maxBytes`. */
  isPaced = false;
  newcomers: readonly Newcomer[] = NONE;
  /** Their indices ascend. */
  leavers: readonly Leaver[] = NONE;
  /** How many private columns the replica has been told of, or -1 before it is told of the table. */
  describedColumns = -1;
  /** How many entries of the packet in hand have changed twice since the last. */
  laggingCount = 0;
  /** The observer's `hide` when its references were last checked. */
  checkedHidden: ReadonlySet<number> | undefined = undefined;
  private calmPackets = 0;
  private readonly memory: PacketMemory;
  /** By track, the pairs of the baselines that are wide. A wide one that is not here is unknown. */
  private widePairs: Map<number, Float64Array> | undefined = undefined;

  constructor(tracks: Tracks) {
    this.tracks = tracks;
    this.ordinal = tracks.table.archetype.ordinal;
    this.memory = tracks.memory;
    this.hasBaselines = tracks.table.tolerance > 0;
  }

  /** As `Observer.prefetch`. */
  prefetch(): number {
    return this.memory.i32[this.entries] ^ this.capacity;
  }

  trackOf(index: number): number {
    return this.memory.i32[this.entries + index] & ~Entry.states;
  }

  /** For a roster with baselines. */
  timingOf(index: number, word: Baseline): number {
    return this.memory.i32[this.baselineOf(index) + word];
  }

  /** The address of an entry's `Drift`, in a table with a tolerance. */
  driftOf(index: number): number {
    return this.baselineOf(index + 1) - Drift.words;
  }

  /** Where `memory.f64` has the ids that the replica has in an entry's references. */
  referencesOf(index: number): number {
    return (this.references >> 1) + index * this.tracks.table.references.length;
  }

  isUrgent(index: number): boolean {
    return this.timingOf(index, Baseline.sentAt) === URGENT;
  }

  /** The stamp up to which the replica has an entry's changes. */
  knownStamp(index: number, clock: Clock): number {
    if (!this.hasBaselines) return clock.stampOf(this.syncedAt);
    // A baseline has only the low 32 bits of a time.
    const age = (clock.now - this.timingOf(index, Baseline.syncedAt)) >>> 0;
    return clock.stampOf(clock.now - age);
  }

  /**
   * What a delayed change says of when its entity was last where the replica has it: 0 for when it was last sent, or
   * else 1 more than the ticks from then to the last packet, which was at `timeBefore`.
   */
  delayOf(index: number, timeBefore: number): number {
    const correctAt = this.timingOf(index, Baseline.correctAt);
    return correctAt === this.timingOf(index, Baseline.sentAt) ? 0 : timeBefore - correctAt + 1;
  }

  /** It stays paced until what is held has been sent. */
  setPaced(isPaced: boolean, clock: Clock): void {
    if (isPaced === this.isPaced || this.hasHeld) return;
    this.isPaced = isPaced;
    if (isPaced) this.setBaselines(true, clock);
  }

  /** Ends a packet. A client that skips ticks gets baselines, so that its changes stay small. */
  noteSynced(clock: Clock): void {
    const isLagging = this.laggingCount > this.length * LAGGING_SHARE;
    this.syncedAt = clock.now;
    this.isTouched = false;
    this.laggingCount = 0;
    if (isLagging) {
      this.calmPackets = 0;
      this.setBaselines(true, clock);
    } else if (this.hasBaselines && !this.isPaced && this.tracks.table.tolerance === 0) {
      if (++this.calmPackets >= CALM_PACKETS) this.setBaselines(false, clock);
    }
  }

  /** Records that the replica has an entry as it is after the packet in hand, which may have sent it. */
  noteCorrect(index: number, isSent: boolean): void {
    if (!this.hasBaselines) return;
    const { i32 } = this.memory;
    const baseline = this.baselineOf(index);
    for (let word = isSent ? Baseline.sentAt : Baseline.syncedAt; word < Baseline.groups; word++) {
      i32[baseline + word] = i32[Desk.timing + word];
    }
    this.setState(index, Entry.inStep);
  }

  /** Makes an entry with a baseline due, and keeps the kernels from coding its change. */
  noteStaleReferences(index: number, isUrgent: boolean): void {
    this.setState(index, Entry.unknown);
    if (isUrgent) this.memory.i32[this.baselineOf(index) + Baseline.sentAt] = URGENT;
  }

  /**
   * Gives `known` the pairs that the replica has of an entry, whose changes it has up to `stamp`. False if they are not
   * known. Either way, it leaves the entry's track in `tracks.values`.
   */
  recall(index: number, stamp: number, known: Float64Array): boolean {
    const { tracks } = this;
    const { steppedCount } = tracks.table;
    const track = this.trackOf(index);
    const values = tracks.read(track);
    if (this.hasBaselines) {
      if (unpack(this.memory.i32, this.groupsOf(index), steppedCount, known)) return true;
      const pairs = this.widePairs?.get(track);
      if (pairs !== undefined) known.set(pairs);
      return pairs !== undefined;
    }
    const state = this.stateOf(index);
    const isBehind = tracks.stampOf(track, Track.changedAt) > stamp;
    const canWorkBack =
      state === Entry.atRest && tracks.hasCode(track) && tracks.stampOf(track, Track.changedBefore) <= stamp;
    if (isBehind ? !canWorkBack : state === Entry.unknown) return false;
    for (let at = 0; at < steppedCount * Pair.length; at += Pair.length) {
      known[at] = isBehind ? values[at] - values[at + 1] : values[at];
      known[at + 1] = state === Entry.inStep || Number.isNaN(values[at]) ? values[at + 1] : 0;
    }
    return true;
  }

  /** Records the pairs that the replica has of an entry. With no baselines, they must have the values in `tracks.values`. */
  remember(index: number, known: Float64Array): void {
    const { values, table } = this.tracks;
    const end = table.steppedCount * Pair.length;
    if (this.hasBaselines) {
      if (this.memory.i32[this.groupsOf(index)] === Group.wide) this.widePairs?.delete(this.trackOf(index));
      if (pack(this.memory.i32, this.groupsOf(index), table.steppedCount, known)) return;
      this.widePairs ??= new Map();
      this.widePairs.set(this.trackOf(index), known.slice(0, end));
      return;
    }
    let isInStep = true;
    let isAtRest = true;
    for (let at = 0; at < end; at += Pair.length) {
      if (Number.isNaN(values[at])) continue;
      isInStep &&= known[at + 1] === values[at + 1];
      isAtRest &&= known[at + 1] === 0;
    }
    this.setState(index, isInStep ? Entry.inStep : isAtRest ? Entry.atRest : Entry.unknown);
  }

  addNewcomer(track: number, packet: number): void {
    const newcomers = this.newcomers === NONE ? [] : (this.newcomers as Newcomer[]);
    newcomers.push({ id: this.tracks.idOf(track), track, heldSince: packet, isSent: false });
    this.newcomers = newcomers;
  }

  keepNewcomers(stays: (newcomer: Newcomer) => boolean): void {
    this.newcomers = this.newcomers.some(stays) ? this.newcomers.filter(stays) : NONE;
  }

  /** Adds an entry for a newcomer that has been sent, and returns its index. The caller must `remember` its pairs. */
  admit(newcomer: Newcomer): number {
    // Thousands of observers each have a roster, so it grows by less than double.
    if (this.length === this.capacity) {
      this.moveTo(this.length + Math.max(this.length >> 3, this.newcomers.length) + 8, this.hasBaselines);
    }
    this.memory.i32[this.entries + this.length] = newcomer.track;
    newcomer.isSent = true;
    return this.length++;
  }

  /** The tracks of the entities that are in view. */
  listTracks(): number[] {
    const indices = Array.from({ length: this.length }, (_, index) => index);
    const staying = indices.filter((index) => this.stateOf(index) !== Entry.left);
    return [...staying.map((index) => this.trackOf(index)), ...this.newcomers.map(({ track }) => track)];
  }

  /** Those of some ids that are in view. */
  findInView(ids: readonly number[]): number[] {
    const { tracks } = this;
    const wanted = new Set(ids.map((id) => tracks.byId.get(id)).filter((track) => track !== 0));
    if (wanted.size === 0) return [];
    const staying = this.findEntries([...wanted]).map((index) => tracks.idOf(this.trackOf(index)));
    return [...staying, ...this.newcomers.filter(({ track }) => wanted.has(track)).map(({ id }) => id)];
  }

  /** The index of the entry that has this id and stays, or -1. */
  indexOf(id: number): number {
    return this.findEntries([this.tracks.byId.get(id)])[0] ?? -1;
  }

  /** Drops the newcomers with these ids, and makes leavers of the entries. */
  dismiss(ids: ArrayLike<number>, count: number, wasDespawned: (id: number) => boolean): void {
    const { tracks } = this;
    const gone: number[] = [];
    for (let at = 0; at < count; at++) {
      const track = tracks.byId.get(ids[at]);
      if (track !== 0) gone.push(track);
    }
    if (gone.length === 0) return;
    // This can throw, when it reads a damaged file, so it comes before anything changes.
    const leavers = this.findEntries(gone).map((index) => ({
      index,
      wasDespawned: wasDespawned(tracks.idOf(this.trackOf(index))),
    }));
    for (const { index } of leavers) this.setState(index, Entry.left);
    this.leavers =
      this.leavers.length === 0 ? leavers : [...this.leavers, ...leavers].sort((a, b) => a.index - b.index);
    if (this.newcomers.length === 0) return;
    const isGone = new Set(gone);
    for (const { track } of this.newcomers) if (isGone.has(track)) tracks.release(track);
    this.keepNewcomers(({ track }) => !isGone.has(track));
  }

  /** Removes the entries of the first leavers. */
  removeLeavers(count: number): void {
    const { leavers } = this;
    for (let removed = 0; removed < count; removed++) {
      const { index } = leavers[removed];
      const end = removed + 1 < count ? leavers[removed + 1].index : this.length;
      this.widePairs?.delete(this.trackOf(index));
      this.tracks.release(this.trackOf(index));
      this.copyEntries(this, index + 1, index - removed, end - index - 1);
    }
    this.length -= count;
    this.leavers = count === leavers.length ? NONE : leavers.slice(count);
    for (let at = count; at < leavers.length; at++) leavers[at].index -= count;
  }

  /** Gives back all that it holds. It must not be used again. */
  release(): void {
    if (this.memory.isReleased) return;
    for (let index = 0; index < this.length; index++) this.tracks.release(this.trackOf(index));
    for (const { track, isSent } of this.newcomers) if (!isSent) this.tracks.release(track);
    this.memory.free(this.entries, this.wordsFor(this.capacity, this.hasBaselines));
  }

  private stateOf(index: number): Entry {
    return this.memory.i32[this.entries + index] & Entry.states;
  }

  private setState(index: number, state: Entry): void {
    this.memory.i32[this.entries + index] = this.trackOf(index) | state;
  }

  private groupsOf(index: number): number {
    return this.baselineOf(index) + Baseline.groups;
  }

  private baselineOf(index: number): number {
    return this.baselines + index * this.tracks.plan.baselineWords;
  }

  /** The indices of the entries that stay and have these tracks, ascending. */
  private findEntries(tracks: readonly number[]): number[] {
    const { entries, length } = this;
    const indices: number[] = [];
    if (tracks.length > FEW_LEAVERS) {
      const wanted = new Set(tracks);
      for (let index = 0; index < length; index++) {
        if (wanted.has(this.trackOf(index)) && this.stateOf(index) !== Entry.left) indices.push(index);
      }
      return indices;
    }
    for (const track of tracks) {
      const index = this.memory.kernels.findEntry(entries, length, track);
      if (index === length) continue;
      let at = indices.length;
      for (; at > 0 && indices[at - 1] > index; at--) indices[at] = indices[at - 1];
      indices[at] = index;
    }
    return indices;
  }

  /** No entry may be held or have left. */
  private setBaselines(hasBaselines: boolean, clock: Clock): void {
    if (hasBaselines === this.hasBaselines) return;
    const { tracks, length } = this;
    const stamp = clock.stampOf(this.syncedAt);
    const pairsLength = tracks.table.steppedCount * Pair.length;
    const all = new Float64Array(length * pairsLength);
    const known = Array.from({ length }, (_, index) => {
      const pairs = all.subarray(index * pairsLength, (index + 1) * pairsLength);
      return this.recall(index, stamp, pairs) ? pairs : undefined;
    });
    this.moveTo(this.capacity, hasBaselines);
    this.widePairs = undefined;
    this.calmPackets = 0;
    this.wasPassedOver = true;
    known.forEach((pairs, index) => {
      this.setState(index, hasBaselines ? Entry.inStep : Entry.unknown);
      if (hasBaselines) this.memory.i32[this.baselineOf(index) + Baseline.sentAt] = LONG_AGO;
      tracks.read(this.trackOf(index));
      if (pairs !== undefined) this.remember(index, pairs);
      else if (hasBaselines) markWide(this.memory.i32, this.groupsOf(index), tracks.table.steppedCount);
    });
  }

  private wordsFor(capacity: number, hasBaselines: boolean): number {
    const { baselineWords, referenceWords } = this.tracks.plan;
    return capacity * (1 + referenceWords + (hasBaselines ? baselineWords : 0));
  }

  /** Moves its lists to a new block. */
  private moveTo(leastCapacity: number, hasBaselines: boolean): void {
    const { entries, references, baselines } = this;
    const old = { entries, references, baselines, capacity: this.capacity, hasBaselines: this.hasBaselines };
    const oldWords = this.wordsFor(this.capacity, this.hasBaselines);
    const capacity = (leastCapacity + 3) & ~3;
    this.entries = capacity === 0 ? 0 : this.memory.allocate(this.wordsFor(capacity, hasBaselines));
    this.references = this.entries + capacity;
    this.baselines = this.references + capacity * this.tracks.plan.referenceWords;
    this.capacity = capacity;
    this.hasBaselines = hasBaselines;
    this.copyEntries(old, 0, 0, this.length);
    this.memory.free(entries, oldWords);
  }

  private copyEntries(source: Lists, from: number, to: number, count: number): void {
    const { kernels } = this.memory;
    kernels.copyWords(source.entries + from, this.entries + to, count);
    const { baselineWords, referenceWords } = this.tracks.plan;
    if (referenceWords > 0) {
      kernels.copyWords(
        source.references + from * referenceWords,
        this.references + to * referenceWords,
        count * referenceWords,
      );
    }
    if (!(source.hasBaselines && this.hasBaselines)) return;
    kernels.copyWords(source.baselines + from * baselineWords, this.baselineOf(to), count * baselineWords);
  }
}

type Lists = Pick<Roster, 'entries' | 'references' | 'baselines' | 'capacity' | 'hasBaselines'>;
