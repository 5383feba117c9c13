// One world's storage: the arena and the structures in it, wired together.

import { type ErrorCode, fail } from './base/errors.js';
import { Clock } from './entities/clock.js';
import { Commits } from './entities/commits.js';
import { Directory } from './entities/directory.js';
import { IdCounter } from './entities/ids.js';
import { Jumps } from './entities/jumps.js';
import { wordColumn } from './entities/page.js';
import { Row } from './entities/row.js';
import { rebaseStamps, Stamps } from './entities/stamps.js';
import type { UndoLog } from './entities/undo-log.js';
import { Cluster, Flag, Lane } from './layout/clusters.js';
import { Global, TableRecord } from './layout/globals.js';
import { clusterAt, laneAt } from './layout/lanes.js';
import type { Arena } from './memory/arena.js';
import { Blobs } from './memory/blobs.js';
import { Heap } from './memory/heap.js';
import { Workspace } from './memory/workspace.js';
import type { RealmHooks } from './realm-hooks.js';
import { Archetype } from './schema/archetype.js';
import type { FullSchema } from './schema/schema.js';
import { CellSizing } from './space/cell-sizing.js';
import { ClusterIndex } from './space/cluster-index.js';
import { Clusters } from './space/clusters.js';
import type { ColdLand, Traits } from './space/cold-land.js';
import type { Eviction } from './space/eviction.js';
import { Filing } from './space/filing.js';
import { RepairQueue } from './space/repair-queue.js';
import type { Space } from './space/space.js';
import { Spaces } from './space/spaces.js';

export class Store {
  readonly arena: Arena;
  readonly heap: Heap;
  readonly clock: Clock;
  readonly commits: Commits;
  readonly ids: IdCounter;
  readonly directory: Directory;
  readonly blobs: Blobs;
  readonly spaces: Spaces;
  readonly jumps: Jumps;
  readonly index: ClusterIndex;
  readonly clusters: Clusters;
  readonly repairQueue: RepairQueue;
  readonly filing: Filing;
  readonly cellSizing: CellSizing;
  readonly arrivals: Stamps;
  readonly changes: Stamps;
  readonly workspace = new Workspace();
  readonly row = new Row();
  /** By ordinal. */
  readonly tables: Archetype[] = [];
  /** By ordinal, the twin of each table that holds its ghosts. Empty unless the world is a shard of a realm. */
  readonly ghostTables: Archetype[] = [];
  realm: RealmHooks | undefined = undefined;
  /** Runs just before a checkpoint takes its copy of the world, and may write to `meta`'s reserved keys. */
  beforeSave: ((isLogged: boolean) => void) | undefined = undefined;
  /** The most bytes that a lane of any table takes. */
  widestLaneBytes = 0;
  /** While it is false, a move need not look at its entity's table. */
  hasPlacelessTables = false;
  /** Why writes are refused at the moment, if they are. */
  lockedBecause: string | undefined = undefined;
  /** Set while a transaction is open. */
  undoLog: UndoLog | undefined = undefined;
  /** Whether the writes are those that undo a transaction. No rule may refuse them. */
  isUndoing = false;
  /** A persistent world has both of these. */
  coldLand: ColdLand | undefined = undefined;
  eviction: Eviction | undefined = undefined;
  /** Above 0, a running call holds cluster addresses, so nothing may be evicted. */
  evictionHolds = 0;

  constructor(arena: Arena, clock = new Clock()) {
    const heap = new Heap(arena);
    this.clock = clock;
    this.arena = arena;
    this.heap = heap;
    this.commits = new Commits(arena, clock);
    this.ids = new IdCounter(arena, clock);
    this.directory = new Directory(arena, heap, clock);
    this.blobs = new Blobs(arena, heap);
    this.spaces = new Spaces(arena, heap);
    this.jumps = new Jumps(arena, heap);
    this.index = new ClusterIndex(arena, heap, this.spaces);
    this.clusters = new Clusters(arena, heap, clock, this.index);
    this.repairQueue = new RepairQueue(arena);
    this.filing = new Filing(arena, heap, this.spaces, this.clusters, this.repairQueue);
    this.cellSizing = new CellSizing(arena, this.spaces, this.filing, this.repairQueue, this);
    this.arrivals = new Stamps(arena, clock, this.commits, Cluster.arrivals, Lane.arrivedAt);
    this.changes = new Stamps(arena, clock, this.commits, Cluster.changes, Lane.changedAt);
  }

  get isPersistent(): boolean {
    return this.coldLand !== undefined;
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
    this.hasPlacelessTables ||= table.isPlaceless;
    this.widestLaneBytes = Math.max(this.widestLaneBytes, table.laneBytes + table.hotLaneBytes);
    return table;
  }

  tableOf(cluster: number): Archetype {
    const { i32 } = this.arena;
    return (i32[cluster + Cluster.flags] & Flag.ghost ? this.ghostTables : this.tables)[i32[cluster + Cluster.table]];
  }

  /** The tables and their twins. */
  get allTables(): Archetype[] {
    return this.ghostTables.length === 0 ? this.tables : [...this.tables, ...this.ghostTables];
  }

  /** `size` counts ghosts too. */
  get ghostCount(): number {
    return this.ghostTables.reduce((sum, table) => sum + this.sizeOf(table), 0);
  }

  /** Ghosts are always in memory and never have moves waiting, so this loads and flushes nothing. */
  isGhost(id: number): boolean {
    const { i32 } = this.arena;
    const location = i32[this.directory.entryOf(id)];
    return location !== 0 && (i32[clusterAt(location) + Cluster.flags] & Flag.ghost) !== 0;
  }

  owns(id: number): boolean {
    return this.directory.find(id) !== 0 && !this.isGhost(id);
  }

  /** Refuses a direct write to a ghost. */
  checkOwned(id: number): void {
    if (this.realm !== undefined && this.isGhost(id))
      fail('NOT_OWNER', `entity ${id} belongs to another shard; use world.commands or shard.send`);
  }

  /** Refuses a call in a world that is a shard of a realm. */
  checkNoRealm(call: string, code: ErrorCode = 'UNSUPPORTED'): void {
    if (this.realm !== undefined) fail(code, `${call} is not possible while the world is a shard of a realm`);
  }

  /** Whether a lane's entity was spawned after `time`. If so, it is not the one that had its id then. */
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

  /** See `RealmHooks`. */
  isAliveElsewhere(id: number): boolean {
    return this.realm?.isAliveElsewhere(id) === true;
  }

  /** Whether the entity at a location has the shape 'none'. */
  isPlaceless(location: number): boolean {
    return this.hasPlacelessTables === true && this.tableOf(clusterAt(location)).isPlaceless;
  }

  /** `directory.find`, with 0 for a parked entity too. */
  findUnparked(id: number): number {
    const location = this.directory.findResident(id);
    const space = location === 0 ? this.coldSpaceOf(id) : this.spaces.of(clusterAt(location));
    return space === undefined || space.parkedFrom !== undefined ? 0 : location || this.directory.find(id);
  }

  /** `directory.find`, with 0 for any entity that has no place. */
  findPlaced(id: number): number {
    const location = this.directory.findResident(id);
    const space = location === 0 ? this.coldSpaceOf(id) : this.spaces.of(clusterAt(location));
    return space === undefined || space.isHidden === true ? 0 : location || this.directory.find(id);
  }

  /** Undefined for a dead id. */
  traitsOf(id: number): Traits | undefined {
    const location = this.directory.findResident(id);
    if (location === 0) return this.coldLand?.traitsOf(id);
    const { i32 } = this.arena;
    const cluster = clusterAt(location);
    const category = i32[wordColumn(i32, cluster, Lane.category) + laneAt(location)];
    return { table: i32[cluster + Cluster.table], space: i32[cluster + Cluster.space], category };
  }

  /** Every write starts here, before it touches a page. */
  beginWrite(): void {
    this.clock.flushWrites();
    if (this.lockedBecause !== undefined) fail('WRITE_LOCKED', this.lockedBecause);
    this.commits.beforeWrite();
    this.advanceClock();
  }

  /** Refuses, inside a transaction, a call that could not be undone or would show its writes to others. */
  checkNoTransaction(call: string): void {
    if (this.undoLog !== undefined) fail('IN_TRANSACTION', `${call} must wait until the transaction has ended`);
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

  makePersistent(coldLand: ColdLand, eviction: Eviction): void {
    this.coldLand = coldLand;
    this.eviction = this.clusters.eviction = eviction;
    this.spaces.makePersistent();
  }

  /** Loads a cluster's page if that is still on disk. */
  openPage(cluster: number): void {
    if (this.arena.i32[cluster + Cluster.flags] & Flag.unloaded) this.coldLand?.loadPage(cluster);
  }

  /** Visits a table's clusters; in a persistent world, as `ColdLand.forEachPart` does. */
  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void, loadsParked = true): void {
    if (this.coldLand === undefined) visit(this.listClusters(table));
    else this.coldLand.forEachPart(table, visit, loadsParked);
  }

  /** A table's clusters that are in memory, in every space or in only one. */
  listClusters(table: Archetype, only?: Space): Int32Array {
    if (only === undefined || this.spaces.others.size === 0) return this.clusters.list(table);
    this.clock.flushWrites();
    return Int32Array.from(only.grid.listAllClusters().filter((cluster) => this.tableOf(cluster) === table));
  }

  get mayEvict(): boolean {
    return this.evictionHolds === 0;
  }

  /** Lets a persistent world evict. The caller must hold no cluster address. */
  trim(): void {
    if (this.eviction !== undefined && this.mayEvict) this.eviction.trim();
  }

  withoutEviction(work: () => void): void {
    this.evictionHolds++;
    try {
      work();
    } finally {
      this.evictionHolds--;
    }
  }

  countEntities(table: Archetype, added: number, space = this.spaces.main): void {
    if (space !== this.spaces.main) this.spaces.countEntities(space, table, added);
    if (table.isGhost) space.ghostCount += added;
    const { i32 } = this.arena;
    i32[Global.entityCount] += added;
    i32[table.record + TableRecord.entityCount] += added;
  }

  /** Lowers every stamp by `REBASE_BY`. */
  rebase(): void {
    for (const table of this.allTables) {
      for (const cluster of this.clusters.list(table)) {
        if (!(this.arena.i32[cluster + Cluster.flags] & Flag.unloaded)) rebaseStamps(this.arena.i32, cluster);
      }
    }
  }

  private coldSpaceOf(id: number): Space | undefined {
    const traits = this.coldLand?.traitsOf(id);
    return traits && this.spaces.withId(traits.space);
  }
}
