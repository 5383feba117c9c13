// A shortcut for a game that awaits one checkpoint after another, as for trades, and for a shard. A few rows that lie far
// apart would each rewrite a region's journal and some nodes of look-ups. Instead they are added to a log, as one record.
// Their regions stay unsaved until the next ordinary checkpoint, which deletes the log. Opening the world replays it.
//
// `table.advance` changes every row, but its outcome for a row depends on that row alone. So the log holds the call, and
// only the rows that something else has changed.

import type { AdvanceCall } from '../../entities/commits.js';
import { idAt, wordColumn } from '../../entities/page.js';
import { readEntity } from '../../entities/values.js';
import { Cluster, Lane, Limit } from '../../layout/clusters.js';
import { clusterAt, laneAt, nextLane } from '../../layout/lanes.js';
import type { Store } from '../../store.js';
import type { Updater } from '../../writes/bulk/updater.js';
import { type Command, QUEUED_SPAWN } from '../../writes/commands/command.js';
import { despawn, spawn } from '../../writes/lifecycle.js';
import { repairLayout } from '../../writes/upkeep.js';
import type { Records } from '../file/records.js';
import { counterOf, type Head } from '../format/head.js';
import type { Layouts } from '../format/layouts.js';
import type { Region } from '../format/region.js';
import { appendToLog, isSaved, LOG_PREFIX, type LogEntry, readLog } from '../format/saved-commands.js';

/** Bounds the time that a replay takes. */
const MAX_ROWS = 2 ** 18;
/** Where more rows than this share a region, its journal is the cheaper place for them. */
const MAX_ROWS_A_REGION = 8;
/** Replaying an advance of this many entities takes about as long as replaying one row. */
const ADVANCED_A_ROW = 64;
/** The log's regions cannot be evicted. Beyond this share of the memory budget, other regions make room for them. */
const OWN_SHARE = 1 / 4;
const MAX_PINNED_SHARE = 3 / 4;

function removalOf(id: number): Command {
  return { op: 'despawn', id, aliveAt: QUEUED_SPAWN };
}

export class RowLog {
  memoryBudget = 0;
  private readonly store: Store;
  private readonly records: Records;
  private readonly head: Head;
  private readonly layouts: Layouts;
  /** The tables and spaces as of the last ordinary checkpoint. Undefined if the log may not be added to. */
  private base: { readonly versions: string; readonly spaces: object } | undefined = undefined;
  /** Since the last record, or that checkpoint: the advances, and the entities that other writes are known to have changed. */
  private advances: LogEntry[] = [];
  private readonly changedIds = new Set<number>();
  /** With more changed entities than this, an ordinary checkpoint is cheaper. */
  private allowance = 0;
  /** The regions whose changes since `listedAt` are not among `changedIds` yet. */
  private readonly written = new Set<Region>();
  private listedAt = 0;
  private isAdvancing = false;
  private readonly pinned = new Set<Region>();
  private pinnedBytes = 0;
  /** What a replay of the whole log would take, in rows. */
  private replayCost = 0;

  constructor(store: Store, records: Records, head: Head, layouts: Layouts) {
    this.store = store;
    this.records = records;
    this.head = head;
    this.layouts = layouts;
  }

  /** How much less the regions that can be evicted may take, for the sake of the log's. */
  get borrowedBytes(): number {
    return Math.max(this.pinnedBytes - this.memoryBudget * OWN_SHARE, 0);
  }

  /** While this is true, `noteWrite` must be called for every write. */
  get isListingWrites(): boolean {
    return this.base !== undefined && !this.isAdvancing;
  }

  noteWrite(region: Region): void {
    if (this.isListingWrites) this.written.add(region);
  }

  noteDespawn(id: number): void {
    if (this.base !== undefined && this.changedIds.add(id).size > MAX_ROWS) this.close();
  }

  runAdvance({ table, velocities, time }: AdvanceCall, write: () => void): void {
    const { store } = this;
    // A transaction may be undone, and a replay must not need more memory than the call did.
    const isRepeatable = isSaved(table) && store.undoLog === undefined && store.coldLand?.coldCount(table) === 0;
    if (!isRepeatable || !this.listChanges()) {
      write();
      return;
    }
    this.isAdvancing = true;
    try {
      write();
    } catch (error) {
      // It may have written only some of the rows.
      this.close();
      throw error;
    } finally {
      this.isAdvancing = false;
    }
    if (this.base === undefined) return;
    // An advance of an empty table counts too, or a log of those would have no limit.
    const rows = Math.max(Math.ceil(store.sizeOf(table) / ADVANCED_A_ROW), 1);
    const { x, y, z } = velocities;
    this.advances.push({ op: 'advance', table, velocities: { x, y, z }, time });
    this.allowance += rows;
    this.replayCost += rows;
    this.listedAt = store.clock.read();
  }

  /** How many rows the next checkpoint would add. Undefined, with the log closed, if it must be an ordinary one. */
  countRows(): number | undefined {
    return this.listChanges() ? this.changedIds.size : undefined;
  }

  /** Stops following writes, until `open`. */
  close(): void {
    this.base = undefined;
    this.beginRecord();
    for (const set of [this.written, this.pinned]) set.clear();
    this.pinnedBytes = this.replayCost = 0;
  }

  /** Call it while capturing an ordinary checkpoint, since that saves every row of the log in its region. */
  delete(): void {
    for (let part = 0; part < (this.head.log?.parts ?? 0); part++) this.records.remove(LOG_PREFIX + part);
    this.head.log = undefined;
  }

  /** Starts following writes, so that the next checkpoint can use `add`. Call it right after an ordinary capture. */
  open(): void {
    this.base = { versions: this.layouts.versions.join(), spaces: this.store.spaces.list };
    this.listedAt = this.store.clock.read();
  }

  /** Adds every change to entities since the last checkpoint. False if that needs an ordinary one. */
  add(unsaved: Iterable<Region>): boolean {
    const { store, head, base, advances, changedIds } = this;
    if (base?.spaces !== store.spaces.list || base.versions !== this.layouts.versions.join()) return false;
    if (!this.listChanges() || (advances.length > 0 && !this.pin(unsaved))) return false;
    if (changedIds.size + advances.length > 0 || store.ids.next !== (head.log?.nextId ?? counterOf(head))) {
      // The changed entities are removed for the advances, which might fail on their old values.
      const removals = advances.length > 0 ? Array.from(changedIds, removalOf) : [];
      const entries = [...removals, ...advances, ...Array.from(changedIds, (id) => this.describe(id))];
      const parts = appendToLog(store, entries, this.records, head.log?.parts ?? 0);
      head.log = { parts, nextId: store.ids.next };
    }
    this.replayCost += changedIds.size;
    this.beginRecord();
    return true;
  }

  /** Brings a world that has just been opened from its last ordinary checkpoint to the end of the log. */
  replay(updater: Updater): void {
    const { store, head } = this;
    if (head.log === undefined) return;
    store.ids.skipTo(head.log.nextId);
    const lastById = new Map<number, Command>();
    for (const entry of readLog(store, this.records, head)) {
      if (entry.op !== 'advance') lastById.set(entry.id, entry);
      else {
        this.replaceRows(lastById);
        lastById.clear();
        updater.advance(entry.table, entry.velocities, entry.time);
        // The game ticked between its advances. Without that, sparse clusters would take several times the memory.
        repairLayout(store);
      }
    }
    this.replaceRows(lastById);
  }

  private replaceRows(byId: ReadonlyMap<number, Command>): void {
    const { store } = this;
    // With all the old rows gone first, no new one can repeat a unique value.
    for (const id of byId.keys()) despawn(store, id);
    for (const command of byId.values()) {
      if (command.op !== 'spawn') continue;
      const table = store.tables[command.table];
      store.row.putAll(table, command.values);
      const location = store.directory.find(spawn(store, table, store.spaces.withId(command.space)));
      // Loaded entities have the stamp 0. With a newer one, observers would see it leave and enter at each `refresh`.
      store.arena.i32[wordColumn(store.arena.i32, clusterAt(location), Lane.bornAt) + laneAt(location)] = 0;
    }
  }

  private beginRecord(): void {
    this.advances = [];
    this.changedIds.clear();
    this.allowance = 0;
  }

  /** Brings `changedIds` up to date. False, with the log closed, if it cannot take them. */
  private listChanges(): boolean {
    const { written } = this;
    if (this.base === undefined) return false;
    // It comes first, since it writes the moves that were deferred.
    const now = this.store.clock.read();
    this.allowance += written.size * MAX_ROWS_A_REGION;
    if (!this.pin(written) || !this.listChangedIds(Math.min(MAX_ROWS - this.replayCost, this.allowance))) {
      this.close();
      return false;
    }
    written.clear();
    this.listedAt = now;
    return true;
  }

  /** False if the log's regions take too much memory. */
  private pin(regions: Iterable<Region>): boolean {
    for (const region of regions) {
      if (!this.pinned.has(region)) this.pinnedBytes += region.bytes;
      this.pinned.add(region);
    }
    return this.pinnedBytes <= this.memoryBudget * MAX_PINNED_SHARE;
  }

  /** False if there are more than `limit`. */
  private listChangedIds(limit: number): boolean {
    const { arena, changes, clock } = this.store;
    const { changedIds } = this;
    for (const region of this.written) {
      for (const cluster of region.changes?.written ?? []) {
        if (!changes.findAfter(cluster, clock.stampOf(this.listedAt))) continue;
        const low = changes.low & arena.i32[cluster + Cluster.occupancyLow];
        const high = changes.high & arena.i32[cluster + Cluster.occupancyHigh];
        for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1))
          changedIds.add(idAt(arena, cluster, lane));
        if (changedIds.size > limit) return false;
      }
    }
    return changedIds.size <= limit;
  }

  /** The command that would spawn an entity as it is now, or that despawns it if it is not to be saved. */
  private describe(id: number): Command {
    const { store } = this;
    // A changed entity is resident, so this need not look on disk.
    const location = store.arena.i32[store.directory.entryOf(id)];
    const table = location === 0 ? undefined : store.tableOf(clusterAt(location));
    if (!table?.schema.persist) return removalOf(id);
    const space = store.spaces.of(clusterAt(location)).id;
    const values = readEntity(store, table, id, location);
    return { op: 'spawn', id, aliveAt: QUEUED_SPAWN, table: table.ordinal, values, space };
  }
}
