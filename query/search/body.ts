import { readBody } from '../../storage/entities/page.js';
import { Limit } from '../../storage/layout/clusters.js';
import type { Arena } from '../../storage/memory/arena.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { centerOf } from '../../storage/schema/geometry.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { Metric } from './metric.js';

const tested = new RoundedBox();
const normal = new Float64Array(3);

/** A copy of one entity's geometry, with what users can ask about it. In a 2D table everything about z is 0. */
export class Body {
  table!: Archetype;
  readonly columns = new Float64Array(Limit.geometryColumns);
  /** Whether its cursor has `match: 'center'`. */
  private readonly isCenterOnly: boolean;

  constructor(isCenterOnly: boolean) {
    this.isCenterOnly = isCenterOnly;
  }

  read(arena: Arena, table: Archetype, cluster: number, lane: number): void {
    readBody(arena, table, cluster, lane, this.columns);
    this.table = table;
  }

  /** The body that its cursor tests. The next call, on any `Body`, overwrites it. */
  get tested(): RoundedBox {
    tested.setColumns(this.columns, this.table.axes, this.table.isBox);
    if (this.isCenterOnly) tested.shrinkTo(tested);
    return tested;
  }

  center(axis: number): number {
    return axis >= this.table.axes ? 0 : centerOf(this.table, this.columns, axis);
  }

  min(axis: number): number {
    const { axes, isBox } = this.table;
    if (axis >= axes) return 0;
    return isBox ? this.columns[axis] : this.columns[axis] - this.columns[axes];
  }

  max(axis: number): number {
    const { axes, isBox } = this.table;
    if (axis >= axes) return 0;
    return isBox ? this.columns[axes + axis] : this.columns[axis] + this.columns[axes];
  }

  /** NaN under an aim that measures nothing, such as a box. */
  distance(metric: Metric | undefined): number {
    metric?.measureBody(this.tested);
    return metric?.distance ?? Number.NaN;
  }

  normal(metric: Metric | undefined, axis: number): number {
    if (Number.isNaN(this.distance(metric))) return Number.NaN;
    metric?.writeNormal(tested, normal);
    return normal[axis];
  }
}
