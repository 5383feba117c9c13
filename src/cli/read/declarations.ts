// What an exported file holds besides entities: the schemas of its tables, its world's settings, and `meta`.

import { type Schema, World } from '../../index.js';
import { type MetaEntry, parseMetaEntry } from '../json/meta-json.js';
import { isEmpty } from './cells.js';
import { type Cell, type Rows, refuseCell, SCHEMA_COLUMN, type Source, SPACE_COLUMN, TABLE_COLUMN } from './source.js';
import { unescapeFromSpreadsheet } from './spreadsheet.js';

/** In a row with no entity, one entry of `meta`. In other rows it is a column like any other. */
export const META_COLUMN = '$meta';
const DESCRIBING_COLUMNS = [TABLE_COLUMN, SCHEMA_COLUMN, META_COLUMN, SPACE_COLUMN];

/** The name in a cell of `$table` or `$space`, which may be empty. */
export function tableNameOf(source: Source, cell: Cell): string {
  const name = String(cell ?? '');
  return source.isUntyped ? unescapeFromSpreadsheet(name) : name;
}

/** Returns a test for the rows that only declare something, or only hold an entry of `meta`. */
export function findRowsWithoutEntity(names: readonly string[]): (row: Cell[]) => boolean {
  const [table, schema, meta, space] = DESCRIBING_COLUMNS.map((name) => names.indexOf(name));
  const isFilled = (row: Cell[], index: number): boolean => index >= 0 && !isEmpty(row[index]);
  return (row) =>
    table >= 0 &&
    (isFilled(row, schema) || isFilled(row, meta) || isFilled(row, space)) &&
    row.every((cell, index) => isEmpty(cell) || DESCRIBING_COLUMNS.includes(names[index]));
}

export function parseCell<T>(source: Source, place: number, column: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    return refuseCell(source, place, column, (error as Error).message);
  }
}

export function readMeta(source: Source, { names, cells, places }: Rows): MetaEntry[] {
  const index = names.indexOf(META_COLUMN);
  if (index < 0) return [];
  const hasNoEntity = findRowsWithoutEntity(names);
  return cells.flatMap((row, at) =>
    isEmpty(row[index]) || !hasNoEntity(row)
      ? []
      : [parseCell(source, places[at], META_COLUMN, () => parseMetaEntry(String(row[index])))],
  );
}

export class Declarations {
  /** In the order of the file. */
  readonly schemas = new Map<string, Schema>();
  /** By table, the `version` of its migrations. Exports of 0.2.1 have none. */
  readonly versions = new Map<string, number>();
  /** The settings of the exported world. Exports of 0.2.1 have no `nextId`. */
  cellSize: number | undefined;
  nextId: number | undefined;
  /** Checks the schemas, and fills in their defaults. */
  private checker: World | undefined;
  private isComplete = false;

  constructor(
    private readonly source: Source,
    /** The table of the rows that name none. */
    private readonly defaultTable: string,
  ) {}

  /** A table is declared in its first row, unless someone has sorted the rows since. */
  async find(table: string, rows: Rows): Promise<Schema | undefined> {
    if (!rows.names.includes(TABLE_COLUMN)) return undefined;
    if (!this.schemas.has(table) && !this.isComplete) {
      for await (const other of this.source.chunks()) this.collect(other);
      this.isComplete = true;
    }
    return this.schemas.get(table);
  }

  collect({ names, cells, places }: Rows): void {
    const [tableIndex, index] = [names.indexOf(TABLE_COLUMN), names.indexOf(SCHEMA_COLUMN)];
    if (tableIndex < 0 || index < 0) return;
    for (const [at, row] of cells.entries()) {
      if (isEmpty(row[index])) continue;
      const table = tableNameOf(this.source, row[tableIndex]) || this.defaultTable;
      parseCell(this.source, places[at], SCHEMA_COLUMN, () => this.declare(table, String(row[index])));
    }
  }

  private declare(table: string, text: string): void {
    const { cellSize, nextId, version, ...schema } = JSON.parse(text);
    this.checker ??= new World({ cellSize });
    this.cellSize ??= cellSize;
    if (nextId !== undefined) {
      if (!Number.isSafeInteger(nextId) || nextId < 1) throw new Error('nextId must be a whole number from 1 up');
      this.nextId = Math.max(this.nextId ?? 1, nextId);
    }
    // A world with no tables declares only its settings.
    if (Object.keys(schema).length === 0) return;
    if (schema.persist === false) throw new Error('a table with persist: false would not be saved');
    if (version !== undefined) {
      if (!Number.isSafeInteger(version) || version < 0) throw new Error('version must be a whole number from 0 up');
      this.versions.set(table, version);
    }
    this.schemas.set(table, this.checker.table(table, schema as Schema).schema);
  }
}
