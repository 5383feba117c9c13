// Spawns that wait, so that their memory can be fetched together. The rules are those of pending-moves.ts.
// A spawn that waits has its id and is counted, but takes its lane only when it is written.

import type { Archetype } from './archetype.js';
import type { Watcher } from './clock.js';
import { stampLane } from './edits.js';
import { TableRecord } from './globals.js';
import { isWorthFetching, secureHeadroom } from './headroom.js';
import { clusterAt, grown, laneAt } from './lanes.js';
import { Placed, Region } from './layout.js';
import { claimLane } from './migration.js';
import { writeNumber } from './page.js';
import { DEFAULT_CATEGORY } from './row.js';
import type { Store } from './store.js';
import { SpawnRecord } from './write-records.js';

/** Repair work that a spawn earns: it may have to be filed twice more before its cell settles. */
const SPAWN_WORK = 3;

function recordOf(index: number): number {
  return (Region.batchColumns + Math.imul(index, SpawnRecord.words)) | 0;
}

export class PendingSpawns implements Watcher {
  /** How many more may join those that wait. */
  room = 0;
  private count = 0;
  private readonly store: Store;
  private readonly tables: Archetype[] = [];
  /** The values of each spawn's fields in turn, and how many have been recorded and written. */
  private fields = new Float64Array(0);
  private recordedFields = 0;
  private writtenFields = 0;

  constructor(store: Store) {
    this.store = store;
  }

  /** Makes `room`. False if spawns may not wait. The write must have begun. */
  open(): boolean {
    this.room = secureHeadroom(this.store);
    if (this.room > 0) this.store.clock.lateWriter = this;
    return this.room > 0;
  }

  /** Takes in `store.row`, with its body checked and its blobs stored. `entry` is the id's word in the directory. */
  add(table: Archetype, id: number, entry: number): void {
    const { arena, row } = this.store;
    const { i32, f64 } = arena;
    const { numbers } = row;
    const record = recordOf(this.count);
    const body = (record + SpawnRecord.body) >> 1;
    this.tables[this.count++] = table;
    this.room--;
    this.store.countEntities(table, 1);
    for (let index = 0; index < table.geometryCount; index++) f64[body + index] = numbers[index];
    f64[(record + SpawnRecord.id) >> 1] = id;
    i32[record + SpawnRecord.entry] = entry;
    i32[record + SpawnRecord.partitions] = table.record + TableRecord.gridPartitions;
    i32[record + SpawnRecord.shape] = table.shape;
    i32[record + SpawnRecord.category] = DEFAULT_CATEGORY;
    if (table.fields.length + row.givenCount > 0) this.addValues(table, record);
  }

  /** Writes the only spawn that was added to a lane that has been claimed for it. */
  writeTo(location: number): void {
    this.close();
    this.place(this.tables[0], recordOf(0), location);
  }

  settle(): void {
    const { store, tables } = this;
    const { i32, kernels } = store.arena;
    const { count } = this;
    const end = recordOf(count);
    this.close();
    kernels.findLeaves(recordOf(0), end);
    if (isWorthFetching(store, count)) kernels.fetchSpawns(recordOf(0), end);
    for (let index = 0; index < count; index++) {
      // The kernel stops at a spawn that needs more than its fields written, and otherwise after the last.
      const stop = kernels.writeSpawns(recordOf(index), end, store.clock.stamp);
      for (; recordOf(index + 1) < stop; index++) this.writeFields(tables[index], recordOf(index));
      const record = recordOf(index);
      const placed = i32[record + SpawnRecord.placed];
      if (placed !== Placed.away) this.finish(tables[index], record, placed);
      else {
        kernels.stageSpawn(record);
        this.place(tables[index], record, claimLane(store, tables[index], 0));
      }
    }
  }

  private close(): void {
    this.store.repairQueue.earn(this.count * SPAWN_WORK);
    this.room = this.count = this.recordedFields = this.writtenFields = 0;
  }

  private addValues(table: Archetype, record: number): void {
    const { arena, row } = this.store;
    const { numbers, given } = row;
    const firstField = this.recordedFields;
    this.recordedFields += table.fields.length;
    if (this.recordedFields > this.fields.length) this.fields = grown(this.fields, this.recordedFields);
    for (let index = firstField; index < this.recordedFields; index++) this.fields[index] = 0;
    for (let index = 0; index < row.givenCount; index++) {
      // The category lies between the geometry and the fields.
      const field = given[index] - table.category.index - 1;
      if (field < 0) arena.i32[record + SpawnRecord.category] = numbers[given[index]];
      else this.fields[firstField + field] = numbers[given[index]];
    }
  }

  private place(table: Archetype, record: number, location: number): void {
    const { arena, clock } = this.store;
    this.finish(table, record, arena.kernels.placeSpawn(record, location, clock.stamp));
  }

  /** Does all that the kernel may leave to do. */
  private finish(table: Archetype, record: number, placed: number): void {
    const { store } = this;
    const { i32 } = store.arena;
    const cluster = clusterAt(i32[i32[record + SpawnRecord.entry]]);
    if (placed & Placed.grew) store.index.changed(cluster);
    store.clusters.addCategory(cluster, i32[record + SpawnRecord.category]);
    store.changes.touch(cluster);
    this.writeFields(table, record);
  }

  private writeFields({ fields, fieldStampOffsets }: Archetype, record: number): void {
    if (fields.length + fieldStampOffsets.length === 0) return;
    const { store } = this;
    const { i32 } = store.arena;
    const location = i32[i32[record + SpawnRecord.entry]];
    for (let index = 0; index < fields.length; index++) {
      writeNumber(store.arena, clusterAt(location), laneAt(location), fields[index], this.fields[this.writtenFields++]);
    }
    for (let index = 0; index < fieldStampOffsets.length; index++) {
      stampLane(store, clusterAt(location), laneAt(location), fieldStampOffsets[index]);
    }
  }
}
