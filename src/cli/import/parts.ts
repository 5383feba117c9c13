// Cuts a large file into parts that are loaded and saved one at a time.
// A cell that is written stays in memory until it is saved. Rows in the file's own order might touch every cell in
// every part, so each part is instead a strip of whole cells.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { World } from '../../index.js';
import { type Batch, joinBatches, pickRows } from '../read/batch.js';
import type { BodySample } from '../world/body-sample.js';
import type { CheckedFile } from './check.js';
import { rank } from './rank.js';
import { Spill } from './spill.js';

/** While a part loads, each of its bytes is held about this many times: read, joined, in pages, and being saved. */
const COPIES = 4;
const INDEX_BYTES_PER_ROW = 40;
const BYTES_PER_META_KEY = 800;
/** Cells are saved in squares this wide, which a strip should not cut through. */
const CELLS_PER_REGION = 4;
const TYPICAL_ENTITIES_PER_REGION = 4096;
const TYPICAL_BYTES_PER_ENTITY = 160;
/** The collector frees one part's arrays only a few parts later. */
const PARTS_IN_MEMORY = 3;
/** Batches are joined up to this size before they are cut, or each part would get many tiny batches. */
const BYTES_PER_CUT = 1 << 22;

/** Calls `visit` with the centre and the width of each body. */
export function forEachBody(
  { columns, geometry, places }: Batch,
  visit: (x: number, y: number, width: number, row: number) => void,
): void {
  if (geometry.size === 0) return;
  const [x, y, radius, minX, minY, maxX, maxY] = ['x', 'y', 'radius', 'minX', 'minY', 'maxX', 'maxY'].map(
    (column) => (geometry.has(column) ? columns.get(geometry.get(column) ?? '') : undefined) as Float64Array,
  );
  for (let row = 0; row < places.length; row++) {
    if (x !== undefined) visit(x[row], y[row], 2 * (radius?.[row] ?? 0), row);
    else {
      const width = Math.max(maxX[row] - minX[row], maxY[row] - minY[row]);
      visit((minX[row] + maxX[row]) / 2, (minY[row] + maxY[row]) / 2, width, row);
    }
  }
}

/** Stored entities count too, since a region that gains a row is held whole until it is saved. */
export function countParts(
  { rows: { bytes, rows }, meta, sample }: CheckedFile,
  world: World | undefined,
  memoryBytes: number,
): number {
  const regions = world === undefined ? 0 : new Set(sample.cellKeys(world.cellSize * CELLS_PER_REGION)).size;
  const neighbours = Math.min(world?.size ?? 0, regions * TYPICAL_ENTITIES_PER_REGION);
  const rowBytes = bytes * COPIES + rows * INDEX_BYTES_PER_ROW + neighbours * TYPICAL_BYTES_PER_ENTITY;
  const share = (rowBytes + meta.bytes * COPIES + meta.rows * BYTES_PER_META_KEY) / memoryBytes;
  return share <= 1 ? 1 : Math.ceil(share * PARTS_IN_MEMORY);
}

/** Joins runs of batches of one table, up to about that many rows. */
function* joinRuns(batches: Iterable<Batch>, rows: number): Generator<Batch> {
  const run: Batch[] = [];
  for (const batch of batches) {
    const isFull = run.reduce((sum, { places }) => sum + places.length, 0) >= rows;
    if (run.length > 0 && (isFull || batch.table !== run[0].table)) yield joinBatches(run.splice(0));
    run.push(batch);
  }
  if (run.length > 0) yield joinBatches(run);
}

export async function cutIntoParts(
  whole: Spill<Batch>,
  count: number,
  sample: BodySample,
  cellSize: number,
  onProgress: (rows: number) => void,
): Promise<Spill<Batch>[]> {
  const regionSize = cellSize * CELLS_PER_REGION;
  const keys = sample.cellKeys(regionSize);
  const parts = Array.from({ length: count }, (_, part) => new Spill<Batch>(`${whole.path}-${part}`));
  const starts = parts.slice(1).map((_, part) => keys[Math.floor(((part + 1) * keys.length) / count)]);
  const total = whole.rows;
  let done = 0;
  for (const batch of joinRuns(whole.take(), (BYTES_PER_CUT * whole.rows) / whole.bytes)) {
    const rowsByPart = parts.map((): number[] => []);
    // Rows with no position are filed by id, and an export lists them in that order.
    if (batch.geometry.size === 0) rowsByPart[Math.floor((done / total) * count)] = [...batch.places.keys()];
    forEachBody(batch, (x, y, _, row) => rowsByPart[rank(starts, sample.cellKey(x, y, regionSize))].push(row));
    for (const [part, rows] of rowsByPart.entries())
      if (rows.length > 0) parts[part].add(pickRows(batch, rows), rows.length);
    done += batch.places.length;
    onProgress(done);
    await nextTurn();
  }
  return parts;
}
