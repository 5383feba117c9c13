// A table as storage sees it: where each column lies in a page, and where its state lies in the arena.
// Columns are sorted widest first, so that each is aligned at every page capacity.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { ColumnType, Lane, Shape } from '../layout/clusters.js';
import { TableRecord } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { KeyMap } from '../memory/key-map.js';
import { replicatedFields } from './replication.js';
import { type FieldType, type FullSchema, GEOMETRY_COLUMNS } from './schema.js';

export const enum Kind {
  geometry,
  category,
  integer,
  float,
  bool,
  string,
  bytes,
}

export interface Column {
  /** In bytes per lane: the column starts `offset * capacity` bytes into a page. */
  readonly offset: number;
  readonly bytes: number;
  readonly name: string;
  /** Its place in `Archetype.columns`, which start with the geometry. */
  readonly index: number;
  readonly kind: Kind;
  readonly fieldType: FieldType;
  readonly type: ColumnType;
  /** The axis that a coordinate lies along, or -1. */
  readonly axis: number;
  /** The range of an integer. */
  readonly min: number;
  readonly max: number;
  /** The column that records when a value that packets carry last changed, or 0. */
  readonly stampOffset: number;
}

/** How many columns of each width follow the geometry: the fields, and the stamps of those that are replicated. */
type WidthCounts = Readonly<Record<'doubles' | 'words' | 'halves' | 'bytes', number>>;

type Encoding = Pick<Column, 'kind' | 'type' | 'bytes' | 'min' | 'max'>;

function encoding(kind: Kind, type: ColumnType, bytes: number, min = -Infinity, max = Infinity): Encoding {
  return { kind, type, bytes, min, max };
}

const ENCODINGS: Record<FieldType, Encoding> = {
  i8: encoding(Kind.integer, ColumnType.i8, 1, -(2 ** 7), 2 ** 7 - 1),
  u8: encoding(Kind.integer, ColumnType.u8, 1, 0, 2 ** 8 - 1),
  i16: encoding(Kind.integer, ColumnType.i16, 2, -(2 ** 15), 2 ** 15 - 1),
  u16: encoding(Kind.integer, ColumnType.u16, 2, 0, 2 ** 16 - 1),
  i32: encoding(Kind.integer, ColumnType.i32, 4, -(2 ** 31), 2 ** 31 - 1),
  u32: encoding(Kind.integer, ColumnType.u32, 4, 0, 2 ** 32 - 1),
  f32: encoding(Kind.float, ColumnType.f32, 4),
  f64: encoding(Kind.float, ColumnType.f64, 8),
  bool: encoding(Kind.bool, ColumnType.u8, 1, 0, 1),
  entity: encoding(Kind.integer, ColumnType.f64, 8, 0, Number.MAX_SAFE_INTEGER),
  string: encoding(Kind.string, ColumnType.i32, 4),
  bytes: encoding(Kind.bytes, ColumnType.i32, 4),
};
const CATEGORY = encoding(Kind.category, ColumnType.u32, 4, -(2 ** 31), 2 ** 32 - 1);
const STAMP_BYTES = 4;

export class Archetype {
  readonly name: string;
  readonly schema: FullSchema;
  readonly ordinal: number;
  /** `Shape` bits. */
  readonly shape: number;
  readonly isBox: boolean;
  readonly isF32: boolean;
  readonly axes: number;
  /** Geometry, then the category, then the fields as declared. */
  readonly columns: Column[] = [];
  readonly geometry: readonly Column[];
  readonly geometryCount: number;
  readonly geometryOffset: number;
  readonly category: Column;
  readonly fields: readonly Column[];
  readonly blobs: readonly Column[];
  readonly widthCounts: WidthCounts;
  /** The stamp columns behind `Column.stampOffset`. */
  readonly stampOffsets: readonly number[];
  /** Those, and the stamps of the entity as a whole. */
  readonly allStampOffsets: readonly number[];
  /** Those of them that not every table has. */
  readonly fieldStampOffsets: readonly number[];
  readonly laneBytes: number;
  /** Copying an object that has every key is faster than adding them one by one. */
  readonly blankEntity: Readonly<Record<string, number>>;
  /** The column at each position of the last object of values. The next usually has its keys in the same order. */
  readonly lastColumns: Column[] = [];
  /** The address of its `TableRecord`. */
  record!: number;
  gridPartitions!: KeyMap;
  oversizedPartitions!: KeyMap;
  /** A dropped table keeps its ordinal, with no entities. */
  isDropped = false;
  private readonly byName: Map<string, Column>;

  constructor(name: string, schema: FullSchema, ordinal: number, record: number, arena: Arena, heap: Heap) {
    this.name = name;
    this.schema = schema;
    this.ordinal = ordinal;
    this.bind(record, arena, heap);
    this.isBox = schema.shape === 'box' || schema.shape === 'box3';
    this.isF32 = schema.precision === 'f32';
    this.axes = schema.shape === 'sphere' || schema.shape === 'box3' ? 3 : 2;
    this.shape = (this.isBox ? Shape.box : 0) | (this.axes === 3 ? Shape.is3D : 0) | (this.isF32 ? Shape.f32 : 0);

    const geometryBytes = this.isF32 ? 4 : 8;
    const geometryStart = schema.shape === 'box3' ? Lane.box3Geometry : Lane.geometry;
    const geometry = encoding(Kind.geometry, this.isF32 ? ColumnType.lattice : ColumnType.f64, geometryBytes);
    this.geometry = GEOMETRY_COLUMNS[schema.shape].map((column, index) => {
      const isRadius = column === 'radius';
      const stampOffset = isRadius ? Lane.resizedAt : Lane.movedAt;
      const offset = geometryStart + index * geometryBytes;
      return this.addColumn(column, schema.precision, geometry, offset, stampOffset, isRadius ? -1 : index % this.axes);
    });

    this.geometryCount = this.geometry.length;
    this.geometryOffset = geometryStart;

    const start = geometryStart + Math.ceil((this.geometry.length * geometryBytes) / 8) * 8;
    const { offsets, stamps, end } = packFields(schema, start);
    this.laneBytes = end;
    this.category = this.addColumn('category', 'u32', CATEGORY, Lane.category, stamps.get('category') ?? 0, -1);
    this.fields = Object.entries(schema.fields).map(([field, type]) =>
      this.addColumn(field, type, ENCODINGS[type], offsets.get(field) as number, stamps.get(field) ?? 0, -1),
    );
    this.blobs = this.fields.filter(({ kind }) => kind >= Kind.string);
    this.blankEntity = Object.fromEntries([['id', 0], ...this.columns.map((column) => [column.name, 0])]);
    this.byName = new Map(this.columns.map((column) => [column.name, column]));

    this.fieldStampOffsets = [...stamps.values()];
    this.stampOffsets = [Lane.movedAt, Lane.resizedAt, ...this.fieldStampOffsets];
    this.allStampOffsets = [Lane.arrivedAt, Lane.changedAt, Lane.bornAt, ...this.stampOffsets];
    const countOf = (width: number): number => this.fields.filter(({ bytes }) => bytes === width).length;
    this.widthCounts = { doubles: countOf(8), words: countOf(4) + stamps.size, halves: countOf(2), bytes: countOf(1) };
  }

  /** A restore moves the record of a table that is younger than the snapshot. */
  bind(record: number, arena: Arena, heap: Heap): void {
    this.record = record;
    this.gridPartitions = new KeyMap(arena, heap, record + TableRecord.gridPartitions);
    this.oversizedPartitions = new KeyMap(arena, heap, record + TableRecord.oversizedPartitions);
  }

  findColumn(name: string): Column | undefined {
    return this.byName.get(name);
  }

  column(name: string): Column {
    return this.byName.get(name) ?? this.refuseUnknown(name);
  }

  private refuseUnknown(name: string): never {
    const known = this.columns.map((column) => column.name).join(', ');
    return fail('UNKNOWN_FIELD', `table '${this.name}' has no field ${show(name)}; it has ${known}`);
  }

  private addColumn(
    name: string,
    fieldType: FieldType,
    { kind, type, bytes, min, max }: Encoding,
    offset: number,
    stampOffset: number,
    axis: number,
  ): Column {
    const column = {
      name,
      index: this.columns.length,
      fieldType,
      kind,
      type,
      bytes,
      min,
      max,
      offset,
      stampOffset,
      axis,
    };
    this.columns.push(column);
    return column;
  }
}

/** Lays out the fields, and a stamp for each replicated one, from `start`. */
function packFields(
  schema: FullSchema,
  start: number,
): { offsets: Map<string, number>; stamps: Map<string, number>; end: number } {
  const offsets = new Map<string, number>();
  const stamps = new Map<string, number>();
  const parts = [
    ...Object.entries(schema.fields).map(([name, type]) => ({ name, into: offsets, bytes: ENCODINGS[type].bytes })),
    ...replicatedFields(schema.replicate).map(({ name }) => ({ name, into: stamps, bytes: STAMP_BYTES })),
  ];
  let end = start;
  for (const { name, into, bytes } of parts.sort((a, b) => b.bytes - a.bytes)) {
    into.set(name, end);
    end += bytes;
  }
  return { offsets, stamps, end };
}

/** What a batch needs to read and write a column. */
export type ColumnPlace = Pick<Column, 'offset' | 'type' | 'axis'>;

export const ID_COLUMN: ColumnPlace = { offset: Lane.id, type: ColumnType.f64, axis: -1 };
