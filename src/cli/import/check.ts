// The first step of an import: the whole file is read, checked and written to temporary files. The world is not
// touched.

import { statSync } from 'node:fs';
import type { World } from '../../index.js';
import type { MetaEntry } from '../json/meta-json.js';
import type { Batch } from '../read/batch.js';
import type { ReadOptions } from '../read/options.js';
import { type FilePlan, readTables } from '../read/read-tables.js';
import type { SkippedRows } from '../read/skipped-rows.js';
import type { Source } from '../read/source.js';
import { withProgress } from '../terminal/progress.js';
import { BodySample } from '../world/body-sample.js';
import { forEachBody } from './parts.js';
import { Spill } from './spill.js';
import type { StagingDirectory } from './staging.js';

export interface CheckOptions extends ReadOptions {
  readonly keepIds?: boolean;
  readonly skipMeta?: boolean;
}

export interface IdRange {
  lowest: number;
  /** The line, feature or object that has the lowest id. */
  placeOfLowest: number;
  highest: number;
}

interface Contents {
  readonly rows: Spill<Batch>;
  readonly meta: Spill<MetaEntry[]>;
  readonly sample: BodySample;
  /** By table, the range of the numbers in its column `id`. */
  readonly idRanges: Map<string, IdRange>;
}

export interface CheckedFile extends FilePlan, Contents {
  readonly source: Source;
  readonly skipped: SkippedRows | undefined;
  /** By table, how many rows passed the checks and were then skipped because the world refused them. */
  readonly refusedCounts: Map<string, number>;
}

function widenIdRange(ranges: Map<string, IdRange>, { table, columns, places }: Batch): void {
  const ids = columns.get('id');
  if (!(ids instanceof Float64Array)) return;
  const range = ranges.get(table) ?? { lowest: Infinity, placeOfLowest: 0, highest: 0 };
  ranges.set(table, range);
  for (let row = 0; row < ids.length; row++) {
    range.highest = Math.max(range.highest, ids[row]);
    // An empty cell is read as 0.
    if (ids[row] === 0 || ids[row] >= range.lowest) continue;
    range.lowest = ids[row];
    range.placeOfLowest = places[row];
  }
}

export async function check(
  source: Source,
  options: CheckOptions,
  staging: StagingDirectory,
  world: World | undefined,
): Promise<CheckedFile> {
  const empty = (): Contents => ({
    rows: new Spill(staging.rowsPath),
    meta: new Spill(staging.metaPath),
    sample: new BodySample(),
    idRanges: new Map(),
  });
  let read = empty();
  const start = (): void => {
    read = empty();
  };
  const add = (batch: Batch): void => {
    read.rows.add(batch, batch.places.length);
    forEachBody(batch, (x, y, width) => read.sample.add(x, y, width));
    widenIdRange(read.idRanges, batch);
  };
  const addMeta = options.skipMeta ? undefined : (entries: MetaEntry[]) => read.meta.add(entries, entries.length);
  const schemas = new Map(world?.tables.map(({ name, schema }) => [name, schema]));
  const plan = await withProgress('Reading', statSync(source.path).size, (onProgress) =>
    readTables(source, options, { start, add, addMeta, onProgress }, schemas),
  );
  return { ...plan, ...read, source, skipped: options.skipped, refusedCounts: new Map() };
}
