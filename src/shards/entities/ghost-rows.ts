// Ghosts' values in bulk: exact numbers in one array for each table, and only those strings and bytes that changed.

import { readNumber } from '../../../storage/entities/page.js';
import { readField } from '../../../storage/entities/values.js';
import { clusterAt, laneAt } from '../../../storage/layout/lanes.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import type { Archetype, Column } from '../../../storage/schema/archetype.js';
import { Kind } from '../../../storage/schema/field-types.js';
import type { Store } from '../../../storage/store.js';
import { byName } from '../realm/charter.js';
import type { GhostRows } from '../realm/protocol.js';

const numericColumns = new WeakMap<Archetype, Column[]>();

/** In the same order on every shard, whatever order its fields were declared in. */
export function numericColumnsOf(table: Archetype): Column[] {
  if (!numericColumns.has(table)) {
    const fields = table.fields.filter(({ kind }) => kind < Kind.string).sort(byName);
    numericColumns.set(table, [...table.geometry, table.category, ...fields]);
  }
  return numericColumns.get(table) as Column[];
}

/** What a neighbour has of one entity, as far as the next row depends on it. */
export interface SentState {
  readonly blobs: Blob[];
  jumpMark: number;
}

/** Collects the rows of one table in one space. */
export class RowWriter {
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly columns: readonly Column[];
  private readonly areNew: boolean;
  private numbers = new Float64Array(256);
  private count = 0;
  private blobs: [row: number, column: string, value: Blob][] = [];
  private jumps: number[] = [];

  constructor(store: Store, table: Archetype, areNew: boolean) {
    this.store = store;
    this.table = table;
    this.columns = numericColumnsOf(table);
    this.areNew = areNew;
  }

  add(id: number, location: number): void {
    const { columns } = this;
    const { arena } = this.store;
    let at = this.count++ * (columns.length + 1);
    if (at + columns.length >= this.numbers.length) {
      const larger = new Float64Array(this.numbers.length * 2);
      larger.set(this.numbers);
      this.numbers = larger;
    }
    const { numbers } = this;
    numbers[at++] = id;
    for (let column = 0; column < columns.length; column++)
      numbers[at++] = readNumber(arena, clusterAt(location), laneAt(location), columns[column]);
  }

  /** Adds to the last row whatever differs from `sent`, and brings that up to date. */
  addDetails(id: number, location: number, sent: SentState): void {
    const { store } = this;
    const [cluster, lane, row] = [clusterAt(location), laneAt(location), this.count - 1];
    this.table.blobs.forEach((column, index) => {
      const address = readNumber(store.arena, cluster, lane, column);
      if (!this.areNew && store.blobs.equals(address, sent.blobs[index])) return;
      sent.blobs[index] = readField(store, cluster, lane, column) as Blob;
      this.blobs.push([row, column.name, sent.blobs[index]]);
    });
    const jumpMark = store.jumps.markOf(id);
    if (jumpMark !== sent.jumpMark && !this.areNew) this.jumps.push(row);
    sent.jumpMark = jumpMark;
  }

  /** The numbers are valid until the next `add`. Undefined if there are no rows. */
  take(space: string): GhostRows | undefined {
    const { table, areNew, blobs, jumps, count } = this;
    if (count === 0) return undefined;
    [this.count, this.blobs, this.jumps] = [0, [], []];
    const numbers = this.numbers.subarray(0, count * (this.columns.length + 1));
    return { table: table.name, space, areNew, numbers, blobs, jumps };
  }
}

/** Puts the row that starts at `start` in `store.row`, as far as it consists of numbers. */
export function stageNumbers(
  store: Store,
  table: Archetype,
  columns: Column[],
  numbers: Float64Array,
  start: number,
): void {
  const { row } = store;
  row.clear();
  row.id = numbers[start];
  row.givenGeometry = (1 << table.geometryCount) - 1;
  for (let column = 0; column < columns.length; column++) {
    const { index } = columns[column];
    row.numbers[index] = numbers[start + 1 + column];
    if (column >= table.geometryCount) row.given[row.givenCount++] = index;
  }
}
