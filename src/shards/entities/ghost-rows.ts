// Ghosts' values in bulk. They are exact, and a neighbour is sent only those that differ from what it has.

import { grown } from '../../../storage/base/arrays.js';
import { readBody, readNumber } from '../../../storage/entities/page.js';
import type { Row } from '../../../storage/entities/row.js';
import { readField } from '../../../storage/entities/values.js';
import { clusterAt, laneAt } from '../../../storage/layout/lanes.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import type { Archetype, Column } from '../../../storage/schema/archetype.js';
import { Kind } from '../../../storage/schema/field-types.js';
import type { Store } from '../../../storage/store.js';
import { byName } from '../realm/charter.js';
import type { GhostRows } from '../realm/protocol.js';
import { Sent, SentValues } from './sent-values.js';

/** A row's mask says which columns it has. */
export const enum Mask {
  /** Every coordinate. Each other column has a bit of its own, except that the last ones share `lastBit`. */
  position = 1,
  lastBit = 29,
  /** The entity has teleported. */
  jump = 1 << 30,
  /** The entity is new to the receiver, and the row has all of its values. */
  whole = ~Mask.jump,
}

/** A table's numeric columns: in the same order on every shard, whatever order its fields were declared in. */
interface Layout {
  readonly columns: readonly Column[];
  readonly bits: readonly number[];
}

const layouts = new WeakMap<Archetype, Layout>();

export function layoutOf(table: Archetype): Layout {
  if (!layouts.has(table)) {
    const fields = table.fields.filter(({ kind }) => kind < Kind.string).sort(byName);
    const columns = [...table.geometry, table.category, ...fields];
    const bits = columns.map(({ axis }, at) => (axis >= 0 ? Mask.position : 1 << Math.min(at, Mask.lastBit)));
    layouts.set(table, { columns, bits });
  }
  return layouts.get(table) as Layout;
}

/** Collects the rows of one table in one space. */
export class RowWriter {
  readonly sent: SentValues;
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly layout: Layout;
  private moves = new Float64Array(256);
  private movesEnd = 0;
  private numbers = new Float64Array(256);
  private numbersEnd = 0;
  private blobs: [start: number, column: string, value: Blob][] = [];

  constructor(store: Store, table: Archetype) {
    this.store = store;
    this.table = table;
    this.layout = layoutOf(table);
    this.sent = new SentValues(this.layout.columns.length);
  }

  /** For an entity that `sent` does not have. */
  addWhole(id: number, location: number): void {
    const record = this.sent.add(id);
    this.compare(location, record);
    this.addBlobs(location, record);
    this.addRow(Mask.whole, record);
  }

  addChanges(id: number, location: number): void {
    const { table } = this;
    const record = this.sent.find(id);
    let mask = this.compare(location, record);
    // A box's centre would not give its exact corners.
    if ((mask & (Mask.position | Mask.jump)) === Mask.position && !table.isBox) {
      this.addMove(record);
      mask ^= Mask.position;
    }
    const hasBlobs = table.blobs.length > 0 && this.addBlobs(location, record);
    if (mask !== 0 || hasBlobs) this.addRow(mask, record);
  }

  /** The arrays are valid until more is added. Undefined if there is nothing. */
  take(space: string): GhostRows | undefined {
    const { table, blobs, movesEnd, numbersEnd } = this;
    if (movesEnd + numbersEnd === 0) return undefined;
    [this.movesEnd, this.numbersEnd, this.blobs] = [0, 0, []];
    const moves = new DataView(this.moves.buffer, 0, movesEnd * Float64Array.BYTES_PER_ELEMENT);
    if (numbersEnd === 0) return [table.name, space, moves];
    return [table.name, space, moves, this.numbers.subarray(0, numbersEnd), blobs];
  }

  /** Brings a record's numbers up to date, and returns the mask of what differed. */
  private compare(location: number, record: number): number {
    const { table } = this;
    const { arena, jumps } = this.store;
    const { columns, bits } = this.layout;
    const sent = this.sent.numbers;
    const cluster = clusterAt(location);
    const lane = laneAt(location);
    const jumpMark = jumps.isEmpty ? 0 : jumps.markOf(sent[record + Sent.id]);
    let mask = jumpMark === sent[record + Sent.jumpMark] ? 0 : Mask.jump | Mask.position;
    sent[record + Sent.jumpMark] = jumpMark;
    readBody(arena, table, cluster, lane, arena.body);
    for (let at = 0; at < columns.length; at++) {
      const value = at < table.geometryCount ? arena.body[at] : readNumber(arena, cluster, lane, columns[at]);
      if (Object.is(value, sent[record + Sent.columns + at])) continue;
      sent[record + Sent.columns + at] = value;
      mask |= bits[at];
    }
    return mask;
  }

  private addMove(record: number): void {
    const { axes } = this.table;
    if (this.movesEnd + axes >= this.moves.length) this.moves = grown(this.moves, 0);
    const { moves, movesEnd } = this;
    const sent = this.sent.numbers;
    moves[movesEnd] = sent[record + Sent.id];
    for (let axis = 0; axis < axes; axis++) moves[movesEnd + 1 + axis] = sent[record + Sent.columns + axis];
    this.movesEnd = movesEnd + 1 + axes;
  }

  private addRow(mask: number, record: number): void {
    const { bits } = this.layout;
    let end = this.numbersEnd;
    if (end + 2 + bits.length > this.numbers.length) this.numbers = grown(this.numbers, end + 2 + bits.length);
    const { numbers } = this;
    const sent = this.sent.numbers;
    numbers[end++] = sent[record + Sent.id];
    numbers[end++] = mask;
    for (let at = 0; at < bits.length; at++) if (mask & bits[at]) numbers[end++] = sent[record + Sent.columns + at];
    this.numbersEnd = end;
  }

  /** Adds the strings and bytes that differ to the row that comes next. False if there are none. */
  private addBlobs(location: number, record: number): boolean {
    const { store, blobs } = this;
    const [cluster, lane, before] = [clusterAt(location), laneAt(location), blobs.length];
    const sent = this.sent.blobs.get(record) ?? [];
    this.table.blobs.forEach((column, index) => {
      if (index < sent.length && store.blobs.equals(readNumber(store.arena, cluster, lane, column), sent[index]))
        return;
      sent[index] = readField(store, cluster, lane, column) as Blob;
      this.sent.blobs.set(record, sent);
      blobs.push([this.numbersEnd, column.name, sent[index]]);
    });
    return blobs.length > before;
  }
}

/** Puts in `row` the numbers of the row that starts at `start`, and returns where it ends. */
export function putNumbers(row: Row, { columns, bits }: Layout, numbers: Float64Array, start: number): number {
  const mask = numbers[start + 1];
  let end = start + 2;
  row.clear();
  row.id = numbers[start];
  for (let at = 0; at < bits.length; at++) {
    if ((mask & bits[at]) === 0) continue;
    const { index, kind } = columns[at];
    row.numbers[index] = numbers[end++];
    if (kind === Kind.geometry) row.givenGeometry |= 1 << index;
    else row.given[row.givenCount++] = index;
  }
  return end;
}
