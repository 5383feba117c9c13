// Finds a CSV file's delimiter, line end and header in its first lines.

import Papa from 'papaparse';
import { formatCount } from '../terminal/output.js';
import { toNumber } from './cells.js';
import { explainNoGeometry, findGeometry, isCoordinateName } from './geometry-columns.js';
import { exceeds, HEAD_LENGTH, MAX_COLUMNS } from './limits.js';
import type { ReadOptions } from './options.js';
import { quote, refuseFile, TABLE_COLUMN } from './source.js';
import { unescapeFromSpreadsheet } from './spreadsheet.js';

/** The last two let a quoted cell follow a space. */
const DELIMITERS = [',', ';', '\t', '|', ', ', '; '];
const SAMPLE_ROWS = 1000;
/** The header is looked for among this many lines. */
const HEADER_SEARCH_LINES = 50;
/** Quoted names may hold line breaks. */
const MAX_HEADER_LINES = 100;

type Newline = '\n' | '\r';

export interface Dialect {
  readonly delimiter: string;
  /** CRLF is split at the LF, and the CR is trimmed from the last cell. */
  readonly newline: Newline;
  readonly names: string[];
  /** The indices of the geometry's columns. */
  readonly coordinates: readonly number[];
  /** The lines above the header. They are prose, whose quotes need not pair up. */
  readonly title: readonly string[];
  /** The first rows, if they are as wide as the header. The dialect with the most is chosen. */
  readonly sample: readonly string[][];
}

export const isBlank = (cell: string): boolean => cell.trim() === '';

/** `HP` and `Name` become `hp` and `name`; `maxHp` stays. A wrapped name is joined. An exported file's names are exact. */
function namesOf(header: string[]): string[] {
  if (header.includes(TABLE_COLUMN)) return header.map((name) => unescapeFromSpreadsheet(name.replace(/\r$/, '')));
  return header
    .map((cell) => cell.trim().replace(/\s+/g, (gap) => (/[\r\n]/.test(gap) ? ' ' : gap)))
    .map((name, index) => (/^\p{Lu}/u.test(name) ? name.toLowerCase() : name || `column${index + 1}`));
}

/** If the head is only part of the file, its last line is left out, since that may be cut. */
function wholeLines(head: string, newline: Newline): string[] {
  const lines = head.split(newline);
  return head.length < HEAD_LENGTH ? lines : lines.slice(0, -1);
}

function tryDialect(lines: string[], delimiter: string, newline: Newline, options: ReadOptions): Dialect | undefined {
  for (let start = 0; start < Math.min(lines.length, HEADER_SEARCH_LINES); start++) {
    const parse = (lineCount: number, preview: number): string[][] =>
      Papa.parse<string[]>(lines.slice(start, start + lineCount).join(newline), { delimiter, newline, preview }).data;
    const [header = []] = parse(lines[start].includes('"') ? MAX_HEADER_LINES : 1, 1);
    if (header.length > MAX_COLUMNS) continue;
    const names = namesOf(header);
    const geometry = findGeometry(names, options);
    if (geometry === undefined && !names.includes(TABLE_COLUMN)) continue;
    const sample = parse(SAMPLE_ROWS, SAMPLE_ROWS)
      .slice(1)
      .filter((row) => row.length === names.length);
    const coordinates = [...(geometry?.columns.values() ?? [])].map((name) => names.indexOf(name));
    return { delimiter, newline, names, coordinates, title: lines.slice(0, start), sample };
  }
  return undefined;
}

/** A row of data has at least its two coordinates. */
function isData(row: string[]): boolean {
  return row.filter((cell) => toNumber(cell, 'either') !== undefined).length >= 2;
}

/** Prefers a line that names coordinates, then one as wide as many rows of data, then the widest. */
function likeliestHeader(tables: string[][][]): string[] | undefined {
  const candidates = tables.flatMap((rows) => {
    const dataWidths = rows.filter(isData).map((row) => row.length);
    return rows
      .filter((row) => row.filter((cell) => !isBlank(cell)).length >= 2 && !isData(row))
      .map((row) => ({
        row,
        coordinates: row.filter(isCoordinateName).length,
        fits: dataWidths.filter((width) => width === row.length).length,
      }));
  });
  return candidates.sort((a, b) => b.coordinates - a.coordinates || b.fits - a.fits || b.row.length - a.row.length)[0]
    ?.row;
}

function explainNoHeader(head: string, delimiters: readonly string[], options: ReadOptions): string {
  if (head.length < HEAD_LENGTH && isBlank(head)) return 'it is empty';
  const lines = head.split(/\r\n?|\n/, HEADER_SEARCH_LINES);
  const tables = delimiters.map((delimiter) =>
    lines.map((line) => Papa.parse<string[]>(line, { delimiter }).data[0] ?? []),
  );
  const tooWide = lines.findIndex((_, at) => tables.some((rows) => rows[at].length > MAX_COLUMNS));
  if (tooWide >= 0) return `line ${tooWide + 1} ${exceeds(MAX_COLUMNS, 'columns')}`;
  const header = likeliestHeader(tables);
  const isCut = head.length === HEAD_LENGTH && lines.length < HEADER_SEARCH_LINES;
  if (isCut && (header === undefined || findGeometry(namesOf(header), options) !== undefined)) {
    return `no header ends within its first ${formatCount(HEAD_LENGTH)} characters, which is the limit`;
  }
  if (header !== undefined) return explainNoGeometry(namesOf(header), options);
  if (tables.some((rows) => rows.some(isData)))
    return 'it has no header; add a first line that names the columns, such as name,x,y';
  const tried =
    options.delimiter === undefined && delimiters.length > 1
      ? 'commas, semicolons, tabs or bars'
      : quote(delimiters[0]);
  return `its first ${HEADER_SEARCH_LINES} lines have no columns separated by ${tried}; if it is a table, name its --delimiter`;
}

export function findDialect(path: string, head: string, options: ReadOptions): Dialect {
  const chosen = options.delimiter ?? (options.format === 'tsv' ? '\t' : undefined);
  const delimiters = chosen === undefined ? DELIMITERS : [chosen];
  // A quoted cell may hold the other kind of line end, so a file with both is tried both ways.
  const newlines: Newline[] = !/\r[^\n]/.test(head) ? ['\n'] : head.includes('\n') ? ['\n', '\r'] : ['\r'];
  const [best] = newlines
    .flatMap((newline) => {
      const lines = wholeLines(head, newline);
      return delimiters.flatMap((delimiter) => tryDialect(lines, delimiter, newline, options) ?? []);
    })
    .sort((a, b) => b.sample.length - a.sample.length);
  if (best === undefined) return refuseFile(path, explainNoHeader(head, delimiters, options));
  const seen = new Set<string>();
  for (const name of best.names) {
    if (seen.has(name)) refuseFile(path, `line ${best.title.length + 1}: two columns are named ${quote(name)}`);
    seen.add(name);
  }
  return best;
}
