// One world's storage: the arena and the structures in it, wired together.

import { fail } from './base/errors.js';
import { Clock } from './entities/clock.js';
import { Directory } from './entities/directory.js';
import { clusterAt, laneAt } from './layout/lanes.js';
import { wordColumn } from './entities/page.js';
import { rebaseStamps, Stamps } from './entities/stamps.js';
import { Cluster, Flag, Lane } from './layout/clusters.js';
import { Global, TableRecord } from './layout/globals.js';
import type { Arena } from './memory/arena.js';
import { Blobs } from './memory/blobs.js';
import { Heap } from './memory/heap.js';
import type { Need, Pager } from './pager.js';
import { Archetype } from './schema/archetype.js';
import type { FullSchema } from './schema/schema.js';
import { ClusterIndex } from './space/cluster-index.js';
import { Clusters } from './space/clusters.js';
import { Filing } from './space/filing.js';
import { Grid } from './space/grid.js';
import { RepairQueue } from './space/repair-queue.js';
import { PendingDespawns } from './writes/pending-despawns.js';
import { PendingMoves } from './writes/pending-moves.js';
import { PendingSpawns } from './writes/pending-spawns.js';
import { Row } from './writes/row.js';

export class Store {
  readonly arena: Arena;
  readonly heap: Heap;
  readonly clock: Clock;
  readonly directory: Directory;
  readonly blobs: Blobs;
  readonly grid: Grid;
  readonly index: ClusterIndex;
  readonly clusters: Clusters;
  readonly repairQueue: RepairQueue;
  readonly filing: Filing;
  readonly arrivals: Stamps;
  readonly changes: Stamps;
  readonly pendingMoves: PendingMoves;
  readonly pendingSpawns: PendingSpawns;
  readonly pendingDespawns: PendingDespawns;
  readonly row = new Row();
  /** By ordinal. */
  readonly tables: Archetype[] = [];
  /** The most that any table's `laneBytes` is. */
  widestLaneBytes = 0;
  /** Why writes are refused at the moment, if they are. */
  lockedBecause: string | undefined = undefined;
  /** Whether bulk writes keep the stamps that packets need. The first packet turns this on. */
  stampsParts = false;
  /** Set by `attach`, in a persistent world. */
  pager: Pager | undefined = undefined;
  /** Above 0, a call holds addresses that eviction would spoil. */
  private evictionHolds = 0;

  constructor(arena: Arena, clock = new Clock()) {
    const heap = new Heap(arena);
    this.clock = clock;
    this.arena = arena;
    this.heap = heap;
    this.directory = new Directory(arena, heap, clock);
    this.blobs = new Blobs(arena, heap);
    this.grid = new Grid(arena, heap);
    this.index = new ClusterIndex(arena, heap, this.grid);
    this.clusters = new Clusters(arena, heap, clock, this.grid, this.index);
    this.repairQueue = new RepairQueue(arena);
    this.filing = new Filing(arena, heap, this.clusters, this.repairQueue);
    this.arrivals = new Stamps(arena, this.clock, Cluster.arrivals, Lane.arrivedAt);
    this.changes = new Stamps(arena, this.clock, Cluster.changes, Lane.changedAt);
    this.pendingMoves = new PendingMoves(this);
    this.pendingSpawns = new PendingSpawns(this);
    this.pendingDespawns = new PendingDespawns(this);
  }

  get size(): number {
    this.clock.flushWrites();
    return this.arena.i32[Global.entityCount];
  }

  /** How many times `tick()` has run. It lives in the arena, so snapshots and workers have it too. */
  get ticks(): number {
    return this.arena.f64[Global.ticks / 2];
  }

  countTick(): void {
    this.arena.f64[Global.ticks / 2]++;
  }

  sizeOf(table: Archetype): number {
    this.clock.flushWrites();
    return this.arena.i32[table.record + TableRecord.entityCount];
  }

  addTable(name: string, schema: FullSchema): Archetype {
    const record = this.heap.allocateZeroed(TableRecord.words);
    const table = new Archetype(name, schema, this.tables.length, record, this.arena, this.heap);
    this.tables.push(table);
    this.widestLaneBytes = Math.max(this.widestLaneBytes, table.laneBytes);
    return table;
  }

  tableOf(cluster: number): Archetype {
    return this.tables[this.arena.i32[cluster + Cluster.table]];
  }

  /** Tells an entity from an earlier one that had its id. */
  wasBornAfter(cluster: number, lane: number, time: number): boolean {
    const { i32 } = this.arena;
    return i32[wordColumn(i32, cluster, Lane.bornAt) + lane] > this.clock.stampOf(time);
  }

  /** The location of the entity that had this id at `time`, or 0 if it has died. */
  findSurvivor(id: number, time: number): number {
    const location = this.directory.find(id);
    const isNew =
      location !== 0 && time !== this.clock.now && this.wasBornAfter(clusterAt(location), laneAt(location), time);
    return isNew ? 0 : location;
  }

  /** Every write starts here, before it touches a page. */
  beginWrite(): void {
    this.clock.flushWrites();
    if (this.lockedBecause !== undefined) fail('WRITE_LOCKED', this.lockedBecause);
    this.pager?.beforeWrite();
    this.advanceClock();
  }

  /** Ends an in-memory world: whatever reads or writes it from now on calls `refuse`. */
  dispose(refuse: () => never): void {
    const { clock } = this;
    this.beginWrite();
    // Ending every walk makes a half-drained cursor read the arena again, and not its own copy of the hits.
    clock.read();
    this.advanceClock();
    this.beginWrite = clock.read = refuse;
    this.arena.release(refuse);
  }

  /** Makes what happens next later than every read so far. */
  advanceClock(): void {
    if (this.clock.seen && this.clock.advance()) this.rebase();
  }

  attach(pager: Pager): void {
    this.pager = this.directory.pager = this.clusters.pager = this.arrivals.pager = this.changes.pager = pager;
    this.grid.keepsBounds = true;
  }

  /** `Grid.nodeAt` for a read, which reaches cold cells too. */
  nodeAt(x: number, y: number, level: number, need: Need): number {
    const { pager } = this;
    if (pager === undefined || pager.isInGrid(x, y, level)) return this.grid.nodeAt(x, y, level);
    return pager.nodeAt(x, y, level, need);
  }

  /** For a cluster that a walk may have found without its page. */
  openPage(cluster: number): void {
    if (this.arena.i32[cluster + Cluster.flags] & Flag.unloaded) this.pager?.loadPage(cluster);
  }

  /** Visits all of a table's clusters; in a persistent world, a part at a time. */
  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void): void {
    if (this.pager === undefined) visit(this.clusters.list(table));
    else this.pager.forEachPart(table, visit);
  }

  get mayEvict(): boolean {
    return this.evictionHolds === 0;
  }

  /** A moment at which a persistent world may evict. */
  trim(): void {
    if (this.pager !== undefined && this.mayEvict) this.pager.trim();
  }

  withoutEviction(work: () => void): void {
    this.evictionHolds++;
    try {
      work();
    } finally {
      this.evictionHolds--;
    }
  }

  countEntities(table: Archetype, added: number): void {
    const { i32 } = this.arena;
    i32[Global.entityCount] += added;
    i32[table.record + TableRecord.entityCount] += added;
  }

  /** Lowers every stamp by `REBASE_BY`. */
  rebase(): void {
    for (const table of this.tables) {
      for (const cluster of this.clusters.list(table)) {
        if (!(this.arena.i32[cluster + Cluster.flags] & Flag.unloaded)) rebaseStamps(this.arena.i32, table, cluster);
      }
    }
  }
}
