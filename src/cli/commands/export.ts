// Writes a world in a form that `import` reads back exactly. Each row names its table, and the first row of a table
// also declares it. An empty table, each space but 'main', and each entry of `meta`, is a row with no entity.

import { createWriteStream, existsSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import Papa from 'papaparse';
import { type FieldValue, GEOMETRY_COLUMNS, HinterlandError, type Space, type Table, type World } from '../../index.js';
import type { PersistentWorld } from '../../lmdb.js';
import { JSON_LINES_EXTENSIONS } from '../detect/sources.js';
import { formatMetaEntry, type MetaEntry } from '../json/meta-json.js';
import { lengthOf, toJson, toText } from '../json/records.js';
import { META_COLUMN } from '../read/declarations.js';
import { EXPORT_COLUMNS, PARKED_COLUMN, SCHEMA_COLUMN, SPACE_COLUMN, TABLE_COLUMN } from '../read/source.js';
import { escapeForSpreadsheet } from '../read/spreadsheet.js';
import { cleanUpOnExit } from '../terminal/interruption.js';
import { countOf, type OutputOptions, report } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { everywhere, readEntities } from '../world/entities.js';
import { hasParked, readPlaceless } from '../world/placeless.js';
import { readWorld, spaceNamed, tablesOf } from '../world/worlds.js';

export interface ExportOptions extends OutputOptions {
  readonly format?: 'csv' | 'tsv' | 'jsonl';
  readonly table?: string[];
  readonly space?: string;
  readonly force?: boolean;
}

type Row = Record<string, FieldValue>;

interface Selection {
  readonly tables: readonly Table[];
  readonly spaces: readonly Space[];
  readonly meta: readonly MetaEntry[];
  /** Whether it has the entities that are in no space, and whether some of those are parked. */
  readonly takesPlaceless: boolean;
  readonly hasParked: boolean;
}

interface Writer {
  readonly header: string;
  write(rows: Row[]): string;
}

const ROWS_PER_CHUNK = 1000;
/** A chunk ends early once its text and bytes are this long, so that it fits in a string. */
const MAX_CHUNK_LENGTH = 1 << 20;
/** Tells Excel that the file is UTF-8. */
const BYTE_ORDER_MARK = '\uFEFF';
/** Half of a surrogate pair, as in a string cut in the middle of an emoji. JSON can hold it, but UTF-8 cannot. */
const LONE_SURROGATE = /\p{Surrogate}/u;

function refuseText(row: Row, name: string): never {
  throw new HinterlandError(
    'UNSUPPORTED',
    `${name} of entity ${row.id} has half of a character; export as .jsonl to keep it`,
  );
}

/** Rows in 'main' name no space. */
function isNamed({ name }: Space): boolean {
  return name !== 'main';
}

function* rowsOfTable(
  world: World,
  table: Table,
  { spaces, takesPlaceless }: Selection,
  settings: object,
): Generator<Row> {
  const cursor = world.query({ tables: [table] });
  let declaration: Row | undefined = { [SCHEMA_COLUMN]: JSON.stringify({ ...table.schema, ...settings }) };
  for (const space of spaces) {
    const start = { [TABLE_COLUMN]: table.name, ...(isNamed(space) && { [SPACE_COLUMN]: space.name }) };
    for (const { values } of readEntities(everywhere(cursor, space), Math.min(table.size, space.size))) {
      yield Object.assign({}, start, values, declaration);
      declaration = undefined;
    }
  }
  for (const values of takesPlaceless ? readPlaceless(world, table) : []) {
    yield { [TABLE_COLUMN]: table.name, ...values, ...declaration };
    declaration = undefined;
  }
  if (declaration !== undefined) yield { [TABLE_COLUMN]: table.name, ...declaration };
}

function* rowsOf(world: PersistentWorld, selection: Selection): Generator<Row> {
  const { tables, spaces, meta } = selection;
  const settings = { cellSize: world.cellSize, nextId: world.nextId };
  for (const table of tables)
    yield* rowsOfTable(world, table, selection, { version: world.versionOf(table.name), ...settings });
  if (tables.length === 0) yield { [TABLE_COLUMN]: '', [SCHEMA_COLUMN]: JSON.stringify(settings) };
  for (const { name } of spaces.filter(isNamed)) yield { [TABLE_COLUMN]: '', [SPACE_COLUMN]: name };
  for (const entry of meta) yield { [TABLE_COLUMN]: '', [META_COLUMN]: formatMetaEntry(entry) };
}

function delimitedWriter({ tables, spaces, meta, hasParked }: Selection, delimiter: string, start: string): Writer {
  const geometry = tables.flatMap(({ schema }) => GEOMETRY_COLUMNS[schema.shape]);
  const fields = tables.flatMap(({ schema }) => Object.keys(schema.fields));
  const last = meta.length > 0 ? [SCHEMA_COLUMN, META_COLUMN] : [SCHEMA_COLUMN];
  if (hasParked) last.unshift(PARKED_COLUMN);
  const first = spaces.some(isNamed) ? [TABLE_COLUMN, SPACE_COLUMN] : [TABLE_COLUMN];
  const names = [...new Set([...first, 'id', ...geometry, 'category', ...fields, ...last])];
  const lines = (rows: string[][]): string =>
    `${Papa.unparse(rows, { delimiter, newline: '\n', quotes: hasSeparator })}\n`;
  const cellOf = (row: Row, name: string): string => {
    if (!Object.hasOwn(row, name)) return '';
    const isJson = name === SCHEMA_COLUMN || (name === META_COLUMN && row.id === undefined);
    const isText = !isJson && (typeof row[name] === 'string' || row[name] instanceof Uint8Array);
    const text = toText(row[name]);
    if (!isText) return text;
    return LONE_SURROGATE.test(text) ? refuseText(row, name) : escapeForSpreadsheet(text);
  };
  return {
    header:
      start +
      lines([names.map((name) => (first.includes(name) || last.includes(name) ? name : escapeForSpreadsheet(name)))]),
    write: (rows) => lines(rows.map((row) => names.map((name) => cellOf(row, name)))),
  };
}

/** A spreadsheet may split at any of these, and what followed could then be a formula. */
function hasSeparator(cell: string): boolean {
  return /[,;\t]/.test(cell);
}

function* textOf(rows: Iterable<Row>, writer: Writer, onProgress?: (rows: number) => void): Generator<string> {
  yield writer.header;
  const chunk: Row[] = [];
  let [done, length] = [0, 0];
  for (const row of rows) {
    done++;
    length += lengthOf(row);
    if (chunk.push(row) < ROWS_PER_CHUNK && length < MAX_CHUNK_LENGTH) continue;
    length = 0;
    yield writer.write(chunk.splice(0));
    onProgress?.(done);
  }
  if (chunk.length > 0) yield writer.write(chunk);
}

function chooseWriter(selection: Selection, file: string | undefined, options: ExportOptions): Writer {
  for (const { name, schema } of selection.tables) {
    const clash = EXPORT_COLUMNS.find((column) => column in schema.fields);
    if (clash === undefined) continue;
    const remedy = 'rename it with migrate, or name the other tables with --table';
    throw new HinterlandError(
      'UNSUPPORTED',
      `table '${name}' has a field named ${clash}, which an export uses itself; ${remedy}`,
    );
  }
  const extension = extname(file ?? '').toLowerCase();
  const isJson = JSON_LINES_EXTENSIONS.includes(extension) || (file === undefined && options.json);
  const format = options.format ?? (isJson ? 'jsonl' : extension.slice(1));
  if (format === 'jsonl') return { header: '', write: (rows) => `${rows.map(toJson).join('\n')}\n` };
  if (/json|xls|^gz$|^zip$/.test(format))
    throw new HinterlandError('INVALID_OPTION', `name the file .csv, .tsv or .jsonl, not ${extension}`);
  return delimitedWriter(selection, format === 'tsv' ? '\t' : ',', file === undefined ? '' : BYTE_ORDER_MARK);
}

/** The export is no more widely readable than the world's directory, or than the file that it replaces. */
function permissionsFor(file: string, worldPath: string): number {
  return 0o600 | (0o066 & statSync(worldPath).mode & (statSync(file, { throwIfNoEntry: false })?.mode ?? 0o666));
}

export function exportWorld(path: string, target: string | undefined, options: ExportOptions): Promise<void> {
  const file = target === '-' ? undefined : target;
  if (file !== undefined && existsSync(file) && !(options.force && statSync(file).isFile())) {
    throw new HinterlandError('INVALID_OPTION', `${file} exists; --force replaces a regular file`);
  }
  return readWorld(path, async (world) => {
    const tables = tablesOf(world, options.table);
    const isOneSpace = options.space !== undefined;
    const spaces = options.space === undefined ? world.spaces : [spaceNamed(world, options.space)];
    // `--table` and `--space` leave out `meta`, which often holds accounts.
    const meta = options.table === undefined && !isOneSpace ? world.meta.entries() : [];
    const selection = { tables, spaces, meta, takesPlaceless: !isOneSpace, hasParked: !isOneSpace && hasParked(world) };
    const writer = chooseWriter(selection, file, options);
    const lines = rowsOf(world, selection);
    if (file === undefined) return pipeline(textOf(lines, writer), process.stdout, { end: false });

    const rows = isOneSpace
      ? everywhere(world.query({ tables }), spaces[0]).count()
      : tables.reduce((sum, { size }) => sum + size, 0);
    const partial = `${file}.${process.pid}.partial`;
    const beginCommit = cleanUpOnExit(() => rmSync(partial, { force: true }), 'Nothing was written.');
    // Opened at once, or the file might appear after an early failure has cleaned up.
    const output = createWriteStream(partial, { fd: openSync(partial, 'w', permissionsFor(file, path)), flush: true });
    await withProgress('Writing', rows + meta.length, (update) => pipeline(textOf(lines, writer, update), output));
    beginCommit();
    renameSync(partial, file);
    const keys = meta.length > 0 ? ` and ${countOf(meta.length, 'meta key')}` : '';
    const summary = `Exported ${countOf(rows, 'entity', 'entities')}${keys} to ${file}.`;
    report(options, { file, rows, metaKeys: meta.length }, [summary]);
  });
}
