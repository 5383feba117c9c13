// A table as packets see it. Only the columns listed here are ever read, which keeps all others off the wire.

import type { Blob } from '../../../storage/memory/blobs.js';
import type { Archetype, Column } from '../../../storage/schema/archetype.js';
import type { FieldType } from '../../../storage/schema/field-types.js';
import { type Audience, replicatedFields } from '../../../storage/schema/replication.js';
import { Order, WIRE_TYPE_BITS, WireType } from '../wire/format.js';
import { toSteps } from '../wire/prediction.js';
import type { BitWriter } from './bit-writer.js';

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

export interface WireColumn {
  readonly source: Column;
  readonly type: WireType;
  /** 0 unless the column is stepped. */
  readonly step: number;
  readonly stepsPerUnit: number;
  /** Whether it is an `entity` field, whose value depends on who is looking. */
  readonly isReference: boolean;
}

function wireColumn(source: Column, step: number): WireColumn {
  const type = step > 0 ? WireType.stepped : WIRE_TYPES[source.fieldType];
  return { source, type, step, stepsPerUnit: 1 / step, isReference: source.fieldType === 'entity' };
}

export class WireTable {
  readonly archetype: Archetype;
  /** What everyone gets: the coordinates, then the radius and the stepped fields, then the other fields. */
  readonly columns: readonly WireColumn[];
  readonly coordinateCount: number;
  /** How many of the first columns are stepped, the coordinates included. */
  readonly steppedCount: number;
  /** The indices of the references among the columns. */
  readonly references: readonly number[];
  /** The group's fields, and then the owner's. */
  readonly privateColumns: readonly WireColumn[];
  readonly groupCount: number;
  readonly tolerance: number;
  /** The same for two versions of a table that a replica cannot tell apart. */
  readonly signature: string;

  constructor(archetype: Archetype) {
    const { schema, isPlaceless } = archetype;
    const geometry = isPlaceless ? [] : archetype.geometry;
    const fieldsFor = (audience: Audience): WireColumn[] =>
      replicatedFields(schema.replicate)
        .filter(({ to }) => to === audience)
        .map(({ name, step }) => wireColumn(archetype.column(name), step));
    const all = [...geometry.map((column) => wireColumn(column, schema.positionStep)), ...fieldsFor('all')];
    const stepped = all.filter(({ step }) => step > 0);
    this.archetype = archetype;
    this.columns = [...stepped, ...all.filter(({ step }) => step === 0)];
    this.coordinateCount = archetype.isBox || isPlaceless ? geometry.length : archetype.axes;
    this.steppedCount = stepped.length;
    this.references = this.columns.flatMap(({ isReference }, index) => (isReference ? [index] : []));
    this.privateColumns = [...fieldsFor('group'), ...fieldsFor('owner')];
    this.groupCount = fieldsFor('group').length;
    this.tolerance = schema.tolerance;
    this.signature = JSON.stringify([
      archetype.name,
      this.tolerance,
      this.groupCount,
      ...[this.columns, this.privateColumns].map((columns) =>
        columns.map(({ source, type, step, isReference }) => [source.name, type, step, isReference]),
      ),
    ]);
  }

  writeDescription(out: BitWriter): void {
    const { name, axes, isBox, isPlaceless } = this.archetype;
    out.string(name);
    for (const flag of [axes === 3, isBox, this.tolerance > 0, isPlaceless]) out.flag(flag);
    writeColumns(out, this.columns);
  }
}

export function writeColumns(out: BitWriter, columns: readonly WireColumn[]): void {
  out.unsigned(columns.length, Order.small);
  let lastStep = 0;
  for (const { source, type, step } of columns) {
    out.string(source.name);
    out.bits(type, WIRE_TYPE_BITS);
    if (type !== WireType.stepped) continue;
    out.flag(step !== lastStep);
    if (step !== lastStep) out.f64(step);
    lastStep = step;
  }
}

/** Writes a value whole, with no prediction. */
export function writeValue(out: BitWriter, { type, stepsPerUnit }: WireColumn, value: number | Blob): void {
  if (typeof value === 'string') out.string(value);
  else if (typeof value !== 'number') out.blob(value);
  else if (type === WireType.unsigned) out.unsigned(value, Order.value);
  else if (type === WireType.signed) out.signed(value, Order.value);
  else if (type === WireType.f32) out.f32(value);
  else if (type === WireType.f64) out.f64(value);
  else if (type === WireType.bool) out.bits(value, 1);
  else out.steps(toSteps(value, stepsPerUnit), value, 0, Order.value);
}
