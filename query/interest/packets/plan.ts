// Tells the kernels what a table is like, and copies a cluster's columns to where they can read them.

import { byteColumn, originOf } from '../../../storage/entities/page.js';
import { ColumnType, Limit } from '../../../storage/layout/clusters.js';
import type { Arena } from '../../../storage/memory/arena.js';
import { WireType } from '../wire/format.js';
import { groupsFor } from './groups.js';
import { Baseline, Copy, Drift, Group, Plan, PlanColumn, Verdict } from './layout.js';
import type { PacketMemory } from './memory.js';
import type { WireTable } from './wire-table.js';

export class TablePlan {
  /** Of its `Plan` record. The other numbers are those of that record too. */
  readonly address: number;
  readonly fields: number;
  readonly unrounded: number;
  readonly copyWords: number;
  readonly baselineWords: number;
  /** What the references of one entry of a roster take. */
  readonly referenceWords: number;
  private readonly memory: PacketMemory;
  private table!: WireTable;

  constructor(memory: PacketMemory, table: WireTable) {
    const { columns, coordinateCount, steppedCount, references, tolerance } = table;
    const groupCount = groupsFor(steppedCount);
    const columnsEnd = Plan.columns + columns.length * PlanColumn.words;
    this.memory = memory;
    this.fields = Copy.groups + groupCount * Group.words;
    this.unrounded = this.fields + (columns.length - steppedCount) * 2;
    this.copyWords =
      this.unrounded + (tolerance > 0 ? coordinateCount * 2 : 0) + (references.length > 0 ? Verdict.words : 0);
    this.baselineWords = Baseline.groups + groupCount * Group.words + (tolerance > 0 ? Drift.words : 0);
    this.referenceWords = references.length * 2;
    const stepsEnd = columnsEnd + Limit.lanes * groupCount * Group.columns;
    const plan = memory.allocate(stepsEnd + references.length);
    const { i32, f64 } = memory;
    this.address = plan;
    f64[(plan + Plan.tolerance) >> 1] = tolerance;
    f64[(plan + Plan.positionStep) >> 1] = table.archetype.schema.positionStep;
    i32[plan + Plan.axes] = table.archetype.axes;
    i32[plan + Plan.coordinateCount] = coordinateCount;
    i32[plan + Plan.steppedCount] = steppedCount;
    i32[plan + Plan.columnCount] = columns.length;
    i32[plan + Plan.groupCount] = groupCount;
    i32[plan + Plan.fields] = this.fields;
    i32[plan + Plan.unrounded] = this.unrounded;
    i32[plan + Plan.copyWords] = this.copyWords;
    i32[plan + Plan.baselineWords] = this.baselineWords;
    i32[plan + Plan.steps] = plan + columnsEnd;
    i32[plan + Plan.references] = plan + stepsEnd;
    i32[plan + Plan.referenceCount] = references.length;
    i32.set(
      references.map((column) => this.fields + (column - steppedCount) * 2),
      plan + stepsEnd,
    );
    this.readFrom(table);
  }

  /** An upgrade can store the columns in another way, and leave them the same to a replica. */
  readFrom(table: WireTable): void {
    const { i32, f64 } = this.memory;
    this.table = table;
    table.columns.forEach(({ source, type, stepsPerUnit, isReference }, index) => {
      const column = this.columnAt(index);
      f64[(column + PlanColumn.stepsPerUnit) >> 1] = stepsPerUnit;
      i32[column + PlanColumn.type] = type >= WireType.string ? PlanColumn.blob : source.type;
      i32[column + PlanColumn.wireType] = isReference ? PlanColumn.reference : type;
    });
  }

  /** Copies the first `count` columns, for the lanes from `first` up to `end`. */
  bringColumns(arena: Arena, cluster: number, count: number, first: number, end: number): void {
    const { columns } = this.table;
    for (let index = 0; index < count; index++) {
      const { source, type } = columns[index];
      if (type >= WireType.string) continue;
      const column = this.columnAt(index);
      const skipped = first * source.bytes;
      const from = byteColumn(arena.i32, cluster, source.offset) + skipped;
      this.memory.kernels.copy(
        from | 0,
        (((column + PlanColumn.lanes) << 2) + skipped) | 0,
        (end - first) * source.bytes,
      );
      if (source.type === ColumnType.lattice) {
        this.memory.f64[(column + PlanColumn.origin) >> 1] =
          source.axis < 0 ? 0 : originOf(arena, cluster, source.axis);
      }
    }
  }

  private columnAt(index: number): number {
    return this.address + Plan.columns + index * PlanColumn.words;
  }
}
