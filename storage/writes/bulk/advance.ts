// `table.advance`: an update whose callback adds velocity times time to each coordinate. Where every step is short, a
// kernel does the same in place, and the entities that left their home are filed again afterwards.

import { checkOptions, show } from '../../base/checks.js';
import { fail, isOutOfMemory } from '../../base/errors.js';
import type { AdvanceCall } from '../../entities/commits.js';
import { isEmpty } from '../../entities/page.js';
import { BatchEntry } from '../../layout/batch.js';
import { Limit } from '../../layout/clusters.js';
import type { Archetype, Column } from '../../schema/archetype.js';
import { Kind } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import { fileAgain } from '../migration.js';
import type { Batch } from './batch.js';
import type { LentBatch } from './lent-batch.js';
import { commitBatch } from './update.js';

export type VelocityNames = AdvanceCall['velocities'];

export const AXES = ['x', 'y', 'z'] as const;

export class Advance {
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly time: number;
  private readonly pairs: { readonly coordinate: Column; readonly velocity: Column }[] = [];
  private readonly suitsKernel: boolean;

  constructor(store: Store, table: Archetype, velocities: VelocityNames, time: number) {
    this.store = store;
    this.table = table;
    this.time = time;
    table.checkHasPlace('advance');
    checkOptions(velocities, AXES.slice(0, table.axes), `table '${table.name}': advance`);
    if (!Number.isFinite(time)) fail('INVALID_VALUE', `advance needs a finite time step, got ${show(time)}`);
    for (const coordinate of table.geometry.filter(({ axis }) => axis >= 0)) {
      const name = velocities[AXES[coordinate.axis]];
      if (name === undefined) continue;
      const velocity = table.column(name);
      if (velocity.kind !== Kind.float && velocity.kind !== Kind.integer) {
        fail('INVALID_VALUE', `table '${table.name}': a velocity must be a numeric field, and ${name} is not`);
      }
      this.pairs.push({ coordinate, velocity });
    }
    const [first] = this.pairs;
    this.suitsKernel =
      !table.isF32 &&
      first?.velocity.kind === Kind.float &&
      this.pairs.every(({ velocity }) => velocity.type === first.velocity.type);
  }

  get columns(): string[] {
    return this.pairs.flatMap(({ coordinate, velocity }) => [coordinate.name, velocity.name]);
  }

  readonly callback = (batch: LentBatch): void => {
    for (const { coordinate, velocity } of this.pairs) {
      const [values, velocities] = [batch[coordinate.name] as Float64Array, batch[velocity.name] as Float64Array];
      for (let row = 0; row < batch.count; row++) values[row] += velocities[row] * this.time;
    }
  };

  /** False if the batch needs the callback. */
  readonly inPlace = (batch: Batch): boolean => {
    const { store, pairs } = this;
    if (!this.suitsKernel) return false;
    for (const { coordinate, velocity } of pairs) {
      batch.list(coordinate, 0);
      batch.list(velocity, 0);
    }
    store.beginWrite();
    if (!batch.advance(this.time, store.clock.stamp)) return false;
    try {
      for (let position = 0; position < batch.entryCount; position++) this.moveStrays(batch.entry(position));
    } finally {
      commitBatch(store, batch, []);
    }
    return true;
  };

  private moveStrays(entry: number): void {
    const { store } = this;
    const { i32 } = store.arena;
    const low = i32[entry + BatchEntry.suspectsLow];
    const high = i32[entry + BatchEntry.suspectsHigh];
    if ((low | high) === 0) return;
    const cluster = i32[entry + BatchEntry.cluster];
    try {
      const moved = fileAgain(store, this.table, cluster, low, high, true, Limit.lanes);
      if (moved > 0 && !isEmpty(store.arena.i32, cluster)) store.arena.kernels.refit(cluster, 0);
    } catch (error) {
      // The positions are written. Only refiling failed, and upkeep does that once there is memory.
      if (!isOutOfMemory(error)) throw error;
      store.arena.i32[entry + BatchEntry.keepsStrays] = 1;
    }
  }
}
