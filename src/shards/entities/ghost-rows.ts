// Ghosts' values in bulk. They are exact, and a neighbour is sent only those that differ from what it has.

import { grown } from '../../../storage/base/arrays.js';
import { readNumber } from '../../../storage/entities/page.js';
import type { Row } from '../../../storage/entities/row.js';
import { readField } from '../../../storage/entities/values.js';
import { Limit } from '../../../storage/layout/clusters.js';
import { clusterAt, highBit, laneAt, listLanes, lowBit } from '../../../storage/layout/lanes.js';
import type { Blob } from '../../../storage/memory/blobs.js';
import { ALL_COLUMNS, type Archetype, type Column } from '../../../storage/schema/archetype.js';
import { Kind } from '../../../storage/schema/field-types.js';
import type { Store } from '../../../storage/store.js';
import { byName } from '../realm/charter.js';
import type { GhostRows } from '../realm/protocol.js';
import type { MoveWriter } from './move-coding.js';
import { SentRecord, SentValues } from './sent-values.js';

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
  /** The bit of each in a `Mask`. */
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

/** For each lane that is being compared: its number, its entity's record, and the `Mask` of what differed. */
const lanes = new Int32Array(Limit.lanes);
const records = new Int32Array(Limit.lanes);
const masks = new Int32Array(Limit.lanes);

/** `place` is where a record has the column. It compares bits, so -0 and NaN count. */
function compareColumn(values: BigInt64Array, count: number, sent: BigInt64Array, place: number, bit: number): void {
  for (let n = 0; n < count; n++) {
    const value = values[n];
    const at = (records[n] + place) | 0;
    if (value === sent[at]) continue;
    sent[at] = value;
    masks[n] |= bit;
  }
}

/** Collects the rows of one table in one space, and adds its plain moves to `moves`. */
export class RowWriter {
  readonly sent: SentValues;
  private readonly store: Store;
  private readonly table: Archetype;
  private readonly layout: Layout;
  private readonly moves: MoveWriter;
  private numbers = new Float64Array(256);
  private numbersEnd = 0;
  private blobs: [start: number, column: string, value: Blob][] = [];

  constructor(store: Store, table: Archetype, moves: MoveWriter) {
    this.store = store;
    this.table = table;
    this.layout = layoutOf(table);
    this.sent = new SentValues(this.layout.columns.length);
    this.moves = moves;
  }

  /** For an entity that `sent` does not have. */
  addWhole(id: number, location: number): void {
    const [cluster, lane, record] = [clusterAt(location), laneAt(location), this.sent.add(id)];
    records[0] = record;
    this.compare(cluster, lowBit(lane), highBit(lane), 1, ALL_COLUMNS);
    this.addBlobs(cluster, lane, record);
    this.addRow(Mask.whole, record);
  }

  /** For some lanes of a cluster, whose entities `sent` has. Only coordinates and `written` columns may differ. */
  addChanges(cluster: number, low: number, high: number, written: number): void {
    const { table, sent } = this;
    const { arena } = this.store;
    const count = listLanes(low, high, lanes);
    sent.findAll(cluster, lanes, arena.scratchIds(arena.kernels.copyLaneIds(cluster, low, high)), records);
    this.compare(cluster, low, high, count, written);
    // A box's centre would not give its exact corners.
    if (!table.isBox) this.addMoves(count);
    const mayHaveBlobs = table.blobs.some(({ bit }) => bit & written);
    for (let n = 0; n < count; n++) {
      const hasBlobs = mayHaveBlobs && this.addBlobs(cluster, lanes[n], records[n]);
      if (masks[n] !== 0 || hasBlobs) this.addRow(masks[n], records[n]);
    }
  }

  /** The arrays are valid until more is added. Undefined if there is nothing. */
  take(space: string): GhostRows | undefined {
    const { table, blobs, numbersEnd } = this;
    this.sent.tidy();
    if (numbersEnd === 0) return undefined;
    [this.numbersEnd, this.blobs] = [0, []];
    return [table.name, space, this.numbers.subarray(0, numbersEnd), blobs];
  }

  /** Brings the numbers of the first `count` of `records` up to date with those lanes, and fills in their `masks`. */
  private compare(cluster: number, low: number, high: number, count: number, written: number): void {
    const { arena } = this.store;
    const { columns, bits: maskBits } = this.layout;
    masks.fill(0, 0, count);
    // A teleport counts as a write of every column.
    if (written === ALL_COLUMNS) this.compareJumps(count);
    for (let at = 0; at < columns.length; at++) {
      const { type, offset, axis, bit } = columns[at];
      if (axis < 0 && (bit & written) === 0) continue;
      arena.kernels.copyLaneValues(cluster, low, high, type, offset, axis);
      compareColumn(arena.copiedBits, count, this.sent.bits, SentRecord.columns + at, maskBits[at]);
    }
  }

  private compareJumps(count: number): void {
    const { jumps } = this.store;
    const sent = this.sent.numbers;
    const hasJumps = !jumps.isEmpty;
    for (let n = 0; n < count; n++) {
      const jumpMark = hasJumps ? jumps.markOf(sent[records[n] + SentRecord.id]) : 0;
      if (jumpMark !== sent[records[n] + SentRecord.jumpMark]) masks[n] = Mask.jump | Mask.position;
      sent[records[n] + SentRecord.jumpMark] = jumpMark;
    }
  }

  /** Adds the plain moves among the first `count` of `records`, and takes them off their `masks`. */
  private addMoves(count: number): void {
    const { moves } = this;
    const sent = this.sent.numbers;
    for (let n = 0; n < count; n++) {
      if ((masks[n] & (Mask.position | Mask.jump)) !== Mask.position) continue;
      const record = records[n];
      const hint = sent[record + SentRecord.lastMove] | 0;
      sent[record + SentRecord.lastMove] = moves.add(hint, sent, record + SentRecord.id, record + SentRecord.columns);
      masks[n] ^= Mask.position;
    }
  }

  private addRow(mask: number, record: number): void {
    const { bits } = this.layout;
    let end = this.numbersEnd;
    if (end + 2 + bits.length > this.numbers.length) this.numbers = grown(this.numbers, end + 2 + bits.length);
    const { numbers } = this;
    const sent = this.sent.numbers;
    numbers[end++] = sent[record + SentRecord.id];
    numbers[end++] = mask;
    for (let at = 0; at < bits.length; at++)
      if (mask & bits[at]) numbers[end++] = sent[record + SentRecord.columns + at];
    this.numbersEnd = end;
  }

  /** Adds the strings and bytes that differ to the row that comes next. False if there are none. */
  private addBlobs(cluster: number, lane: number, record: number): boolean {
    const { store, blobs } = this;
    const before = blobs.length;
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
