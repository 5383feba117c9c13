import { grown } from '../../storage/base/arrays.js';
import { Limit } from '../../storage/layout/clusters.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { sortByKey } from '../results/sort.js';
import type { PastBody } from './past-body.js';

const enum Found {
  id = 0,
  distance = 1,
  ordinal = 2,
  columns = 3,
  numbers = columns + Limit.geometryColumns,
}

/** The hits of one search, each with its geometry. They can be read once they are sorted. */
export class FoundBodies {
  length = 0;
  private rows = new Float64Array(0);
  private ids = new Float64Array(0);
  /** Where each hit starts in `rows`. */
  private order = new Float64Array(0);

  add({ id, table, columns }: PastBody, distance: number): void {
    const index = this.length++;
    const row = index * Found.numbers;
    if (index === this.ids.length) {
      this.ids = grown(this.ids, Limit.lanes);
      this.order = grown(this.order, Limit.lanes);
      this.rows = grown(this.rows, this.ids.length * Found.numbers);
    }
    const { rows } = this;
    this.order[index] = row;
    this.ids[index] = rows[row + Found.id] = id;
    rows[row + Found.distance] = distance;
    rows[row + Found.ordinal] = table.ordinal;
    for (let column = 0; column < table.geometryCount; column++) rows[row + Found.columns + column] = columns[column];
  }

  /** Keeps one of each id, since several circles may find the same entity. */
  sortById(): void {
    const { ids, order, length } = this;
    sortByKey(ids, order, length);
    this.length = 0;
    for (let index = 0; index < length; index++) {
      if (index === 0 || ids[index] !== ids[index - 1]) order[this.length++] = order[index];
    }
  }

  /** Keeps the `wanted` nearest. Ties go by id. */
  sortByDistance(wanted: number): void {
    const { rows, order, length } = this;
    const compare = (a: number, b: number): number =>
      rows[a + Found.distance] - rows[b + Found.distance] || rows[a + Found.id] - rows[b + Found.id];
    if (wanted > 1) order.subarray(0, length).sort(compare);
    else for (let index = 1; index < length; index++) if (compare(order[index], order[0]) < 0) order[0] = order[index];
    this.length = Math.min(length, wanted);
  }

  idAt(index: number): number {
    return this.rows[this.order[index] + Found.id];
  }

  distanceAt(index: number): number {
    return this.rows[this.order[index] + Found.distance];
  }

  read(index: number, tables: readonly Archetype[], body: PastBody): void {
    const { rows } = this;
    const row = this.order[index] | 0;
    const table = tables[rows[row + Found.ordinal] | 0];
    body.id = rows[row + Found.id];
    body.table = table;
    for (let column = 0; column < table.geometryCount; column++)
      body.columns[column] = rows[row + Found.columns + column];
  }
}
