// Saves and restores a world by copying the part of its arena that is in use, and the few values outside it.
//
// The clock is never rewound. Restored stamps all lie in the past, so cursors go stale and observers compare by id.
// A table that was declared after the snapshot stays declared, and becomes empty. Spaces go back to what they were.

import { NO_WORDS } from '../base/arrays.js';
import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { REBASE_BY } from '../entities/clock.js';
import { Global, Section, TableRecord } from '../layout/globals.js';
import { Scratch } from '../layout/scratch.js';
import { OVERREAD_WORDS } from '../memory/heap.js';
import type { Meta, MetaValues } from '../meta/meta.js';
import type { Archetype } from '../schema/archetype.js';
import type { SpaceList } from '../space/spaces.js';
import type { Store } from '../store.js';
import type { Command, CommandQueue } from '../writes/commands/commands.js';
import type { Upkeep } from '../writes/upkeep.js';

/** A world's size fluctuates, so a reused snapshot that outgrows its buffer allocates this much more than it needs. */
const HEADROOM = 1.25;
/** Stamps are below 2^31, so they are all 0 once they have been lowered this often. */
const MAX_REBASES = 2 ** 31 / REBASE_BY;

function checkInMemory(store: Store, call: string): void {
  store.checkNoRealm(call);
  if (store.isPersistent) fail('UNSUPPORTED', `${call} is for in-memory worlds, and this one is persistent`);
}

/** A world at one moment. It can be restored any number of times, into the world that made it. */
export class Snapshot {
  /** @internal */
  readonly store: Store;
  /** @internal The copy, at the start of a buffer that may be longer. */
  words: Int32Array = NO_WORDS;
  /** @internal The address of each table's record, by ordinal. */
  readonly records: number[] = [];
  /** @internal */
  spaces: SpaceList = new Map();
  /** @internal */
  readonly commands: Command[] = [];
  /** @internal */
  meta: MetaValues | undefined = undefined;
  /** @internal */
  rebasedBy = 0;
  /** @internal The query counters since the last tick, which adaptive repair uses. */
  candidates = 0;
  /** @internal */
  hits = 0;

  /** @internal */
  constructor(store: Store) {
    this.store = store;
  }

  /** How many bytes of the world's memory it copied. */
  get byteLength(): number {
    return this.words.byteLength;
  }
}

export class Rollback {
  private readonly store: Store;
  private readonly queue: CommandQueue;
  private readonly meta: Meta;
  private readonly upkeep: Upkeep;

  constructor(store: Store, queue: CommandQueue, meta: Meta, upkeep: Upkeep) {
    this.store = store;
    this.queue = queue;
    this.meta = meta;
    this.upkeep = upkeep;
  }

  save(snapshot = new Snapshot(this.store)): Snapshot {
    const { arena, clock, tables } = this.store;
    this.check(snapshot, 'snapshot');
    // An entity that is spawned from now on must not share a stamp with one in the snapshot.
    clock.read();
    this.copyArena(snapshot);
    clock.mayRewind = true;
    snapshot.rebasedBy = clock.rebasedBy;
    for (let ordinal = 0; ordinal < tables.length; ordinal++) snapshot.records[ordinal] = tables[ordinal].record;
    snapshot.spaces = this.store.spaces.list;
    this.queue.copyTo(snapshot.commands);
    snapshot.meta = this.meta.snapshot();
    snapshot.candidates = arena.scratchF64[Scratch.candidates / 2] - this.upkeep.candidatesBefore;
    snapshot.hits = arena.scratchF64[Scratch.hits / 2] - this.upkeep.hitsBefore;
    return snapshot;
  }

  restore(snapshot: Snapshot): void {
    const { store } = this;
    const { arena, clock, tables } = store;
    this.check(snapshot, 'restore');
    // Time advances even if nothing has read, so that the restore gets its own time stamp.
    clock.read();
    store.beginWrite();
    this.requireRoomForNewTables(snapshot);

    clock.reshuffledAt = clock.restoredAt = clock.now;
    arena.i32.set(snapshot.words, Section.globals);
    for (let ordinal = 0; ordinal < tables.length; ordinal++) this.bind(tables[ordinal], snapshot);
    store.spaces.restore(snapshot.spaces);
    const rebases = Math.min((clock.rebasedBy - snapshot.rebasedBy) / REBASE_BY, MAX_REBASES);
    for (let done = 0; done < rebases; done++) store.rebase();
    this.queue.replace(snapshot.commands);
    if (snapshot.meta !== undefined) this.meta.restore(snapshot.meta);
    this.upkeep.candidatesBefore = arena.scratchF64[Scratch.candidates / 2] - snapshot.candidates;
    this.upkeep.hitsBefore = arena.scratchF64[Scratch.hits / 2] - snapshot.hits;
  }

  private check(snapshot: Snapshot, call: string): void {
    checkInMemory(this.store, call);
    this.store.checkNoTransaction(call);
    if (!(snapshot instanceof Snapshot)) fail('INVALID_SNAPSHOT', `${call} needs a snapshot, got ${show(snapshot)}`);
    if (snapshot.store !== this.store) fail('INVALID_SNAPSHOT', `${call} was given a snapshot of another world`);
  }

  private copyArena(snapshot: Snapshot): void {
    const { i32 } = this.store.arena;
    const length = i32[Global.heapTop] - Section.globals;
    if (length !== snapshot.words.length) {
      const { buffer } = snapshot.words;
      const fits = length * 4 <= buffer.byteLength;
      const capacity = snapshot.words === NO_WORDS ? length : Math.ceil(length * HEADROOM);
      snapshot.words = new Int32Array(fits ? buffer : new ArrayBuffer(capacity * 4), 0, length);
    }
    snapshot.words.set(i32.subarray(Section.globals, Section.globals + length));
  }

  /** A table's record is the smallest size of heap block, so every free block can hold one. */
  private requireRoomForNewTables({ words, records }: Snapshot): void {
    const { arena, tables } = this.store;
    const newTables = tables.length - records.length;
    const missing = newTables * TableRecord.words - words[Global.freeWords - Section.globals];
    if (missing <= 0 || arena.growTo(Section.globals + words.length + missing + OVERREAD_WORDS)) return;
    fail(
      'OUT_OF_MEMORY',
      `the snapshot and the ${newTables} tables declared since need more than maxBytes, ${arena.maxBytes}`,
    );
  }

  private bind(table: Archetype, { records }: Snapshot): void {
    const { arena, heap } = this.store;
    const record = table.ordinal < records.length ? records[table.ordinal] : heap.allocateZeroed(TableRecord.words);
    if (record !== table.record) table.bind(record, arena, heap);
  }
}
