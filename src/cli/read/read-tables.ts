// Reads a whole file as batches of checked rows, one table at a time, in memory that does not grow with the file.

import type { Schema } from '../../index.js';
import type { MetaEntry } from '../json/meta-json.js';
import type { Batch } from './batch.js';
import { Declarations, findRowsWithoutEntity, readMeta, tableNameOf } from './declarations.js';
import { findColumn } from './geometry-columns.js';
import type { ReadOptions } from './options.js';
import { RowSpaces } from './row-spaces.js';
import { quote, type Rows, refuseFile, type Source, stemOf, TABLE_COLUMN } from './source.js';
import { type TablePlan, TableReader } from './table-reader.js';

export interface BatchSink {
  /** Called before each pass. A second pass is needed when a column turns out to be text far into the file. */
  start(): void;
  add(batch: Batch): void;
  addMeta?(entries: MetaEntry[]): void;
  onProgress?(bytes: number): void;
}

export interface FilePlan {
  readonly tables: TablePlan[];
  /** The version that the file declares for each table, by the table's name in the world. */
  readonly versions: ReadonlyMap<string, number>;
  /** The spaces that the file declares or names, and the one for the rows that name none. */
  readonly spaces: readonly string[];
  readonly defaultSpace: string;
  /** The settings of the exported world. */
  readonly cellSize?: number;
  readonly nextId?: number;
}

function splitByTable(source: Source, rows: Rows, defaultTable: string): Map<string, Rows> {
  const index = rows.names.indexOf(TABLE_COLUMN);
  if (index < 0 && rows.cells.length > 0) return new Map([[defaultTable, rows]]);
  const hasNoEntity = findRowsWithoutEntity(rows.names);
  const tables = new Map<string, Rows>();
  for (const [at, row] of rows.cells.entries()) {
    if (hasNoEntity(row)) continue;
    const table = tableNameOf(source, row[index]) || defaultTable;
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
  const defaultTable = stemOf(source.path);
  const declarations = new Declarations(source, defaultTable);
  const spaces = new RowSpaces(source, options);
  const addReader = (table: string, names: readonly string[], declared: Schema | undefined): TableReader => {
    if (options.table !== undefined && readers.size > 0)
      refuseFile(source.path, 'it holds several tables; omit --table');
    const name = options.table ?? table;
    const reader = new TableReader(source, name, names, options, { declared, stored: storedSchemas.get(name) }, spaces);
    readers.set(table, reader);
    return reader;
  };
  let hasMeta = false;
  do {
    sink.start();
    for (const reader of readers.values()) reader.rewind();
    for await (const chunk of source.chunks((bytes) => sink.onProgress?.(bytes))) {
      declarations.collect(chunk);
      spaces.collectDeclared(chunk);
      const meta = readMeta(source, chunk);
      if (meta.length > 0) {
        hasMeta = true;
        sink.addMeta?.(meta);
      }
      for (const [table, rows] of splitByTable(source, chunk, defaultTable)) {
        const reader = readers.get(table) ?? addReader(table, rows.names, await declarations.find(table, rows));
        sink.add(reader.read(rows));
      }
    }
  } while ([...readers.values()].some((reader) => reader.isStale));

  const { schemas, cellSize, nextId } = declarations;
  // A table that is declared and has no rows has no reader yet.
  const tables = [...new Set([...schemas.keys(), ...readers.keys()])].map((table) =>
    (readers.get(table) ?? addReader(table, [], schemas.get(table))).plan(),
  );
  const firstBad = tables.every(({ rows }) => rows === 0) ? options.skipped?.list()[0] : undefined;
  if (firstBad !== undefined) refuseFile(source.path, `it has no good rows; the first bad one is ${firstBad.message}`);
  if (tables.length === 0 && !hasMeta && nextId === undefined)
    refuseFile(source.path, `it has no ${source.placeName === 'line' ? 'row' : source.placeName}s`);
  const names = tables.flatMap(({ columns }) => [...columns.values()]);
  const unknown = Object.keys(options.types ?? {}).find((name) => findColumn(names, name) === undefined);
  if (unknown !== undefined) refuseFile(source.path, `--types names ${quote(unknown)}, and there is no such column`);
  const versions = new Map([...declarations.versions].map(([table, version]) => [options.table ?? table, version]));
  spaces.check();
  return { tables, versions, spaces: spaces.list, defaultSpace: spaces.defaultName, cellSize, nextId };
}
