import { Limit } from '../../storage/layout/clusters.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { Metric } from '../search/metric.js';
import { RoundedBox } from '../shapes/rounded-box.js';

const tested = new RoundedBox();
const normal = new Float64Array(3);

/** An entity with the geometry that it had at some tick. In a 2D table everything about z is 0. */
export class PastBody {
  id = 0.5;
  table!: Archetype;
  readonly columns = new Float64Array(Limit.geometryColumns);
  /** Whether its cursor has `match: 'center'`. */
  private readonly isCenterOnly: boolean;

  constructor(isCenterOnly: boolean) {
    this.isCenterOnly = isCenterOnly;
  }

  /** The body that its cursor tests. The next call, on any `PastBody`, overwrites it. */
  get tested(): RoundedBox {
    tested.setColumns(this.columns, this.table.axes, this.table.isBox);
    if (this.isCenterOnly) tested.shrinkTo(tested);
    return tested;
  }

  center(axis: number): number {
    const { axes, isBox } = this.table;
    return axis >= axes ? 0 : (this.columns[axis] + this.columns[isBox ? axes + axis : axis]) / 2;
  }

  min(axis: number): number {
    const { axes, isBox } = this.table;
    return axis >= axes ? 0 : this.columns[axis] - (isBox ? 0 : this.columns[axes]);
  }

  max(axis: number): number {
    const { axes, isBox } = this.table;
    return axis >= axes ? 0 : this.columns[axes + (isBox ? axis : 0)] + (isBox ? 0 : this.columns[axis]);
  }

  /** NaN under an aim that measures nothing. */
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
