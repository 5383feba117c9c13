// A table as storage sees it: where each column lies in a page, and where its state lies in the arena.
// Columns are sorted widest first, so that each is aligned at every page capacity.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { ColumnType, HotLane, Lane, Shape } from '../layout/clusters.js';
import { TableRecord } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { KeyMap } from '../memory/key-map.js';
import type { FieldType } from './field-types.js';
import { CATEGORY, type Encoding, encoding, FIELD_TYPES, Kind } from './field-types.js';
import { lookupKindOf } from './lookup-fields.js';
import { replicatedFields } from './replication.js';
import { type FullSchema, GEOMETRY_COLUMNS } from './schema.js';

export interface Column extends Encoding {
  /** In bytes per lane: the column starts `offset * capacity` bytes into a page. */
  readonly offset: number;
  readonly name: string;
  /** Its place in `Archetype.columns`, which start with the geometry. */
  readonly index: number;
  /** Stands for it in a set of columns. The last ones of a wide table share a bit. */
  readonly bit: number;
  readonly fieldType: FieldType;
  /** The axis that a coordinate lies along, or -1. */
  readonly axis: number;
  /** Whether packets send it to every observer, and it is no coordinate. A radius counts. */
  readonly isPublicField: boolean;
}

const LAST_COLUMN_BIT = 29;
/** It has more bits than any set of `Column.bit`s. */
export const ALL_COLUMNS = -1;

/** How many fields of each width follow the geometry. */
type WidthCounts = Readonly<Record<'doubles' | 'words' | 'halves' | 'bytes', number>>;

export class Archetype {
  readonly name: string;
  readonly schema: FullSchema;
  readonly ordinal: number;
  /** The table whose ghosts this one holds; or else itself. */
  readonly original: Archetype;
  readonly isGhost: boolean;
  /** `Shape` bits. */
  readonly shape: number;
  /** Its shape is 'none'. It is stored as a circle, whose columns cannot be named. */
  readonly isPlaceless: boolean;
  readonly isBox: boolean;
  readonly isF32: boolean;
  readonly axes: number;
  /** Geometry, then the category, then the fields as declared. */
  readonly columns: Column[] = [];
  /** The columns that users see. */
  readonly namedColumns: readonly Column[];
  readonly geometry: readonly Column[];
  readonly geometryCount: number;
  readonly category: Column;
  readonly fields: readonly Column[];
  readonly blobs: readonly Column[];
  /** The fields in `unique` or `index`. */
  readonly lookupColumns: readonly Column[];
  readonly widthCounts: WidthCounts;
  /** The bytes of one lane in a main page, and in a hot page. */
  readonly laneBytes: number;
  readonly hotLaneBytes: number;
  /** Copying an object that has every key is faster than adding them one by one. */
  readonly blankEntity: Readonly<Record<string, number>>;
  /** The column at each position of the last object of values. The next usually has its keys in the same order. */
  readonly lastColumns: Column[] = [];
  /** The address of its `TableRecord`. */
  record!: number;
  gridPartitions!: KeyMap;
  mergedPartitions!: KeyMap;
  oversizedPartitions!: KeyMap;
  /** A dropped table keeps its ordinal, with no entities. */
  isDropped = false;
  private readonly byName: Map<string, Column>;
  /** What `replicate` sends to everyone. */
  private readonly publicNames: ReadonlySet<string>;

  constructor(
    name: string,
    schema: FullSchema,
    ordinal: number,
    record: number,
    arena: Arena,
    heap: Heap,
    original?: Archetype,
  ) {
    this.original = original ?? this;
    this.isGhost = original !== undefined;
    this.name = name;
    this.schema = schema;
    this.ordinal = ordinal;
    this.bind(record, arena, heap);
    this.isPlaceless = schema.shape === 'none';
    this.isBox = schema.shape === 'box' || schema.shape === 'box3';
    this.isF32 = schema.precision === 'f32';
    this.axes = schema.shape === 'sphere' || schema.shape === 'box3' ? 3 : 2;
    this.shape = (this.isBox ? Shape.box : 0) | (this.axes === 3 ? Shape.is3D : 0) | (this.isF32 ? Shape.f32 : 0);

    this.publicNames = new Set(
      replicatedFields(schema.replicate).flatMap((field) => (field.to === 'all' ? field.name : [])),
    );

    const geometryBytes = this.isF32 ? 4 : 8;
    const geometry = encoding(Kind.geometry, this.isF32 ? ColumnType.lattice : ColumnType.f64, geometryBytes);
    this.geometry = GEOMETRY_COLUMNS[this.isPlaceless ? 'circle' : schema.shape].map((column, index) => {
      const isRadius = column === 'radius';
      const offset = Lane.geometry + index * geometryBytes;
      return this.addColumn(column, schema.precision, geometry, offset, isRadius ? -1 : index % this.axes);
    });

    this.geometryCount = this.geometry.length;

    const start = Lane.geometry + Math.ceil((this.geometry.length * geometryBytes) / 8) * 8;
    const { offsets, end } = packFields(schema, start);
    this.laneBytes = end;
    this.hotLaneBytes = HotLane.filter + this.geometryCount * 2;
    this.category = this.addColumn('category', 'u32', CATEGORY, Lane.category, -1);
    this.fields = Object.entries(schema.fields).map(([field, type]) =>
      this.addColumn(field, type, FIELD_TYPES[type], offsets.get(field) as number, -1),
    );
    this.blobs = this.fields.filter(({ kind }) => kind >= Kind.string);
    this.lookupColumns = this.fields.filter((field) => lookupKindOf(schema, field.name) !== 'absent');
    this.namedColumns = this.columns.slice(this.isPlaceless ? this.geometryCount : 0);
    this.blankEntity = Object.fromEntries([['id', 0], ...this.namedColumns.map((column) => [column.name, 0])]);
    this.byName = new Map(this.namedColumns.map((column) => [column.name, column]));

    const countOf = (width: number): number => this.fields.filter(({ bytes }) => bytes === width).length;
    this.widthCounts = { doubles: countOf(8), words: countOf(4), halves: countOf(2), bytes: countOf(1) };
  }

  /** Points the table at its record. A restore calls it again for a table that was declared after the snapshot. */
  bind(record: number, arena: Arena, heap: Heap): void {
    this.record = record;
    this.gridPartitions = new KeyMap(arena, heap, record + TableRecord.gridPartitions);
    this.mergedPartitions = new KeyMap(arena, heap, record + TableRecord.mergedPartitions);
    this.oversizedPartitions = new KeyMap(arena, heap, record + TableRecord.oversizedPartitions);
  }

  checkHasPlace(call: string): void {
    if (this.isPlaceless) fail('NO_PLACE', `${call} needs a position, and table '${this.name}' has the shape 'none'`);
  }

  findColumn(name: string): Column | undefined {
    return this.byName.get(name);
  }

  column(name: string): Column {
    return this.byName.get(name) ?? this.refuseUnknown(name);
  }

  private refuseUnknown(name: string): never {
    const known = this.namedColumns.map((column) => column.name).join(', ');
    return fail('UNKNOWN_FIELD', `table '${this.name}' has no field ${show(name)}; it has ${known}`);
  }

  private addColumn(
    name: string,
    fieldType: FieldType,
    { kind, type, bytes, min, max }: Encoding,
    offset: number,
    axis: number,
  ): Column {
    const column = {
      name,
      index: this.columns.length,
      bit: 1 << Math.min(this.columns.length, LAST_COLUMN_BIT),
      fieldType,
      kind,
      type,
      bytes,
      min,
      max,
      offset,
      axis,
      isPublicField: kind === Kind.geometry ? axis < 0 : this.publicNames.has(name),
    };
    this.columns.push(column);
    return column;
  }
}

/** Lays out the fields from `start`. */
function packFields(schema: FullSchema, start: number): { offsets: Map<string, number>; end: number } {
  const offsets = new Map<string, number>();
  const fields = Object.entries(schema.fields).map(([name, type]) => ({ name, bytes: FIELD_TYPES[type].bytes }));
  let end = start;
  for (const { name, bytes } of fields.sort((a, b) => b.bytes - a.bytes)) {
    offsets.set(name, end);
    end += bytes;
  }
  return { offsets, end };
}

/** What a batch needs to read and write a column. */
export type ColumnPlace = Pick<Column, 'offset' | 'type' | 'axis'>;

export const ID_COLUMN: ColumnPlace = { offset: HotLane.id, type: ColumnType.id, axis: -1 };
