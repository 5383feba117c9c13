import { readBody } from '../../storage/entities/page.js';
import { Limit } from '../../storage/layout/clusters.js';
import type { Arena } from '../../storage/memory/arena.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import type { Walk } from './walk.js';

const box = new RoundedBox();
const normal = new Float64Array(3);

/** A copy of one entity's geometry, with what users can ask about it. In a 2D table everything about z is 0. */
export class Body {
  ordinal = 0;
  private readonly columns = new Float64Array(Limit.geometryColumns);
  private axes = 2;
  private isBox = false;

  read(arena: Arena, table: Archetype, cluster: number, lane: number): void {
    readBody(arena, table, cluster, lane, this.columns);
    this.ordinal = table.ordinal;
    this.axes = table.axes;
    this.isBox = table.isBox;
  }

  center(axis: number): number {
    const { columns, axes } = this;
    return axis >= axes ? 0 : this.isBox ? (columns[axis] + columns[axes + axis]) / 2 : columns[axis];
  }

  min(axis: number): number {
    const { columns, axes } = this;
    return axis >= axes ? 0 : this.isBox ? columns[axis] : columns[axis] - columns[axes];
  }

  max(axis: number): number {
    const { columns, axes } = this;
    return axis >= axes ? 0 : this.isBox ? columns[axes + axis] : columns[axis] + columns[axes];
  }

  /** NaN if the aim has no distance, as a box has none. */
  distance({ metric, filter }: Walk): number {
    if (metric === undefined) return Number.NaN;
    box.setColumns(this.columns, this.axes, this.isBox);
    if (filter.centers) box.shrinkTo(box);
    metric.measureBody(box);
    return metric.distance;
  }

  normal(walk: Walk, axis: number): number {
    if (Number.isNaN(this.distance(walk))) return Number.NaN;
    walk.metric?.writeNormal(box, normal);
    return normal[axis];
  }
}
