// Reads one column, chunk by chunk. Unless its type is given, it infers a type that holds every cell exactly.

import type { FieldType } from '../../index.js';
import type { Values } from './batch.js';
import {
  INTEGER_RANGES,
  isCode,
  isEmpty,
  losesDigits,
  type Range,
  rangeOf,
  toFlag,
  toNumber,
  withoutThousands,
} from './cells.js';
import { type Cell, type DecimalMark, quote, type Rows, refuseCell, type Source } from './source.js';
import { unescapeFromSpreadsheet } from './spreadsheet.js';

/** A `coordinate` is a number that must be present and finite. */
export type ColumnType = FieldType | 'coordinate';

const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

/** Trims a cell and normalizes its line ends. */
function normalize(cell: string): string {
  const text = cell.trim();
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

export class ColumnReader {
  filledCount = 0;
  /** The first cell that is not a number, in a column that also has numbers. */
  firstTextCell: { place: number; cell: Cell } | undefined;
  /** Where the first cell that says 0 is. An empty one is read as 0 too, but does not count. */
  firstZeroPlace: number | undefined;
  /** Whether earlier chunks were read as something else, and so must be read again. */
  isStale = false;
  private kind: 'number' | 'bool' | 'text' | undefined;
  private min = Infinity;
  private max = -Infinity;
  private isWhole = true;
  private decimalMark: DecimalMark;
  /** Where the column was in the last chunk. Searching a wide header for every column of every chunk is slow. */
  private index = 0;

  constructor(
    private readonly source: Source,
    readonly name: string,
    readonly givenType: ColumnType | undefined,
    private readonly isExported: boolean,
  ) {
    this.decimalMark = source.decimalMark;
  }

  get type(): FieldType {
    if (this.givenType !== undefined) return this.givenType === 'coordinate' ? 'f64' : this.givenType;
    if (this.kind !== 'number') return this.kind === 'bool' ? 'bool' : 'string';
    return (['i32', 'u32'] as const).find((type) => this.fits(INTEGER_RANGES[type])) ?? 'f64';
  }

  /** Whether every value so far is a whole number in that range. */
  fits([min, max]: Range): boolean {
    return this.kind === 'number' && this.isWhole && this.min >= min && this.max <= max;
  }

  /** Starts another pass over the file, keeping the inferred type. */
  rewind(): void {
    this.filledCount = 0;
    this.isStale = false;
  }

  /** Returns nothing for a chunk in which a column of no known type is empty. */
  read(rows: Rows): Values | undefined {
    if (rows.names[this.index] !== this.name) this.index = rows.names.indexOf(this.name);
    const { givenType, index } = this;
    if (givenType === 'string' || givenType === 'bytes') return this.readText(rows, index);
    if (givenType !== undefined) return this.readGiven(rows, index, givenType);
    const first = index < 0 ? undefined : rows.cells.find((row) => !isEmpty(row[index]))?.[index];
    if (first === undefined) return undefined;
    this.kind ??= toFlag(first) === undefined ? 'number' : 'bool';
    return (this.kind === 'text' ? undefined : this.guess(rows, index)) ?? this.readText(rows, index);
  }

  private guess({ cells, places }: Rows, index: number): Float64Array | undefined {
    const values = new Float64Array(cells.length);
    let filledCount = 0;
    for (let row = 0; row < cells.length; row++) {
      const cell = cells[row][index];
      const value = this.toLossless(cell);
      if (value !== undefined) {
        values[row] = this.track(value);
        if (value === 0) this.firstZeroPlace ??= places[row];
        filledCount++;
      } else if (!isEmpty(cell)) {
        const hasNumbers = this.filledCount + filledCount > 0 || cells.some((other) => this.toLossless(other[index]));
        if (hasNumbers) this.firstTextCell = { place: places[row], cell };
        this.isStale = this.filledCount > 0;
        this.kind = 'text';
        return undefined;
      }
    }
    this.filledCount += filledCount;
    return values;
  }

  private ungroup(cell: Cell): Cell {
    return this.source.allowsThousands ? withoutThousands(cell, this.decimalMark) : cell;
  }

  private toLossless(written: Cell): number | undefined {
    const cell = this.ungroup(written);
    const isString = typeof cell === 'string';
    if (isString && !this.source.isUntyped) return undefined;
    if (this.kind === 'bool') return toFlag(cell);
    const value = this.numberOf(cell);
    return isString && value !== undefined && isCode(cell, value) ? undefined : value;
  }

  /** If the file's decimal mark is unknown, the first one in this column decides it for the column. */
  private numberOf(cell: Cell): number | undefined {
    const value = toNumber(cell, this.decimalMark);
    if (this.decimalMark === 'either' && value !== undefined && /[.,]/.test(String(cell))) {
      this.decimalMark = String(cell).includes(',') ? 'comma' : 'point';
    }
    return value;
  }

  private track(value: number): number {
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
    if (!Number.isInteger(value)) this.isWhole = false;
    return value;
  }

  private readGiven({ cells, places }: Rows, index: number, type: ColumnType): Float64Array {
    const values = new Float64Array(cells.length);
    const isCoordinate = type === 'coordinate';
    const range = isCoordinate ? undefined : rangeOf(type);
    for (let row = 0; row < cells.length; row++) {
      const cell = this.ungroup(cells[row][index]);
      const value = this.numberOf(cell) ?? (type === 'bool' ? toFlag(cell) : undefined);
      if (value === undefined) {
        if (!isCoordinate && isEmpty(cell)) continue;
        this.refuse(places[row], this.explain(cell));
      }
      if (isCoordinate && !Number.isFinite(value)) this.refuse(places[row], `${quote(cell)} is not finite`);
      const isRounded = type === 'f64' && Math.abs(value) > Number.MAX_SAFE_INTEGER && losesDigits(String(cell));
      if (isRounded || (range !== undefined && !(Number.isInteger(value) && value >= range[0] && value <= range[1]))) {
        this.refuse(places[row], `${quote(cell)} does not fit the type ${type}; see --types`);
      }
      values[row] = value;
      if (value === 0) this.firstZeroPlace ??= places[row];
      this.filledCount++;
    }
    return values;
  }

  private readText({ cells, places }: Rows, index: number): string[] {
    return cells.map((row, at) => {
      const cell = String(row[index] ?? '');
      const text = !this.source.isUntyped ? cell : this.isExported ? unescapeFromSpreadsheet(cell) : normalize(cell);
      if (this.givenType === 'bytes' && !BASE64.test(text)) this.refuse(places[at], `${quote(text)} is not base64`);
      if (text !== '') this.filledCount++;
      return text;
    });
  }

  private explain(cell: Cell): string {
    if (isEmpty(cell)) return 'it is empty';
    if (this.givenType === 'bool') return `${quote(cell)} is neither true nor false`;
    const { isUntyped, allowsThousands } = this.source;
    const readableAs = (['point', 'comma'] as const).filter(
      (mark) => toNumber(withoutThousands(cell, mark), mark) !== undefined,
    );
    const wouldOptionHelp = isUntyped && !allowsThousands && readableAs.length > 0;
    const advice = wouldOptionHelp ? '; remove any thousands separators, or name the decimal mark with --decimal' : '';
    return `${quote(cell)} is not a number${advice}`;
  }

  private refuse(place: number, problem: string): never {
    return refuseCell(this.source, place, this.name, problem);
  }
}
