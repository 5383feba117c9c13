// An import is all or nothing. The whole file is read and checked before the world is touched. Rows that fit in memory
// then join an existing world in one checkpoint. Otherwise a copy is built aside, and takes the world's place when done.

import { statSync } from 'node:fs';
import { HinterlandError, World } from '../../index.js';
import { BodySample } from '../body-sample.js';
import { cleanUpOnExit, hearSignals } from '../interruption.js';
import { countOf, formatMs, type OutputOptions, peakMemoryBytes, report } from '../output.js';
import { withProgress } from '../progress.js';
import type { Batch } from '../read/batch.js';
import type { ReadOptions } from '../read/options.js';
import { type FilePlan, readTables } from '../read/read-tables.js';
import type { Source } from '../read/source.js';
import { openSource } from '../read/sources.js';
import { MAX_CHOSEN_ID, type TablePlan } from '../read/table-reader.js';
import { openWorld } from '../worlds.js';
import { load } from './load.js';
import { countParts, cutIntoParts, forEachBody } from './parts.js';
import { Spill } from './spill.js';
import { isVacant, Workspace } from './workspace.js';

export interface ImportOptions extends ReadOptions, OutputOptions {
  readonly cellSize?: number;
  /** In MiB. */
  readonly memory: number;
}

interface CheckedFile extends FilePlan {
  readonly source: Source;
  readonly rows: Spill;
  readonly sample: BodySample;
  /** By table, the highest number in its column `id`. */
  readonly highestIds: Map<string, number>;
}

/** With this many to a cell, as when coordinates are degrees, the usual cell size is of no use. */
const OVERCROWDED = 16_384;

async function check(source: Source, options: ImportOptions, rowsPath: string, world?: World): Promise<CheckedFile> {
  const empty = (): Pick<CheckedFile, 'rows' | 'sample' | 'highestIds'> => ({
    rows: new Spill(rowsPath),
    sample: new BodySample(),
    highestIds: new Map(),
  });
  let read = empty();
  const start = (): void => {
    read = empty();
  };
  const add = (batch: Batch): void => {
    read.rows.add(batch);
    forEachBody(batch, (x, y, width) => read.sample.add(x, y, width));
    const ids = batch.columns.get('id');
    const highest = read.highestIds.get(batch.table) ?? 0;
    if (ids instanceof Float64Array)
      read.highestIds.set(
        batch.table,
        ids.reduce((a, b) => Math.max(a, b), highest),
      );
  };
  const schemas = new Map(world?.tables.map(({ name, schema }) => [name, schema]));
  const plan = await withProgress('Reading', statSync(source.path).size, (onProgress) =>
    readTables(source, options, { start, add, onProgress }, schemas),
  );
  return { ...plan, ...read, source };
}

function chooseCellSize({ sample }: CheckedFile): number {
  const usual = new World().cellSize;
  return sample.crowd(usual) > OVERCROWDED ? sample.suggestCellSize(usual) : usual;
}

/** An early part must not be issued the ids that the rows of a later one bring. */
function firstFreeId({ tables, highestIds }: CheckedFile): number {
  const brought = tables.filter(({ columns }) => columns.has('id')).map(({ name }) => highestIds.get(name) ?? 0);
  return Math.min(Math.max(0, ...brought) + 1, MAX_CHOSEN_ID);
}

/** The world is opened anew for each part, which lets go of its cells and of its mapping of the file. */
async function loadInParts(path: string, cellSize: number, file: CheckedFile, partCount: number): Promise<void> {
  const { rows, sample, source, tables } = file;
  const parts =
    partCount === 1
      ? [rows]
      : await withProgress('Sorting', rows.rows, (update) => cutIntoParts(rows, partCount, sample, cellSize, update));
  await withProgress('Writing', parts.length, async (update) => {
    for (const [done, part] of parts.entries()) {
      const world = await openWorld(path, { cellSize, firstId: firstFreeId(file) });
      load(world, source, tables, [...part.take()]);
      await world.close();
      update(done + 1);
    }
  });
}

function describeTable({ name, rows, schema, columns, notes }: TablePlan): string[] {
  const { shape, fields = {} } = schema;
  const origin = (column: string): string => (columns.get(column) === column ? '' : ` from ${columns.get(column)}`);
  const list = (names: string[], detail: (name: string) => string): string =>
    names.map((column) => `${column}${detail(column)}${origin(column)}`).join(', ') || 'none';
  const isField = (column: string): boolean => Object.hasOwn(fields, column);
  const all = [...columns.keys()];
  return [
    `Table ${name}: ${countOf(rows, 'entity', 'entities')}`,
    `  ${shape}: ${list(
      all.filter((column) => !isField(column)),
      () => '',
    )}`,
    `  fields: ${list(all.filter(isField), (field) => ` (${fields[field]})`)}`,
    ...notes.map((note) => `  ${note}`),
  ];
}

export async function importFile(path: string, filePath: string, options: ImportOptions): Promise<void> {
  const start = performance.now();
  const isNew = isVacant(path);
  const source = await openSource(filePath, options);
  // Holding it open keeps other writers out from the start.
  const existing = isNew ? undefined : await openWorld(path, { create: false, cellSize: options.cellSize });
  const workspace = new Workspace(path);
  const beginCommit = cleanUpOnExit(() => workspace.remove(), 'Nothing was imported.');

  const file = await check(source, options, workspace.rowsPath, existing);
  const cellSize = existing?.cellSize ?? options.cellSize ?? file.cellSize ?? chooseCellSize(file);
  const partCount = countParts(file.rows, file.sample, existing, options.memory * 2 ** 20);
  if (existing !== undefined && partCount === 1) {
    load(existing, source, file.tables, [...file.rows.take()]);
    await hearSignals();
    beginCommit();
    await existing.close();
  } else {
    await existing?.backup(workspace.stagedWorldPath);
    await loadInParts(workspace.stagedWorldPath, cellSize, file, partCount);
    beginCommit();
    await existing?.close();
    if (isNew && !isVacant(path))
      throw new HinterlandError('WORLD_IN_USE', `another program has written to ${path} meanwhile`);
    workspace.replaceWorld();
  }

  const ms = performance.now() - start;
  const { rows } = file.rows;
  const tables = file.tables.map((table) => ({ ...table, columns: Object.fromEntries(table.columns) }));
  const result = {
    format: source.description,
    rows,
    cellSize,
    tables,
    notes: source.notes,
    ms,
    peakProcessBytes: peakMemoryBytes(),
  };
  report(options, result, [
    `Read ${filePath} as ${source.description}.`,
    ...source.notes,
    ...file.tables.flatMap(describeTable),
    `Imported ${countOf(rows, 'entity', 'entities')} into ${path} (${isNew ? 'new, ' : ''}cell size ${cellSize}) in ${formatMs(ms)}.`,
  ]);
}
