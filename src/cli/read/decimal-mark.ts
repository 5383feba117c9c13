// Whether a CSV file writes 1.5 or 1,5. The other mark may group thousands, so 1.530 alone does not tell.

import { isEmpty, toNumber } from './cells.js';
import type { Dialect } from './csv-dialect.js';
import { findColumn } from './geometry-columns.js';
import type { ReadOptions } from './options.js';
import { type DecimalMark, quote, type Rows, refuseCell, type Source, TABLE_COLUMN } from './source.js';

type Mark = Exclude<DecimalMark, 'either'>;

const AMBIGUOUS_NUMBER = /^\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*$/;
const WHOLE_NUMBER = /^-?\d*$/;

/** The mark in a number, if the cell is one and has one. */
function markOf(cell: string): Mark | undefined {
  if (toNumber(cell, 'either') === undefined) return undefined;
  return cell.includes(',') ? 'comma' : cell.includes('.') ? 'point' : undefined;
}

/** The mark that the first rows show, or `either` if each column must show its own. */
export function findDecimalMark({ sample, coordinates, delimiter, names }: Dialect): DecimalMark {
  for (const row of sample) {
    for (const index of coordinates) {
      const mark = markOf(row[index]);
      if (mark !== undefined && !AMBIGUOUS_NUMBER.test(row[index])) return mark;
    }
  }
  const isExportedTsv = delimiter === '\t' && names.includes(TABLE_COLUMN);
  return delimiter.startsWith(',') || isExportedTsv ? 'point' : 'either';
}

interface ColumnMarks {
  isText: boolean;
  /** The marks of the numbers that can be read only one way. */
  readonly certain: Set<Mark>;
  /** The marks of the others, each with its first cell. */
  readonly ambiguous: Map<Mark, { place: number; cell: string }>;
}

/** Tracks a file whose decimal mark is unknown. At the end, it refuses the file if a number is still ambiguous. */
export class AmbiguousNumbers {
  private readonly columns: ColumnMarks[];

  constructor(
    private readonly source: Source,
    private readonly dialect: Dialect,
    private readonly options: ReadOptions,
  ) {
    const { types = {} } = options;
    this.columns = dialect.names.map((name) => ({
      isText: types[findColumn(Object.keys(types), name) ?? ''] === 'string',
      certain: new Set(),
      ambiguous: new Map(),
    }));
  }

  watch({ cells, places }: Rows): void {
    for (const [index, column] of this.columns.entries()) {
      for (let row = 0; row < cells.length && !column.isText; row++) {
        const cell = cells[row][index] as string;
        if (WHOLE_NUMBER.test(cell) || isEmpty(cell) || this.options.skipped?.has(places[row])) continue;
        const mark = markOf(cell);
        if (mark === undefined) column.isText = toNumber(cell, 'either') === undefined;
        else if (!AMBIGUOUS_NUMBER.test(cell)) column.certain.add(mark);
        else if (!column.ambiguous.has(mark)) column.ambiguous.set(mark, { place: places[row], cell });
      }
    }
  }

  /** Only the column itself and the coordinates can decide: another field's 1.2 may be a version or a date. */
  check(): void {
    const { coordinates, names } = this.dialect;
    const ofCoordinates = new Set(coordinates.flatMap((index) => [...this.columns[index].certain]));
    for (const [index, { isText, certain, ambiguous }] of this.columns.entries()) {
      if (isText || certain.size > 0) continue;
      for (const [mark, { place, cell }] of ambiguous) {
        if (ofCoordinates.size === 1 && ofCoordinates.has(mark)) continue;
        const [point, comma] = (['point', 'comma'] as const).map(
          (named) =>
            `--decimal ${named} for ${Number(cell.replace('−', '-').replace(/[.,]/, named === mark ? '.' : ''))}`,
        );
        refuseCell(this.source, place, names[index], `${quote(cell.trim())} is ambiguous; pass ${point}, or ${comma}`);
      }
    }
  }
}
