// CSV and TSV. The head of the file settles the delimiter, the header's row and the decimal mark; the rest is streamed.

import Papa from 'papaparse';
import { countOf } from '../output.js';
import { explainNoGeometry, findGeometry } from './geometry-columns.js';
import type { ReadOptions } from './options.js';
import { type DecimalMark, quote, type Rows, refuseFile, type Source, TABLE_COLUMN } from './source.js';
import { unguardText } from './spreadsheet.js';
import { readText } from './text.js';

/** The last two let a quoted cell follow a space. */
const DELIMITERS = [',', ';', '\t', '|', ', ', '; '];
const HEAD_ROWS = 1000;
const MAX_TITLE_LINES = 50;
/** A row this long is a quote that never closes, and would otherwise swallow the file. */
const MAX_ROW_LENGTH = 1 << 25;
/** Such as 1,234: a fraction in some countries and a whole number in others. */
const AMBIGUOUS_NUMBER = /^-?[1-9]\d{0,2}[.,]\d{3}$/;
const TOTALS_LABEL = /^\s*(grand )?(totals?|sum):?\s*$/i;

interface Dialect {
  readonly delimiter: string;
  readonly newline: '\n' | '\r';
  readonly names: string[];
  /** The lines above the header. They are prose, whose quotes need not pair up. */
  readonly title: readonly string[];
  readonly decimalMark: DecimalMark;
  /** How many rows of the head are as wide as the header. */
  readonly score: number;
}

const isBlank = (cell: string): boolean => cell.trim() === '';

/** `HP` and `Name` become `hp` and `name`; `maxHp` stays. An exported file's names are exact. */
function namesOf(header: string[]): string[] {
  if (header.includes(TABLE_COLUMN)) return header.map((name) => unguardText(name.replace(/\r$/, '')));
  return header
    .map((cell) => cell.trim())
    .map((name, index) => (/^\p{Lu}/u.test(name) ? name.toLowerCase() : name || `column${index + 1}`));
}

function findDecimalMark(coordinates: string[], delimiter: string): DecimalMark {
  const telling = coordinates.find((cell) => /^-?\d*[.,]\d+(e[-+]?\d+)?$/i.test(cell) && !AMBIGUOUS_NUMBER.test(cell));
  if (telling !== undefined) return telling.includes(',') ? 'comma' : 'point';
  if (!delimiter.startsWith(';')) return 'point';
  return coordinates.some((cell) => cell.includes(',')) ? 'comma' : 'either';
}

function tryDialect(head: string, delimiter: string, options: ReadOptions): Dialect | undefined {
  const newline = head.includes('\n') ? '\n' : '\r';
  const lines = head.split(newline);
  for (let start = 0; start < Math.min(lines.length, MAX_TITLE_LINES); start++) {
    const parse = (preview: number): string[][] =>
      Papa.parse<string[]>(lines.slice(start).join(newline), { delimiter, newline, preview }).data;
    const [header = []] = parse(1);
    const names = namesOf(header);
    const geometry = findGeometry(names, options);
    if (geometry === undefined && !names.includes(TABLE_COLUMN)) continue;
    const body = parse(HEAD_ROWS)
      .slice(1)
      .filter((row) => row.length === names.length);
    const indices = [...(geometry?.columns.values() ?? [])].map((name) => names.indexOf(name));
    const coordinates = body.flatMap((row) => indices.map((index) => row[index].trim()));
    const decimalMark = options.decimal ?? findDecimalMark(coordinates, delimiter);
    return { delimiter, newline, names, title: lines.slice(0, start), decimalMark, score: body.length };
  }
  return undefined;
}

/** The first of the widest lines. */
function likeliestHeader(head: string, delimiters: readonly string[]): string[] {
  return head
    .split(/[\r\n]+/, MAX_TITLE_LINES)
    .flatMap((line) => delimiters.flatMap((delimiter) => Papa.parse<string[]>(line, { delimiter }).data))
    .reduce((widest, row) => (row.length > widest.length ? row : widest), []);
}

async function findDialect(path: string, options: ReadOptions): Promise<Dialect> {
  let head = '';
  for await (head of readText(path, options.encoding)) break;
  if (isBlank(head)) refuseFile(path, 'it is empty');
  const delimiter = options.delimiter ?? (options.format === 'tsv' ? '\t' : undefined);
  const candidates = delimiter === undefined ? DELIMITERS : [delimiter];
  const [best] = candidates
    .flatMap((candidate) => tryDialect(head, candidate, options) ?? [])
    .sort((a, b) => b.score - a.score);
  if (best === undefined) {
    return refuseFile(path, explainNoGeometry(namesOf(likeliestHeader(head, candidates)), options));
  }
  const repeated = best.names.find((name, index) => best.names.indexOf(name) !== index);
  if (repeated !== undefined)
    refuseFile(path, `line ${best.title.length + 1}: two columns are named ${quote(repeated)}`);
  return best;
}

/** Turns pieces of text into whole rows, and counts lines. */
class RowSplitter {
  private readonly parser: Papa.Parser;
  private rest = '';
  private line: number;
  private titleLength: number;
  private hasReadHeader = false;
  private lastRow = { label: '', line: 0 };

  constructor(
    private readonly path: string,
    private readonly dialect: Dialect,
  ) {
    this.parser = new Papa.Parser({ delimiter: dialect.delimiter, newline: dialect.newline });
    this.line = dialect.title.length + 1;
    this.titleLength = dialect.title.reduce((sum, line) => sum + line.length + dialect.newline.length, 0);
  }

  split(piece: string, isLast: boolean): Rows {
    const { names, newline } = this.dialect;
    const text = this.rest + piece.slice(this.titleLength);
    this.titleLength = Math.max(this.titleLength - piece.length, 0);
    const { data, errors, meta }: Papa.ParseResult<string[]> = this.parser.parse(text, 0, !isLast);
    this.rest = text.slice(meta.cursor);
    const hasQuotes = text.includes('"');
    const rows: Rows = { names, cells: [], places: [] };
    for (let index = 0; index < data.length; index++) {
      const row = data[index];
      if (index === errors[0]?.row) this.refuse('a quoted cell is not closed, or has a quote that is not doubled');
      if (!this.hasReadHeader) this.hasReadHeader = true;
      else if (!row.every(isBlank)) {
        if (row.length !== names.length) this.checkWidth(row);
        rows.cells.push(row);
        rows.places.push(this.line);
      }
      this.line++;
      if (hasQuotes) for (const cell of row) if (cell.includes(newline)) this.line += cell.split(newline).length - 1;
    }
    if (this.rest.length > MAX_ROW_LENGTH) this.refuse('a quoted cell is not closed');
    this.checkTotals(rows, isLast);
    return rows;
  }

  /** A spreadsheet's row of totals would pass for an entity far from the others. */
  private checkTotals({ names, cells, places }: Rows, isLast: boolean): void {
    if (cells.length > 0) this.lastRow = { label: String(cells[cells.length - 1][0]), line: places[cells.length - 1] };
    const { label, line } = this.lastRow;
    if (!isLast || !TOTALS_LABEL.test(label) || names.includes(TABLE_COLUMN)) return;
    refuseFile(this.path, `line ${line} looks like a row of totals; remove it, or move it up if it is an entity`);
  }

  private checkWidth(row: string[]): void {
    const { names } = this.dialect;
    if (row.length > names.length && row.slice(names.length).every(isBlank)) return;
    const column = row.length < names.length ? quote(names[row.length]) : names.length + 1;
    const problem = `the row has ${countOf(row.length, 'cell')} and the header has ${names.length}`;
    refuseFile(this.path, `line ${this.line}, column ${column}: ${problem}`);
  }

  private refuse(problem: string): never {
    return refuseFile(this.path, `line ${this.line}: ${problem}`);
  }
}

export async function openCsv(path: string, options: ReadOptions): Promise<Source> {
  const dialect = await findDialect(path, options);
  const { delimiter, decimalMark, title } = dialect;
  const name = delimiter === '\t' ? 'TSV' : delimiter === ',' ? 'CSV' : `CSV split at ${quote(delimiter)}`;
  return {
    path,
    description: decimalMark === 'comma' ? `${name}, with decimal commas` : name,
    placeName: 'line',
    isUntyped: true,
    decimalMark,
    notes: title.length > 0 ? [`The header is line ${title.length + 1}; what is above it was skipped.`] : [],
    async *chunks(onProgress) {
      const splitter = new RowSplitter(path, dialect);
      for await (const piece of readText(path, options.encoding, onProgress)) yield splitter.split(piece, false);
      yield splitter.split('', true);
    },
  };
}
