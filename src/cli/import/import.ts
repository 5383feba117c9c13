// An import is all or nothing. The whole file is read and checked before the world is touched. Rows that fit in memory
// then join an existing world in one checkpoint. Otherwise they go into a copy, which then replaces the world.

import { HinterlandError, World } from '../../index.js';
import type { PersistentWorld } from '../../lmdb.js';
import { openSource } from '../detect/sources.js';
import { SkippedRows } from '../read/skipped-rows.js';
import type { TablePlan } from '../read/table-reader.js';
import { cleanUpOnExit, handlePendingSignals } from '../terminal/interruption.js';
import { countOf, formatCount, formatMs, type OutputOptions, peakMemoryBytes, report } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { listNames, openWorld } from '../world/worlds.js';
import { type CheckedFile, type CheckOptions, check } from './check.js';
import { checkVersions } from './declare.js';
import { type IdPlan, planIds, raiseNextId } from './ids.js';
import { loadMeta, loadRows } from './load.js';
import { countParts, cutIntoParts } from './parts.js';
import { isVacant, removeLeftovers, StagingDirectory } from './staging.js';

export interface ImportOptions extends CheckOptions, OutputOptions {
  readonly cellSize?: number;
  readonly skipBadRows?: boolean;
  /** In MiB. */
  readonly memory: number;
}

/** The default cell size is replaced if a cell would hold more entities than this, as when coordinates are degrees. */
const OVERCROWDED = 16_384;

function chooseCellSize({ sample }: CheckedFile): number {
  const usual = new World().cellSize;
  return sample.bodiesPerCell(usual) > OVERCROWDED ? sample.suggestCellSize(usual) : usual;
}

/**
 * Opens the staged copy, raises its id counter and loads `meta`. Unsaved `meta` stays in memory, so it takes about
 * `partCount` checkpoints on the way.
 */
async function prepareStagedWorld(
  path: string,
  cellSize: number,
  file: CheckedFile,
  ids: IdPlan,
  partCount: number,
): Promise<void> {
  const world = await openWorld(path, { cellSize });
  raiseNextId(world, ids.nextId);
  let unsaved = 0;
  for (const entries of file.meta.take()) {
    loadMeta(world, file.source, entries);
    // Batches are of about equal size, so counting them divides `meta` evenly.
    if (++unsaved < file.meta.batchCount / partCount) continue;
    unsaved = 0;
    await world.checkpoint();
  }
  await world.close();
}

/** The world is reopened for each part, to free its cells and its memory map of the file. */
async function loadInParts(
  path: string,
  cellSize: number,
  file: CheckedFile,
  ids: IdPlan,
  partCount: number,
): Promise<void> {
  const { rows, sample } = file;
  const parts =
    partCount === 1 || rows.rows === 0
      ? [rows]
      : await withProgress('Sorting', rows.rows, (update) => cutIntoParts(rows, partCount, sample, cellSize, update));
  await withProgress('Writing', parts.length, async (update) => {
    for (const [done, part] of parts.entries()) {
      const world = await openWorld(path, {});
      loadRows(world, file, ids, [...part.take()]);
      await world.close();
      update(done + 1);
    }
  });
}

/** Takes the writer's lock by creating an empty world, unless another program has made one during the import. */
async function claimVacantPath(path: string, cellSize: number): Promise<PersistentWorld> {
  const world = isVacant(path) ? await openWorld(path, { cellSize }) : undefined;
  if (world?.nextId === 1 && world.tables.length === 0 && world.meta.entries().length === 0) return world;
  throw new HinterlandError('WORLD_IN_USE', `another program has written to ${path} meanwhile`);
}

/** Names such as `cave` and `CAVE` are more often a slip than two maps. */
function findLookalikes(names: readonly string[]): string[] {
  const groups = new Map<string, string[]>();
  for (const name of names) {
    const key = name.normalize('NFKC').toLowerCase();
    if (!groups.get(key)?.push(name)) groups.set(key, [name]);
  }
  return [...groups.values()].filter((group) => group.length > 1).flat();
}

function notesOn({ source, meta, spaces, tables, nextId }: CheckedFile, { renumbering }: IdPlan): string[] {
  const notes = [...source.notes];
  if (nextId === undefined && tables.some(({ isDeclared }) => isDeclared))
    notes.push('This export was written by an earlier version, which left out meta, empty tables and the id counter.');
  if (spaces.some((name) => name !== 'main')) notes.push(`${countOf(spaces.length, 'space')}: ${listNames(spaces)}`);
  const lookalikes = findLookalikes(spaces);
  if (lookalikes.length > 0) notes.push(`These names look alike, but are separate spaces: ${listNames(lookalikes)}`);
  if (meta.rows > 0) notes.push(`Meta: ${countOf(meta.rows, 'key')}`);
  if (renumbering !== undefined) notes.push("Entity fields that referred to the file's rows now hold their new ids.");
  if (renumbering?.clearedCount)
    notes.push(`References to entities that are not in the file became 0: ${formatCount(renumbering.clearedCount)}.`);
  return notes;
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

export async function importFile(path: string, filePath: string, given: ImportOptions): Promise<void> {
  const options = { ...given, skipped: given.skipBadRows ? new SkippedRows(filePath) : undefined };
  const start = performance.now();
  const isNew = isVacant(path);
  const source = await openSource(filePath, options);
  // Holding it open keeps other writers out from the start.
  const existing = isNew ? undefined : await openWorld(path, { create: false, cellSize: options.cellSize });
  if (existing !== undefined) removeLeftovers(path);
  const staging = new StagingDirectory(path);
  const beginCommit = cleanUpOnExit(() => staging.remove(), 'Nothing was imported.');

  const file = await check(source, options, staging, existing);
  if (existing !== undefined) checkVersions(existing, file);
  const ids = planIds(file, existing?.nextId ?? 1, options);
  const cellSize = existing?.cellSize ?? options.cellSize ?? file.cellSize ?? chooseCellSize(file);
  const partCount = countParts(file, existing, options.memory * 2 ** 20);
  if (existing !== undefined && partCount === 1) {
    raiseNextId(existing, ids.nextId);
    for (const entries of file.meta.take()) loadMeta(existing, source, entries);
    loadRows(existing, file, ids, [...file.rows.take()]);
    await handlePendingSignals();
    beginCommit();
    await existing.close();
  } else {
    await existing?.backup(staging.stagedWorldPath);
    await prepareStagedWorld(staging.stagedWorldPath, cellSize, file, ids, partCount);
    await loadInParts(staging.stagedWorldPath, cellSize, file, ids, partCount);
    beginCommit();
    await staging.replaceWorld(existing ?? (await claimVacantPath(path, cellSize)));
  }

  const ms = performance.now() - start;
  const loaded = file.tables.map((table) => ({
    ...table,
    rows: table.rows - (file.refusedCounts.get(table.name) ?? 0),
  }));
  const rows = loaded.reduce((sum, table) => sum + table.rows, 0);
  const skipped = file.skipped?.list() ?? [];
  const tables = loaded.map((table) => ({ ...table, columns: Object.fromEntries(table.columns) }));
  const notes = notesOn(file, ids);
  const result = {
    format: source.description,
    rows,
    cellSize,
    tables,
    metaKeys: file.meta.rows,
    notes,
    skipped,
    ms,
    peakProcessBytes: peakMemoryBytes(),
  };
  report(options, result, [
    `Read ${filePath} as ${source.description}.`,
    ...notes,
    ...loaded.flatMap(describeTable),
    ...(skipped.length > 0 ? [`Skipped ${countOf(skipped.length, 'bad row')}:`] : []),
    ...skipped.map(({ message }) => `  ${message}`),
    `Imported ${countOf(rows, 'entity', 'entities')} into ${path} (${isNew ? 'new, ' : ''}cell size ${cellSize}) in ${formatMs(ms)}.`,
  ]);
}
