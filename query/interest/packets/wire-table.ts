// A table as packets see it, and the records that spell out its values. Only `columns` are ever read, which is what
// keeps the fields outside `replicate` off the wire.

import { idAt, readNumber } from '../../../storage/entities/page.js';
import { Cluster } from '../../../storage/layout/clusters.js';
import { Scratch } from '../../../storage/layout/scratch.js';
import { type Archetype, type Column, Kind } from '../../../storage/schema/archetype.js';
import type { FieldType } from '../../../storage/schema/schema.js';
import type { Store } from '../../../storage/store.js';
import { Tag, UNROUNDED, WireType } from '../wire/format.js';
import { toZigzag, type Writer } from './writer.js';

/** Up to here, steps can be counted, doubled and added exactly. */
export const MAX_STEPS = 2 ** 51;

const NO_BYTES = new Uint8Array(0);

const WIRE_TYPES: Record<FieldType, WireType> = {
  i8: WireType.signed,
  u8: WireType.unsigned,
  i16: WireType.signed,
  u16: WireType.unsigned,
  i32: WireType.signed,
  u32: WireType.unsigned,
  f32: WireType.f32,
  f64: WireType.f64,
  bool: WireType.bool,
  entity: WireType.unsigned,
  string: WireType.string,
  bytes: WireType.bytes,
};

export const toSteps = (value: number, stepsPerUnit: number): number => Math.floor(value * stepsPerUnit + 0.5);

export class WireTable {
  readonly archetype: Archetype;
  readonly stepsPerUnit: number;
  /** The columns that a move writes. */
  readonly coordinates: readonly Column[];
  /** Answers of `findChanges`: the lanes in which a coordinate changed, and those in which anything else did. */
  movedLow = 0;
  movedHigh = 0;
  otherLow = 0;
  otherHigh = 0;
  /** The same for each column: a low word, then a high one. */
  private readonly changedLanes: Int32Array;
  private readonly store: Store;
  private readonly columns: readonly Column[];
  private readonly types: readonly WireType[];

  constructor(store: Store, archetype: Archetype) {
    this.store = store;
    this.archetype = archetype;
    this.stepsPerUnit = 1 / archetype.schema.positionStep;
    this.columns = archetype.columns.filter(({ stampOffset }) => stampOffset !== 0);
    this.types = this.columns.map(({ kind, fieldType }) =>
      kind === Kind.geometry ? WireType.geometry : WIRE_TYPES[fieldType],
    );
    this.coordinates = this.columns.filter(({ axis }) => axis >= 0);
    this.changedLanes = new Int32Array(this.columns.length * 2);
  }

  /** Finds the values in a cluster that are stamped later than `since`. */
  findChanges(cluster: number, since: number): void {
    const { kernels, scratchI32, i32 } = this.store.arena;
    const { columns, changedLanes } = this;
    this.otherLow = this.otherHigh = 0;
    for (let index = 0; index < columns.length; index++) {
      const isCoordinate = index < this.coordinates.length;
      // The coordinates share one stamp.
      if (index === 0 || !isCoordinate) kernels.lanesAfter(cluster, columns[index].stampOffset, since);
      changedLanes[index * 2] = scratchI32[Scratch.lanes] & i32[cluster + Cluster.occupancyLow];
      changedLanes[index * 2 + 1] = scratchI32[Scratch.lanes + 1] & i32[cluster + Cluster.occupancyHigh];
      if (isCoordinate) continue;
      this.otherLow |= changedLanes[index * 2];
      this.otherHigh |= changedLanes[index * 2 + 1];
    }
    this.movedLow = changedLanes[0];
    this.movedHigh = changedLanes[1];
  }

  writeDescription(out: Writer): void {
    const { archetype, columns } = this;
    out.u8(Tag.table);
    out.unsigned(archetype.ordinal);
    out.string(archetype.name);
    out.f64(archetype.schema.positionStep);
    for (const count of [archetype.axes, this.coordinates.length, columns.length]) out.u8(count);
    columns.forEach(({ name }, index) => {
      out.string(name);
      out.u8(this.types[index]);
    });
  }

  writeWhole(out: Writer, tag: Tag.enter | Tag.replace, cluster: number, lane: number): void {
    out.u8(tag);
    out.unsigned(idAt(this.store.arena, cluster, lane));
    out.unsigned(this.archetype.ordinal);
    for (let index = 0; index < this.columns.length; index++) this.writeValue(out, index, cluster, lane);
  }

  /** Writes the values that the last `findChanges` found. */
  writeChange(out: Writer, cluster: number, lane: number): void {
    const { columns, changedLanes } = this;
    out.u8(Tag.change);
    out.unsigned(idAt(this.store.arena, cluster, lane));
    let maskAt = 0;
    for (let index = 0; index < columns.length; index++) {
      if (index % 8 === 0) {
        maskAt = out.length;
        out.u8(0);
      }
      if ((changedLanes[index * 2 + (lane >> 5)] & (1 << lane)) === 0) continue;
      out.bytes[maskAt] |= 1 << (index % 8);
      this.writeValue(out, index, cluster, lane);
    }
  }

  private writeValue(out: Writer, index: number, cluster: number, lane: number): void {
    const { arena, blobs } = this.store;
    const value = readNumber(arena, cluster, lane, this.columns[index]);
    const type = this.types[index];
    if (type === WireType.geometry) {
      const steps = toSteps(value, this.stepsPerUnit);
      const isCountable = Math.abs(steps) <= MAX_STEPS;
      out.unsigned(isCountable ? toZigzag(steps) + 1 : UNROUNDED);
      if (!isCountable) out.f64(value);
    } else if (type === WireType.unsigned) out.unsigned(value);
    else if (type === WireType.signed) out.signed(value);
    else if (type === WireType.f32) out.f32(value);
    else if (type === WireType.f64) out.f64(value);
    else if (type === WireType.bool) out.u8(value);
    else if (type === WireType.string) out.string(blobs.readString(value));
    else out.blob(value === 0 ? NO_BYTES : blobs.view(value));
  }
}

export class WireTables {
  private readonly store: Store;
  private readonly byOrdinal: (WireTable | undefined)[] = [];

  constructor(store: Store) {
    this.store = store;
  }

  of(cluster: number): WireTable {
    const archetype = this.store.tableOf(cluster);
    const known = this.byOrdinal[archetype.ordinal];
    if (known?.archetype === archetype) return known;
    const table = new WireTable(this.store, archetype);
    this.byOrdinal[archetype.ordinal] = table;
    return table;
  }
}
