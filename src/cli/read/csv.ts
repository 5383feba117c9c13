// CSV and TSV, streamed.

import Papa from 'papaparse';
import { countOf } from '../terminal/output.js';
import { type Dialect, findDialect, isBlank } from './csv-dialect.js';
import { AmbiguousNumbers, findDecimalMark } from './decimal-mark.js';
import { exceeds, MAX_ROW_LENGTH, MAX_TEXT_LENGTH } from './limits.js';
import type { ReadOptions } from './options.js';
import { readOrSkip, type SkippedRows } from './skipped-rows.js';
import { type Cell, quote, type Rows, refuseFile, type Source, TABLE_COLUMN } from './source.js';
import { readText } from './text.js';

const TOTALS_LABEL = /^\s*(grand )?(totals?|sum|average):?\s*$/i;

/** Turns pieces of text into whole rows, and counts lines. */
class RowSplitter {
  private readonly parser: Papa.Parser;
  private readonly maxRowLength: number;
  /** The text that is not yet split, which starts with an unfinished row. */
  private rest = '';
  /** An unfinished row is parsed again only when the text has doubled, so a long one takes linear time. */
  private nextParseLength = 0;
  private line: number;
  private titleLength: number;
  private hasReadHeader = false;
  /** A row that looks like totals waits here until it is known whether it is the last. */
  private heldRow: { cells: Cell[]; place: number } | undefined;

  constructor(
    private readonly path: string,
    private readonly dialect: Dialect,
    private readonly skipped: SkippedRows | undefined,
  ) {
    this.parser = new Papa.Parser({ delimiter: dialect.delimiter, newline: dialect.newline });
    this.maxRowLength = dialect.names.includes(TABLE_COLUMN) ? MAX_TEXT_LENGTH : MAX_ROW_LENGTH;
    this.line = dialect.title.length + 1;
    this.titleLength = dialect.title.reduce((sum, line) => sum + line.length + dialect.newline.length, 0);
  }

  split(piece: string, isLast: boolean): Rows {
    const { names, newline } = this.dialect;
    const text = this.rest + piece.slice(this.titleLength);
    this.titleLength = Math.max(this.titleLength - piece.length, 0);
    const rows: Rows = { names, cells: [], places: [] };
    this.rest = text;
    if (!isLast && text.length < this.nextParseLength) return rows;
    const { data, errors, meta }: Papa.ParseResult<string[]> = this.parser.parse(text, 0, !isLast);
    this.rest = text.slice(meta.cursor);
    this.nextParseLength = Math.min(2 * this.rest.length, this.maxRowLength);
    const hasQuotes = text.includes('"');
    for (let index = 0; index < data.length; index++) {
      const row = data[index];
      if (index === errors[0]?.row) this.refuse('a quoted cell is not closed, or has a quote that is not doubled');
      if (!this.hasReadHeader) this.hasReadHeader = true;
      else if (
        !row.every(isBlank) &&
        (row.length === names.length || readOrSkip(this.skipped, this.line, () => this.checkWidth(row)))
      ) {
        rows.cells.push(row);
        rows.places.push(this.line);
      }
      this.line++;
      if (hasQuotes) for (const cell of row) if (cell.includes(newline)) this.line += cell.split(newline).length - 1;
    }
    if (this.rest.length > this.maxRowLength) this.refuseLongRow();
    this.checkTotals(rows, isLast);
    return rows;
  }

  /** A spreadsheet's row of totals would be imported as an entity far from the others. */
  private checkTotals({ names, cells, places }: Rows, isLast: boolean): void {
    if (this.heldRow !== undefined) {
      cells.unshift(this.heldRow.cells);
      places.unshift(this.heldRow.place);
      this.heldRow = undefined;
    }
    if (!TOTALS_LABEL.test(String(cells.at(-1)?.[0])) || names.includes(TABLE_COLUMN)) return;
    const [[row], [place]] = [cells.splice(-1), places.splice(-1)];
    this.heldRow = { cells: row, place };
    const problem = `line ${place} looks like a row of totals; remove it, or move it up if it is an entity`;
    if (isLast) readOrSkip(this.skipped, place, () => refuseFile(this.path, problem));
  }

  private checkWidth(row: string[]): true {
    const { names } = this.dialect;
    if (row.length > names.length && row.slice(names.length).every(isBlank)) return true;
    const column = row.length < names.length ? quote(names[row.length]) : names.length + 1;
    const problem = `the row has ${countOf(row.length, 'cell')} and the header has ${names.length}`;
    return refuseFile(this.path, `line ${this.line}, column ${column}: ${problem}`);
  }

  private refuseLongRow(): never {
    const tooLong = `the row ${exceeds(this.maxRowLength, 'characters')}`;
    // Only a quoted cell carries a row past a line end.
    return this.refuse(
      this.rest.includes(this.dialect.newline) ? `a quoted cell is not closed before ${tooLong}` : tooLong,
    );
  }

  private refuse(problem: string): never {
    return refuseFile(this.path, `line ${this.line}: ${problem}`);
  }
}

export function openCsv(path: string, head: string, options: ReadOptions): Source {
  const dialect = findDialect(path, head, options);
  const { delimiter, title } = dialect;
  const decimalMark = options.decimal ?? findDecimalMark(dialect);
  const name = delimiter === '\t' ? 'TSV' : delimiter === ',' ? 'CSV' : `CSV split at ${quote(delimiter)}`;
  const source: Source = {
    path,
    description: decimalMark === 'comma' ? `${name}, with decimal commas` : name,
    placeName: 'line',
    isUntyped: true,
    decimalMark,
    allowsThousands: options.decimal !== undefined,
    notes: title.length > 0 ? [`The header is line ${title.length + 1}; what is above it was skipped.`] : [],
    async *chunks(onProgress) {
      const splitter = new RowSplitter(path, dialect, options.skipped);
      const ambiguous = decimalMark === 'either' ? new AmbiguousNumbers(source, dialect, options) : undefined;
      // Rows are watched after their reader has seen them, because it may skip some.
      function* split(piece: string, isLast: boolean): Generator<Rows> {
        const rows = splitter.split(piece, isLast);
        yield rows;
        ambiguous?.watch(rows);
      }
      for await (const piece of readText(path, options.encoding, onProgress)) yield* split(piece, false);
      yield* split('', true);
      ambiguous?.check();
    },
  };
  return source;
}
