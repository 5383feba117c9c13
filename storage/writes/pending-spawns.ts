// Spawns that wait, so that their memory can be fetched together. The rules are those of pending-moves.ts.
// A spawn that waits has its id and is counted, but takes its lane only when it is written.

import { grown } from '../base/arrays.js';
import type { DeferredWrites } from '../entities/clock.js';
import { clusterAt, laneAt } from '../layout/lanes.js';
import { freeLane, writeNumber } from '../entities/page.js';
import { Cluster, Flag, Section } from '../layout/clusters.js';
import { SpawnRecord } from '../layout/write-records.js';
import type { Archetype } from '../schema/archetype.js';
import type { Store } from '../store.js';
import { stampLane } from './edits.js';
import { isWorthFetching, secureHeadroom } from './headroom.js';
import { claimLane } from './migration.js';
import { DEFAULT_CATEGORY } from './row.js';

/** Repair work that a spawn earns: it may have to be filed twice more before its cell settles. */
const SPAWN_WORK = 3;

function recordOf(index: number): number {
  return (Section.workspace + Math.imul(index, SpawnRecord.words)) | 0;
}

/** Spawns destroy no cluster, so a leaf that was found for one stays right until it is retired. */
function takesArrival(i32: Int32Array, leaf: number): boolean {
  return leaf !== 0 && !(i32[leaf + Cluster.flags] & Flag.retired) && freeLane(i32, leaf) >= 0;
}

export class PendingSpawns implements DeferredWrites {
  /** How many more may join those that wait. */
  room = 0;
  private count = 0;
  private readonly store: Store;
  private readonly tables: Archetype[] = [];
  /** A view of the body in each record that has been used. */
  private readonly bodies: Float64Array[] = [];
  /** The values of each spawn's fields in turn, and how many have been recorded and written. */
  private fields = new Float64Array(0);
  private recordedFields = 0;
  private writtenFields = 0;

  constructor(store: Store) {
    this.store = store;
    store.arena.onRelease.add(() => this.bodies.splice(0));
  }

  /** Makes `room`. False if spawns may not wait. The write must have begun. */
  open(): boolean {
    this.room = secureHeadroom(this.store);
    if (this.room > 0) this.store.clock.deferredWrites = this;
    return this.room > 0;
  }

  /** Takes in `store.row`, with its body checked and its blobs stored. `entry` is the id's word in the directory. */
  add(table: Archetype, id: number, entry: number): void {
    const { store, bodies } = this;
    const { i32, f64 } = store.arena;
    const { numbers, givenCount } = store.row;
    const index = this.count++;
    const record = recordOf(index);
    if (index === bodies.length) bodies.push(f64.subarray(record / 2, (record + SpawnRecord.id) / 2));
    const body = bodies[index];
    for (let column = 0; column < table.geometryCount; column++) body[column] = numbers[column];
    f64[(record + SpawnRecord.id) >> 1] = id;
    i32[record + SpawnRecord.entry] = entry;
    i32[record + SpawnRecord.category] = DEFAULT_CATEGORY;
    if (table.fields.length + givenCount > 0) this.addValues(table, record);
    this.tables[index] = table;
    this.room--;
    store.countEntities(table, 1);
  }

  /** Writes the only spawn that was added to a lane that has been claimed for it. */
  writeTo(location: number): void {
    this.close();
    this.store.arena.i32[recordOf(0) + SpawnRecord.location] = location;
    this.write(0, 1);
  }

  writeAll(): void {
    const { count } = this;
    this.close();
    this.findLeaves(count);
    if (isWorthFetching(this.store, count)) this.store.arena.kernels.fetchSpawns(recordOf(0), recordOf(count));
    this.claimAndWrite(count);
  }

  private findLeaves(count: number): void {
    const { store, tables, bodies } = this;
    const { filing } = store;
    for (let index = 0; index < count; index++) {
      filing.place.locateBody(tables[index], bodies[index]);
      store.arena.i32[recordOf(index) + SpawnRecord.leaf] = filing.findLeaf(tables[index]);
    }
  }

  private claimAndWrite(count: number): void {
    const { store, tables, bodies } = this;
    const { filing } = store;
    const { i32 } = store.arena;
    let written = 0;
    for (let index = 0; index < count; index++) {
      const record = recordOf(index);
      const leaf = i32[record + SpawnRecord.leaf];
      if (takesArrival(i32, leaf)) i32[record + SpawnRecord.location] = filing.claim(tables[index], leaf);
      else {
        // A leaf is split by its box, so those that came earlier must be in it.
        this.write(written, index);
        written = index;
        i32[record + SpawnRecord.location] = claimLane(store, tables[index], 0, bodies[index]);
      }
    }
    this.write(written, count);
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

  /** Writes the spawns from `start` up to `end`, which have their lanes. */
  private write(start: number, end: number): void {
    const { store, tables } = this;
    const { i32, kernels } = store.arena;
    kernels.writeSpawns(recordOf(start), recordOf(end), store.clock.stamp);
    for (let index = start; index < end; index++) {
      const record = recordOf(index);
      const location = i32[record + SpawnRecord.location];
      const cluster = clusterAt(location);
      if (i32[record + SpawnRecord.grew] !== 0) store.index.changed(cluster);
      store.clusters.addCategory(cluster, i32[record + SpawnRecord.category]);
      // Only a pager cares which cluster it was, and it gets its spawns one at a time.
      if (index === start) store.changes.touch(cluster);
      const table = tables[index];
      if (table.fields.length + table.fieldStampOffsets.length > 0) this.writeFields(table, cluster, laneAt(location));
    }
  }

  private writeFields({ fields, fieldStampOffsets }: Archetype, cluster: number, lane: number): void {
    const { store } = this;
    for (let index = 0; index < fields.length; index++) {
      writeNumber(store.arena, cluster, lane, fields[index], this.fields[this.writtenFields++]);
    }
    for (let index = 0; index < fieldStampOffsets.length; index++) {
      stampLane(store, cluster, lane, fieldStampOffsets[index]);
    }
  }
}
