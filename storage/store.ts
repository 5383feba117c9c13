// One world's storage: the arena and the structures in it, wired together.

import { Archetype } from './archetype.js';
import { Arena } from './arena.js';
import { Blobs } from './blobs.js';
import { Clock } from './clock.js';
import { ClusterIndex } from './cluster-index.js';
import { Clusters } from './clusters.js';
import { Directory } from './directory.js';
import { fail } from './errors.js';
import { Filing } from './filing.js';
import { Global, TableRecord } from './globals.js';
import { Grid } from './grid.js';
import { Heap } from './heap.js';
import { clusterAt, laneAt } from './lanes.js';
import { Cluster, Lane } from './layout.js';
import { wordColumn } from './page.js';
import { RepairQueue } from './repair-queue.js';
import { Row } from './row.js';
import type { FullSchema } from './schema.js';
import { rebaseStamps, Stamps } from './stamps.js';

export class Store {
  readonly arena: Arena;
  readonly heap: Heap;
  readonly clock = new Clock();
  readonly directory: Directory;
  readonly blobs: Blobs;
  readonly grid: Grid;
  readonly index: ClusterIndex;
  readonly clusters: Clusters;
  readonly repairQueue: RepairQueue;
  readonly filing: Filing;
  readonly arrivals: Stamps;
  readonly changes: Stamps;
  readonly row = new Row();
  /** By ordinal. */
  readonly tables: Archetype[] = [];
  /** Why writes are refused at the moment, if they are. */
  lockedBecause: string | undefined = undefined;
  /** Whether bulk writes keep the stamps that packets need. The first packet turns this on. */
  stampsParts = false;

  constructor(cellSize: number, maxBytes: number) {
    const arena = new Arena(cellSize, maxBytes);
    const heap = new Heap(arena);
    this.arena = arena;
    this.heap = heap;
    this.directory = new Directory(arena, heap);
    this.blobs = new Blobs(arena, heap);
    this.grid = new Grid(arena, heap);
    this.index = new ClusterIndex(arena, heap, this.grid);
    this.clusters = new Clusters(arena, heap, this.grid, this.index);
    this.repairQueue = new RepairQueue(arena);
    this.filing = new Filing(arena, heap, this.clusters, this.repairQueue);
    this.arrivals = new Stamps(arena, this.clock, Cluster.arrivals, Lane.arrivedAt);
    this.changes = new Stamps(arena, this.clock, Cluster.changes, Lane.changedAt);
  }

  get size(): number {
    return this.arena.i32[Global.entityCount];
  }

  sizeOf(table: Archetype): number {
    return this.arena.i32[table.record + TableRecord.entityCount];
  }

  addTable(name: string, schema: FullSchema): Archetype {
    const record = this.heap.allocateZeroed(TableRecord.words);
    const table = new Archetype(name, schema, this.tables.length, record, this.arena, this.heap);
    this.tables.push(table);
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
    if (this.lockedBecause !== undefined) fail('WRITE_LOCKED', this.lockedBecause);
    if (this.clock.seen && this.clock.advance()) this.rebase();
  }

  countEntities(table: Archetype, added: number): void {
    const { i32 } = this.arena;
    i32[Global.entityCount] += added;
    i32[table.record + TableRecord.entityCount] += added;
  }

  private rebase(): void {
    for (const table of this.tables) {
      for (const cluster of this.clusters.list(table)) rebaseStamps(this.arena.i32, table, cluster);
    }
  }
}
