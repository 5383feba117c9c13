// A shortcut for a game that awaits one checkpoint after another, as for trades. A few rows that lie far apart would
// each rewrite a region's journal and some nodes of look-ups. Instead they are added to a log, as one record. Their
// regions stay unsaved until the next ordinary checkpoint, which deletes the log. Opening the world replays it.

import { idAt, wordColumn } from '../../entities/page.js';
import { readEntity } from '../../entities/values.js';
import { Cluster, Lane, Limit } from '../../layout/clusters.js';
import { clusterAt, laneAt, nextLane } from '../../layout/lanes.js';
import type { Store } from '../../store.js';
import { type Command, QUEUED_SPAWN } from '../../writes/commands/command.js';
import { despawn, spawn } from '../../writes/lifecycle.js';
import type { Records } from '../file/records.js';
import type { Head } from '../format/head.js';
import type { Layouts } from '../format/layouts.js';
import type { Region } from '../format/region.js';
import { appendToLog, LOG_PREFIX, readCommands } from '../format/saved-commands.js';

/** Bounds the time that a replay takes. */
const MAX_ROWS = 2 ** 18;
/** Where more rows than this share a region, its journal is the cheaper place for them. */
const MAX_ROWS_A_REGION = 8;
/** The log's regions cannot be evicted. Beyond this share of the memory budget, other regions make room for them. */
const OWN_SHARE = 1 / 4;
const MAX_PINNED_SHARE = 3 / 4;

export class RowLog {
  memoryBudget = 0;
  private readonly store: Store;
  private readonly records: Records;
  private readonly head: Head;
  private readonly layouts: Layouts;
  /** The tables and spaces as of the last ordinary checkpoint. Undefined if the log may not be added to. */
  private base: { readonly versions: string; readonly spaces: object } | undefined = undefined;
  /** What has happened since the last record, or since that checkpoint. */
  private readonly written = new Set<Region>();
  private readonly despawned = new Set<number>();
  private loggedAt = 0;
  private readonly pinned = new Set<Region>();
  private pinnedBytes = 0;
  private rows = 0;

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

  noteWrite(region: Region): void {
    if (this.base !== undefined) this.written.add(region);
  }

  noteDespawn(id: number): void {
    if (this.base !== undefined && this.despawned.add(id).size > MAX_ROWS) this.close();
  }

  /** Stops following writes, until `open`. */
  close(): void {
    this.base = undefined;
    for (const set of [this.written, this.despawned, this.pinned]) set.clear();
    this.pinnedBytes = this.rows = 0;
  }

  /** Call it while capturing an ordinary checkpoint, since that saves every row of the log in its region. */
  delete(): void {
    for (let part = 0; part < (this.head.log?.parts ?? 0); part++) this.records.remove(LOG_PREFIX + part);
    this.head.log = undefined;
  }

  /** Starts following writes, so that the next checkpoint can use `add`. Call it right after an ordinary capture. */
  open(): void {
    this.base = { versions: this.layouts.versions.join(), spaces: this.store.spaces.list };
    this.loggedAt = this.store.clock.read();
  }

  /** Adds every change to entities since the last checkpoint. False if that needs an ordinary one. */
  add(): boolean {
    const { store, head, base } = this;
    if (base?.spaces !== store.spaces.list || base.versions !== this.layouts.versions.join()) return false;
    // A shard also saves its id ranges and realm state with each checkpoint, which the log cannot hold.
    if (store.ids.ranges !== undefined || store.beforeSave !== undefined) return false;
    const now = store.clock.read();
    for (const region of this.written) {
      if (!this.pinned.has(region)) this.pinnedBytes += region.bytes;
      this.pinned.add(region);
    }
    const limit = Math.min(MAX_ROWS - this.rows, this.written.size * MAX_ROWS_A_REGION);
    const ids = this.pinnedBytes > this.memoryBudget * MAX_PINNED_SHARE ? undefined : this.listChangedIds(limit);
    if (ids === undefined) return false;
    if (ids.size > 0 || store.ids.next !== (head.log ?? head).nextId) {
      const commands = Array.from(ids, (id) => this.describe(id));
      const parts = appendToLog(store, commands, this.records, head.log?.parts ?? 0);
      head.log = { parts, nextId: store.ids.next };
    }
    this.rows += ids.size;
    this.written.clear();
    this.despawned.clear();
    this.loggedAt = now;
    return true;
  }

  /** Brings a world that has just been opened from its last ordinary checkpoint to the end of the log. */
  replay(): void {
    const { store, head } = this;
    if (head.log === undefined) return;
    store.ids.skipTo(head.log.nextId);
    const commands = readCommands(store, this.records, head, LOG_PREFIX, head.log.parts);
    const lastById = new Map(commands.map((command) => [command.id, command]));
    // With all the old rows gone first, no new one can repeat a unique value.
    for (const id of lastById.keys()) despawn(store, id);
    for (const command of lastById.values()) {
      if (command.op !== 'spawn') continue;
      const table = store.tables[command.table];
      store.row.putAll(table, command.values);
      const location = store.directory.find(spawn(store, table, store.spaces.withId(command.space)));
      // Loaded entities have the stamp 0. With a newer one, observers would see it leave and enter at each `refresh`.
      store.arena.i32[wordColumn(store.arena.i32, clusterAt(location), Lane.bornAt) + laneAt(location)] = 0;
    }
  }

  /** Undefined if there are more than `limit`. */
  private listChangedIds(limit: number): Set<number> | undefined {
    const { arena, changes, clock } = this.store;
    const ids = new Set(this.despawned);
    for (const region of this.written) {
      for (const cluster of region.changes?.written ?? []) {
        if (!changes.findAfter(cluster, clock.stampOf(this.loggedAt))) continue;
        const low = changes.low & arena.i32[cluster + Cluster.occupancyLow];
        const high = changes.high & arena.i32[cluster + Cluster.occupancyHigh];
        for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1))
          ids.add(idAt(arena, cluster, lane));
        if (ids.size > limit) return undefined;
      }
    }
    return ids.size > limit ? undefined : ids;
  }

  /** The command that would spawn an entity as it is now, or that despawns it if it is not to be saved. */
  private describe(id: number): Command {
    const { store } = this;
    // A changed entity is resident, so this need not look on disk.
    const location = store.arena.i32[store.directory.entryOf(id)];
    const table = location === 0 ? undefined : store.tableOf(clusterAt(location));
    if (!table?.schema.persist) return { op: 'despawn', id, aliveAt: QUEUED_SPAWN };
    const space = store.spaces.of(clusterAt(location)).id;
    const values = readEntity(store, table, id, location);
    return { op: 'spawn', id, aliveAt: QUEUED_SPAWN, table: table.ordinal, values, space };
  }
}
