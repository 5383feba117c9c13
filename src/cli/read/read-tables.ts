// Reads a whole file as batches of checked rows, one table at a time, in memory that does not grow with the file.

import { parse } from 'node:path';
import { type Schema, World } from '../../index.js';
import type { Batch } from './batch.js';
import { isEmpty } from './cells.js';
import { findColumn } from './geometry-columns.js';
import type { ReadOptions } from './options.js';
import { quote, type Rows, refuseCell, refuseFile, SCHEMA_COLUMN, type Source, TABLE_COLUMN } from './source.js';
import { unguardText } from './spreadsheet.js';
import { type TablePlan, TableReader } from './table-reader.js';

export interface BatchSink {
  /** Called before each pass. A second pass is needed when a column turns out to be text far into the file. */
  start(): void;
  add(batch: Batch): void;
  onProgress?(bytes: number): void;
}

export interface FilePlan {
  readonly tables: TablePlan[];
  /** That of the world which the file was exported from. */
  readonly cellSize?: number;
}

/** What an exported file says of its tables. */
class Declarations {
  readonly schemas = new Map<string, Schema>();
  cellSize: number | undefined;
  private isComplete = false;

  constructor(private readonly source: Source) {}

  /** A table is declared in its first row, unless someone has sorted the rows since. */
  async find(table: string, rows: Rows): Promise<Schema | undefined> {
    if (!rows.names.includes(TABLE_COLUMN)) return undefined;
    this.collect(rows);
    if (!this.schemas.has(table) && !this.isComplete) {
      for await (const other of this.source.chunks()) this.collect(other);
      this.isComplete = true;
    }
    return this.schemas.get(table);
  }

  private collect(rows: Rows): void {
    const index = rows.names.indexOf(SCHEMA_COLUMN);
    for (const [at, row] of rows.cells.entries()) {
      if (isEmpty(row[index])) continue;
      const table = tableOf(this.source, row[rows.names.indexOf(TABLE_COLUMN)]);
      try {
        const { cellSize, ...schema } = JSON.parse(String(row[index]));
        this.schemas.set(table, new World({ cellSize }).table(table, schema as Schema).schema);
        this.cellSize ??= cellSize;
      } catch (error) {
        refuseCell(this.source, rows.places[at], SCHEMA_COLUMN, (error as Error).message);
      }
    }
  }
}

function tableOf(source: Source, cell: unknown): string {
  const name = String(cell ?? '');
  return (source.isUntyped ? unguardText(name) : name) || parse(source.path).name;
}

function splitByTable(source: Source, rows: Rows): Map<string, Rows> {
  const index = rows.names.indexOf(TABLE_COLUMN);
  if (index < 0 && rows.cells.length > 0) return new Map([[tableOf(source, ''), rows]]);
  const tables = new Map<string, Rows>();
  for (const [at, row] of rows.cells.entries()) {
    const table = tableOf(source, row[index]);
    const own = tables.get(table) ?? { names: rows.names, cells: [], places: [] };
    own.cells.push(row);
    own.places.push(rows.places[at]);
    tables.set(table, own);
  }
  return tables;
}

export async function readTables(
  source: Source,
  options: ReadOptions,
  sink: BatchSink,
  storedSchemas: ReadonlyMap<string, Schema> = new Map(),
): Promise<FilePlan> {
  const readers = new Map<string, TableReader>();
  const declarations = new Declarations(source);
  const createReader = async (table: string, rows: Rows): Promise<TableReader> => {
    if (options.table !== undefined && readers.size > 0)
      refuseFile(source.path, 'it holds several tables; omit --table');
    const name = options.table ?? table;
    const known = { declared: await declarations.find(table, rows), stored: storedSchemas.get(name) };
    return new TableReader(source, name, rows.names, options, known);
  };
  do {
    sink.start();
    for (const reader of readers.values()) reader.rewind();
    for await (const chunk of source.chunks((bytes) => sink.onProgress?.(bytes))) {
      for (const [table, rows] of splitByTable(source, chunk)) {
        const reader = readers.get(table) ?? (await createReader(table, rows));
        readers.set(table, reader);
        sink.add(reader.read(rows));
      }
    }
  } while ([...readers.values()].some((reader) => reader.isStale));

  const tables = [...readers.values()].map((reader) => reader.plan());
  if (tables.length === 0)
    refuseFile(source.path, `it has no ${source.placeName === 'line' ? 'row' : source.placeName}s`);
  const names = tables.flatMap(({ columns }) => [...columns.values()]);
  const unknown = Object.keys(options.types ?? {}).find((name) => findColumn(names, name) === undefined);
  if (unknown !== undefined) refuseFile(source.path, `--types names ${quote(unknown)}, and there is no such column`);
  return { tables, cellSize: declarations.cellSize };
}
