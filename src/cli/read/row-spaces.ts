// Decides the space of each row: by `--space`, by the column of `--space-from`, or by the `$space` of an export.

import { isSpaceName, SPACE_NAME_RULE } from '../../world/space.js';
import { isEmpty } from './cells.js';
import { findRowsWithoutEntity, tableNameOf } from './declarations.js';
import { findColumn } from './geometry-columns.js';
import type { ReadOptions } from './options.js';
import { type Cell, quote, type Rows, refuseCell, refuseFile, type Source, SPACE_COLUMN } from './source.js';

const MAIN = 'main';

export class RowSpaces {
  /** The spaces that an export declares, in its order. */
  private readonly declared = new Set<string>();
  /** Those that the rows name. */
  private readonly named = new Set<string>();
  private hasColumn = false;

  constructor(
    private readonly source: Source,
    private readonly options: ReadOptions,
  ) {}

  get defaultName(): string {
    return this.options.space ?? MAIN;
  }

  get list(): string[] {
    return [...new Set([this.defaultName, ...this.declared, ...(this.options.space === undefined ? this.named : [])])];
  }

  /** The one of these columns that names spaces, and so becomes no field. */
  columnAmong(names: readonly string[]): string | undefined {
    return findColumn(names, this.options.spaceFrom ?? SPACE_COLUMN);
  }

  collectDeclared({ names, cells, places }: Rows): void {
    const index = names.indexOf(SPACE_COLUMN);
    if (index < 0 || (this.options.space ?? this.options.spaceFrom) !== undefined) return;
    const hasNoEntity = findRowsWithoutEntity(names);
    for (const [at, row] of cells.entries())
      if (hasNoEntity(row)) this.declared.add(this.nameIn(row[index], places[at], SPACE_COLUMN));
  }

  /** The space of each row, or undefined if no column names one. */
  read({ names, cells, places }: Rows): string[] | undefined {
    const column = this.columnAmong(names);
    if (column === undefined) return undefined;
    this.hasColumn = true;
    const index = names.indexOf(column);
    const spaces = cells.map((row, at) => this.nameIn(row[index], places[at], column));
    for (const space of spaces) this.named.add(space);
    return this.options.space === undefined ? spaces : undefined;
  }

  /** Call it once the whole file has been read. */
  check(): void {
    const { source, options } = this;
    if (options.spaceFrom !== undefined && !this.hasColumn)
      refuseFile(source.path, `--space-from names ${quote(options.spaceFrom)}, and there is no such column`);
    if (options.space !== undefined && this.named.size > 1)
      refuseFile(source.path, 'it holds several spaces; omit --space');
  }

  private nameIn(cell: Cell, place: number, column: string): string {
    if (isEmpty(cell)) return MAIN;
    const name = (column === SPACE_COLUMN ? tableNameOf(this.source, cell) : String(cell)).trim();
    return isSpaceName(name) ? name : refuseCell(this.source, place, column, `a space needs ${SPACE_NAME_RULE}`);
  }
}
