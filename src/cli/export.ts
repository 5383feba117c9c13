// Writes entities in a form that `import` reads back exactly. Each row names its table, and the first row of a table
// also declares it.

import { createWriteStream, existsSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import Papa from 'papaparse';
import { type FieldValue, GEOMETRY_COLUMNS, HinterlandError, type Table, type World } from '../index.js';
import { cleanUpOnExit } from './interruption.js';
import { countOf, type OutputOptions, report } from './output.js';
import { withProgress } from './progress.js';
import { SCHEMA_COLUMN, TABLE_COLUMN } from './read/source.js';
import { JSON_LINES_EXTENSIONS } from './read/sources.js';
import { guardText } from './read/spreadsheet.js';
import { toJson, toText } from './records.js';
import { readWorld, tablesOf } from './worlds.js';

export interface ExportOptions extends OutputOptions {
  readonly format?: 'csv' | 'tsv' | 'jsonl';
  readonly table?: string[];
  readonly force?: boolean;
}

type Row = Record<string, FieldValue>;

interface Writer {
  readonly header: string;
  write(rows: Row[]): string;
}

const ROWS_PER_CHUNK = 1000;
/** A larger table goes out cell by cell, since following its ids would read the same cold cells again and again. */
const MAX_SORTED_ROWS = 1 << 20;
/** Tells Excel that the file is UTF-8. */
const BYTE_ORDER_MARK = '\uFEFF';
/** What cutting a string in the middle of an emoji leaves. UTF-8 cannot hold it, and JSON can. */
const LONE_SURROGATE = /\p{Surrogate}/u;

function refuseText(row: Row, name: string): never {
  throw new HinterlandError(
    'UNSUPPORTED',
    `${name} of entity ${row.id} has half of a character; export as .jsonl to keep it`,
  );
}

function* rowsOf(world: World, table: Table): Generator<Row> {
  const cursor = world.query({ tables: [table] });
  const ids = table.size <= MAX_SORTED_ROWS ? table : cursor.box(-Infinity, -Infinity, Infinity, Infinity);
  let declaration: Row | undefined = { [SCHEMA_COLUMN]: JSON.stringify({ ...table.schema, cellSize: world.cellSize }) };
  for (const id of ids) {
    yield Object.assign({ [TABLE_COLUMN]: table.name }, table.get(id), declaration);
    declaration = undefined;
  }
}

function delimitedWriter(tables: readonly Table[], delimiter: string, start: string): Writer {
  const geometry = tables.flatMap(({ schema }) => GEOMETRY_COLUMNS[schema.shape]);
  const fields = tables.flatMap(({ schema }) => Object.keys(schema.fields));
  const names = [...new Set([TABLE_COLUMN, 'id', ...geometry, 'category', ...fields, SCHEMA_COLUMN])];
  const lines = (rows: string[][]): string =>
    `${Papa.unparse(rows, { delimiter, newline: '\n', quotes: hasSeparator })}\n`;
  const cellOf = (row: Row, name: string): string => {
    if (!Object.hasOwn(row, name)) return '';
    const isText = name !== SCHEMA_COLUMN && (typeof row[name] === 'string' || row[name] instanceof Uint8Array);
    const text = toText(row[name]);
    if (!isText) return text;
    return LONE_SURROGATE.test(text) ? refuseText(row, name) : guardText(text);
  };
  return {
    header:
      start + lines([names.map((name) => (name === TABLE_COLUMN || name === SCHEMA_COLUMN ? name : guardText(name)))]),
    write: (rows) => lines(rows.map((row) => names.map((name) => cellOf(row, name)))),
  };
}

/** A spreadsheet may split at any of these, and what followed could then be a formula. */
function hasSeparator(cell: string): boolean {
  return /[,;\t]/.test(cell);
}

function* textOf(
  world: World,
  tables: Table[],
  writer: Writer,
  onProgress?: (rows: number) => void,
): Generator<string> {
  yield writer.header;
  const chunk: Row[] = [];
  let done = 0;
  for (const table of tables) {
    for (const row of rowsOf(world, table)) {
      if (chunk.push(row) === ROWS_PER_CHUNK) yield writer.write(chunk.splice(0));
      if (++done % ROWS_PER_CHUNK === 0) onProgress?.(done);
    }
  }
  if (chunk.length > 0) yield writer.write(chunk);
}

function chooseWriter(tables: Table[], file: string | undefined, options: ExportOptions): Writer {
  const clash = tables.find(({ schema }) => TABLE_COLUMN in schema.fields || SCHEMA_COLUMN in schema.fields);
  if (clash !== undefined) {
    throw new HinterlandError(
      'UNSUPPORTED',
      `table '${clash.name}' has a field named ${TABLE_COLUMN} or ${SCHEMA_COLUMN}`,
    );
  }
  const extension = extname(file ?? '').toLowerCase();
  const isJson = JSON_LINES_EXTENSIONS.includes(extension) || (file === undefined && options.json);
  const format = options.format ?? (isJson ? 'jsonl' : extension.slice(1));
  if (format === 'jsonl') return { header: '', write: (rows) => `${rows.map(toJson).join('\n')}\n` };
  if (/json|xls/.test(format))
    throw new HinterlandError('INVALID_OPTION', `name the file .csv, .tsv or .jsonl, not ${extension}`);
  return delimitedWriter(tables, format === 'tsv' ? '\t' : ',', file === undefined ? '' : BYTE_ORDER_MARK);
}

export function exportWorld(path: string, target: string | undefined, options: ExportOptions): Promise<void> {
  const file = target === '-' ? undefined : target;
  if (file !== undefined && existsSync(file) && !(options.force && statSync(file).isFile())) {
    throw new HinterlandError('INVALID_OPTION', `${file} exists; --force replaces a regular file`);
  }
  return readWorld(path, async (world) => {
    const tables = tablesOf(world, options.table);
    const writer = chooseWriter(tables, file, options);
    if (file === undefined) return pipeline(textOf(world, tables, writer), process.stdout, { end: false });

    const rows = tables.reduce((sum, { size }) => sum + size, 0);
    const partial = `${file}.${process.pid}.partial`;
    const beginCommit = cleanUpOnExit(() => rmSync(partial, { force: true }), 'Nothing was written.');
    // Opened at once, or the file might appear after an early failure has cleaned up.
    const output = createWriteStream(partial, { fd: openSync(partial, 'w') });
    await withProgress('Writing', rows, (update) => pipeline(textOf(world, tables, writer, update), output));
    beginCommit();
    renameSync(partial, file);
    report(options, { file, rows }, [`Exported ${countOf(rows, 'entity', 'entities')} to ${file}.`]);
  });
}
