// Where the demo's NPCs live: generated, or read from a file.

import { openSource } from '../detect/sources.js';
import { type Batch, joinBatches } from '../read/batch.js';
import type { ReadOptions } from '../read/options.js';
import { readTables } from '../read/read-tables.js';
import { refuseFile } from '../read/source.js';

export interface SpawnPoints {
  readonly x: Float64Array;
  readonly y: Float64Array;
  /** Half the width of the square that each roams; 0 stands still. */
  readonly wander: Float64Array;
  readonly description: string;
}

/** About a hundred NPCs in each player's view. */
const AREA_PER_NPC = 280;
const DEFAULT_WANDER = 20;
const MAP_SPACING = 4096;

export function generateSpawnPoints(count: number, random: () => number): SpawnPoints {
  const side = Math.sqrt(count * AREA_PER_NPC);
  const scatter = (): Float64Array => new Float64Array(count).map(() => random() * side);
  const description = `generated, ${(side / 1000).toFixed(1)} km across`;
  return { x: scatter(), y: scatter(), wander: new Float64Array(count).fill(DEFAULT_WANDER), description };
}

/** Each map has coordinates of its own, so they are moved apart, into a square. Returns how many there are. */
function layOutMaps(maps: Iterable<string | number>, x: Float64Array, y: Float64Array): number {
  const span = (values: Float64Array): number =>
    values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));
  const spacing = Math.max(Math.ceil(Math.max(span(x), span(y)) / MAP_SPACING), 1) * MAP_SPACING;
  const ordinals = new Map([...new Set(maps)].map((map, ordinal) => [map, ordinal]));
  const mapsPerRow = Math.ceil(Math.sqrt(ordinals.size));
  for (const [row, map] of [...maps].entries()) {
    const ordinal = ordinals.get(map) ?? 0;
    x[row] += (ordinal % mapsPerRow) * spacing;
    y[row] += Math.floor(ordinal / mapsPerRow) * spacing;
  }
  return ordinals.size;
}

export async function readSpawnPoints(path: string, options: ReadOptions): Promise<SpawnPoints> {
  const batches: Batch[] = [];
  const sink = { start: () => batches.splice(0), add: (batch: Batch) => batches.push(batch) };
  const plan = await readTables(await openSource(path, options), options, sink);
  const tables = plan.tables.filter(({ rows }) => rows > 0);
  if (tables.length !== 1 || !tables[0].columns.has('x'))
    refuseFile(path, 'the demo needs one table of points, with x and y');
  const [{ columns, schema, rows }] = tables;
  if (schema.fields?.wander === 'string') refuseFile(path, `wander must hold numbers. ${tables[0].notes.join(' ')}`);

  const joined = joinBatches(batches).columns;
  const [x, y, wanders, mapNames] = ['x', 'y', 'wander', 'map'].map(
    (column) => joined.get(columns.get(column) ?? column) as Float64Array,
  );
  const wander = wanders ?? new Float64Array(rows).fill(DEFAULT_WANDER);
  const maps = mapNames === undefined ? 1 : layOutMaps(mapNames, x, y);
  return { x, y, wander, description: maps > 1 ? `${path}, ${maps} maps side by side` : path };
}
