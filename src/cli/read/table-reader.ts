// Reads the rows of one table into columns, and infers the table's schema.

import { type FieldType, GEOMETRY_COLUMNS, type Schema } from '../../index.js';
import type { Batch } from './batch.js';
import { INTEGER_RANGES, type Range } from './cells.js';
import { ColumnReader, type ColumnType } from './column-reader.js';
import { exactGeometry, explainNoGeometry, findColumn, findGeometry, type Geometry } from './geometry-columns.js';
import type { ReadOptions } from './options.js';
import { readParked } from './parked.js';
import type { RowSpaces } from './row-spaces.js';
import {
  EXPORT_COLUMNS,
  PARKED_COLUMN,
  quote,
  type Rows,
  refuseCell,
  refuseFile,
  renamed,
  type Source,
  SPACE_COLUMN,
} from './source.js';

/** The table that a file's batches go into. */
export interface TablePlan {
  readonly name: string;
  readonly rows: number;
  readonly schema: Schema;
  /** From each column of the table, `id` and `category` included, to its name in the file. */
  readonly columns: ReadonlyMap<string, string>;
  /** Whether the file declares the table, as an export does. */
  readonly isDeclared: boolean;
  readonly notes: readonly string[];
}

/** The schema that an exported file declares for a table, and the one that the world has for it already. */
export interface KnownSchemas {
  readonly declared?: Schema;
  readonly stored?: Schema;
}

const RESERVED_NAMES = ['id', 'category', 'count', '__proto__'];
/** The highest id that `spawn` lets its caller choose. */
export const MAX_CHOSEN_ID = 2 ** 52;
const CHOSEN_IDS: Range = [1, MAX_CHOSEN_ID];
/** Past this many rows, ids that repeat are found only when they are loaded. */
const MAX_REMEMBERED_IDS = 1 << 20;

export class TableReader {
  private geometry: Geometry;
  private readonly columns = new Map<string, ColumnReader>();
  /** The file's columns so far, including those that have no reader yet. */
  private readonly names = new Set<string>();
  private readonly fields: Record<string, FieldType>;
  /** Second readers of the columns whose type is given. They find bad rows before those can affect the other types. */
  private readonly checkers: ColumnReader[] = [];
  private readonly firstIds: number[] = [];
  private rows = 0;

  constructor(
    private readonly source: Source,
    private readonly name: string,
    names: readonly string[],
    private readonly options: ReadOptions,
    private readonly known: KnownSchemas,
    private readonly spaces: RowSpaces,
  ) {
    const shape = known.declared?.shape ?? source.shape ?? (known.stored?.shape === 'none' ? 'none' : undefined);
    if (shape !== undefined && (options.columns !== undefined || options.up === 'y')) {
      refuseFile(source.path, 'it says what its geometry is, so --columns and --up do not apply');
    }
    const found = shape === undefined ? findGeometry(names, options) : exactGeometry(shape);
    this.geometry = found ?? refuseFile(source.path, explainNoGeometry(names, options));
    if (known.stored !== undefined && known.stored.shape !== this.geometry.shape) {
      const shapes = `it holds the shape ${this.geometry.shape}, and the table ${quote(name)} has ${known.stored.shape}`;
      refuseFile(source.path, `${shapes}; name another table with --table`);
    }
    this.fields = { ...known.stored?.fields, ...known.declared?.fields };
    for (const [column, own] of this.geometry.columns) this.add(own, column === 'radius' ? 'f64' : 'coordinate');
  }

  get isStale(): boolean {
    return [...this.columns.values()].some((column) => column.isStale);
  }

  rewind(): void {
    this.rows = this.firstIds.length = 0;
    for (const column of this.columns.values()) column.rewind();
  }

  read(chunk: Rows): Batch {
    this.findLateRadius(chunk.names);
    for (const name of chunk.names) this.names.add(name);
    const notFields = [...EXPORT_COLUMNS, this.spaces.columnAmong(chunk.names)];
    for (const name of chunk.names) {
      if (!this.columns.has(name) && !notFields.includes(name)) this.add(name, this.typeOf(name));
    }
    const rows = this.options.skipped?.keepGood(chunk, (some) => this.readColumns(some, this.checkers)) ?? chunk;
    const batch = this.readColumns(rows, this.columns.values());
    const ids = batch.columns.get('id');
    if (ids instanceof Float64Array && this.rows < MAX_REMEMBERED_IDS) for (const id of ids) this.firstIds.push(id);
    this.rows += rows.cells.length;
    return batch;
  }

  plan(): TablePlan {
    const { shape } = this.geometry;
    const columns = new Map(this.geometry.columns);
    const geometryNames = [...columns.values()];
    const fields = { ...this.fields };
    const notes: string[] = [];
    this.checkReferencesToZero();
    for (const column of this.columns.values()) {
      const { name, filledCount, firstTextCell, type } = column;
      if (geometryNames.includes(name)) continue;
      if (filledCount === 0 && column.givenType === undefined) {
        const isUnexpected = this.known.declared === undefined && this.source.shape === undefined;
        if (isUnexpected) notes.push(`The column ${quote(name)} is empty, and was left out.`);
      } else if (this.isBuiltIn(column)) columns.set(name, name);
      else {
        if (this.mustBeBuiltIn(name)) this.refuseBuiltIn(name);
        const field = this.fieldOf(name);
        fields[field] = type;
        columns.set(field, name);
        if (field === renamed(name)) notes.push(`The column ${quote(name)} became the field ${quote(field)}.`);
        if (firstTextCell !== undefined) {
          notes.push(
            `${quote(field)} is text, since ${this.source.placeName} ${firstTextCell.place} has ${quote(firstTextCell.cell)}.`,
          );
        }
        if (filledCount < this.rows && type !== 'string' && type !== 'bytes') {
          notes.push(
            `Empty cells of ${quote(field)} are ${type === 'bool' ? 'false' : 0}: ${this.rows - filledCount}.`,
          );
        }
      }
    }
    for (const [field, stored] of Object.entries(this.known.stored?.fields ?? {})) {
      if (fields[field] === stored) continue;
      const types = `${quote(field)} would be ${fields[field]}, and the table ${quote(this.name)} has it as ${stored}`;
      refuseFile(this.source.path, `${types}; pass --types ${field}=${stored}, or name another table with --table`);
    }
    const schema = { ...this.known.declared, ...this.known.stored, shape, fields };
    return { name: this.name, rows: this.rows, schema, columns, isDeclared: this.known.declared !== undefined, notes };
  }

  private add(name: string, type: ColumnType | undefined): void {
    const newReader = (): ColumnReader => new ColumnReader(this.source, name, type, this.known.declared !== undefined);
    this.columns.set(name, newReader());
    if (type !== undefined && this.options.skipped !== undefined) this.checkers.push(newReader());
  }

  private readColumns(rows: Rows, readers: Iterable<ColumnReader>): Batch {
    const batch: Batch = {
      table: this.name,
      geometry: this.geometry.columns,
      places: new Float64Array(rows.places),
      columns: new Map(),
    };
    for (const reader of readers) {
      const values = reader.read(rows);
      if (values !== undefined) batch.columns.set(reader.name, values);
    }
    this.checkBodies(batch);
    if (rows.names.includes(PARKED_COLUMN))
      batch.columns.set(PARKED_COLUMN, readParked(this.source, rows, this.geometry.shape));
    const spaces = this.spaces.read(rows);
    if (spaces !== undefined) batch.columns.set(SPACE_COLUMN, spaces);
    return batch;
  }

  /** Lines of JSON may differ in their keys, so the first radius may come far into the file. */
  private findLateRadius(names: readonly string[]): void {
    const { shape, columns } = this.geometry;
    const isMissing = GEOMETRY_COLUMNS[shape].some((column) => !columns.has(column));
    const name = isMissing ? findColumn(names, 'radius') : undefined;
    if (name === undefined || this.columns.has(name)) return;
    this.geometry = { shape, columns: new Map(columns).set('radius', name) };
    this.add(name, 'f64');
  }

  private typeOf(name: string): FieldType | undefined {
    const { types = {} } = this.options;
    const chosen = findColumn(Object.keys(types), name);
    if (chosen !== undefined) return types[chosen];
    if (this.mustBeBuiltIn(name)) return undefined;
    const field = this.fieldOf(name);
    if (Object.hasOwn(this.fields, field)) return this.fields[field];
    // Only its values can show whether a column holds ids or categories.
    return RESERVED_NAMES.includes(name) ? undefined : this.source.types?.get(name);
  }

  /** The field that a column goes to: one that the table has, or else one of its own name if that is free. */
  private fieldOf(name: string): string {
    const taken: readonly string[] = [...RESERVED_NAMES, '', ...GEOMETRY_COLUMNS[this.geometry.shape]];
    let free = name;
    while (taken.includes(free) || (free !== name && this.names.has(free))) free = renamed(free);
    if (this.known.declared !== undefined || Object.hasOwn(this.fields, free)) return free;
    const isSame = (field: string): boolean => field.toLowerCase() === free.toLowerCase() && !this.columns.has(field);
    return Object.keys(this.fields).find(isSame) ?? free;
  }

  /** In an exported table, a bad cell must not silently turn every id or category into a field. */
  private mustBeBuiltIn(name: string): boolean {
    return this.known.declared !== undefined && (name === 'category' || (name === 'id' && !this.options.newIds));
  }

  private checkReferencesToZero(): void {
    if (this.columns.get('id')?.firstZeroPlace === undefined) return;
    for (const { name, type, firstZeroPlace } of this.columns.values()) {
      if (name === 'id' || type !== 'entity' || firstZeroPlace === undefined) continue;
      const problem = '0 could mean no entity, or the row whose id is 0; leave it empty, or number the rows from 1';
      refuseCell(this.source, firstZeroPlace, name, problem);
    }
  }

  private refuseBuiltIn(name: string): never {
    const expected =
      name === 'id' ? 'a whole number from 1 to 2^52, or empty; see --new-ids' : 'a whole number from 0 to 2^32 - 1';
    return refuseFile(this.source.path, `in the table ${quote(this.name)}, every ${name} must be ${expected}`);
  }

  /** Whether a column named `id` or `category` holds valid ids or categories. If not, it becomes a field. */
  private isBuiltIn(column: ColumnReader): boolean {
    // A row that someone has added to an export may leave its id empty, and gets a new one.
    if (column.name === 'id' && this.mustBeBuiltIn('id')) return column.fits(CHOSEN_IDS);
    if (column.filledCount < this.rows) return false;
    if (column.name === 'category') return column.fits(INTEGER_RANGES.u32);
    if (column.name !== 'id' || this.options.newIds || !column.fits(CHOSEN_IDS)) return false;
    const ids = new Float64Array(this.firstIds).sort();
    return ids.every((id, index) => id !== ids[index - 1]);
  }

  private checkBodies({ columns, places }: Batch): void {
    const valuesOf = (column: string): Float64Array =>
      columns.get(this.geometry.columns.get(column) ?? '') as Float64Array;
    for (const [column, name] of this.geometry.columns) {
      if (column !== 'radius' && !column.startsWith('max')) continue;
      const values = valuesOf(column);
      const lows = column === 'radius' ? undefined : valuesOf(column.replace('max', 'min'));
      const row = values.findIndex((value, at) => !(value >= (lows?.[at] ?? 0) && value < Infinity));
      if (row < 0) continue;
      const problem = lows === undefined ? 'is not a radius' : `is less than the minimum, ${lows[row]}`;
      refuseCell(this.source, places[row], name, `${values[row]} ${problem}`);
    }
  }
}
