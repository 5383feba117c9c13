import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from '../../index.js';
import { Bounds } from '../../viewer/bounds.js';
import type { Box } from '../../viewer/page/protocol.js';
import { alignColumns, formatBytes, formatCount, type OutputOptions, report } from '../terminal/output.js';
import { BodySample } from '../world/body-sample.js';
import { everywhere } from '../world/entities.js';
import { readWorld } from '../world/worlds.js';

/** Within this factor of the suggestion, a cell size makes little difference. */
const CLOSE_ENOUGH = 2;

interface Survey {
  readonly sample: BodySample;
  readonly clusters: number;
  readonly slots: number;
  readonly bounds: Box | null;
}

/** Reads every cluster, since `world.stats()` describes only those that are in memory. The sample is of the largest space. */
function survey(world: World): Survey {
  const sample = new BodySample();
  const bounds = new Bounds();
  let [clusters, slots] = [0, 0];
  const cursor = world.query();
  const largest = world.spaces.reduce((best, space) => (space.size > best.size ? space : best));
  let lastCluster: number | undefined;
  for (const space of world.spaces) {
    everywhere(cursor, space);
    while (cursor.moveNext()) {
      const { cluster } = cursor.current;
      if (cluster !== lastCluster) {
        lastCluster = cluster;
        clusters++;
        slots += cursor.openCluster(cluster).capacity;
      }
      const { x, y, minX, minY, maxX, maxY } = cursor.current;
      if (space === largest) sample.add(x, y, Math.max(maxX - minX, maxY - minY));
      bounds.include(cursor.current);
    }
  }
  return { sample, clusters, slots, bounds: bounds.box };
}

export function stats(path: string, options: OutputOptions): Promise<void> {
  return readWorld(path, (world) => {
    const { size, cellSize } = world;
    const { cells: loadedCells, coldCells } = world.stats();
    const cells = loadedCells + coldCells;
    const { sample, clusters, slots, bounds } = survey(world);
    const tables = world.tables.map(({ name, size, schema }) => ({ name, entities: size, ...schema }));
    const spaces = world.spaces.map(({ name, size }) => ({ name, entities: size }));
    const spaceRows = spaces.map(({ name, entities }) => [name, formatCount(entities)]);
    const clusterFill = spaces.reduce((sum, { entities }) => sum + entities, 0) / Math.max(slots, 1);
    const diskBytes = readdirSync(path).reduce((sum, name) => sum + statSync(join(path, name)).size, 0);
    const suggestedCellSize = sample.suggestCellSize(cellSize);
    const isClose = Math.max(suggestedCellSize / cellSize, cellSize / suggestedCellSize) <= CLOSE_ENOUGH;
    const result = {
      entities: size,
      tables,
      spaces,
      bounds,
      cellSize,
      suggestedCellSize,
      cells,
      clusters,
      clusterFill,
      diskBytes,
    };
    const listFields = (fields: object): string =>
      Object.entries(fields)
        .map(([name, type]) => `${name} (${type})`)
        .join(', ');
    report(options, result, [
      ...alignColumns([
        ['table', 'entities', 'shape', 'precision', 'fields'],
        ...tables.map(({ name, entities, shape, precision, fields }) => [
          name,
          formatCount(entities),
          shape,
          precision,
          listFields(fields),
        ]),
      ]),
      '',
      ...(spaces.length > 1 ? [...alignColumns([['space', 'entities'], ...spaceRows]), ''] : []),
      ...alignColumns([
        ['entities', formatCount(size)],
        ['bounds', bounds ? `${bounds.minX}, ${bounds.minY} to ${bounds.maxX}, ${bounds.maxY}` : 'none'],
        [
          'cells',
          `${formatCount(cells)}; a typical entity's holds ${formatCount(Math.min(sample.bodiesPerCell(cellSize), size))}`,
        ],
        ['clusters', `${formatCount(clusters)}, ${Math.round(clusterFill * 100)}% full`],
        ['on disk', formatBytes(diskBytes)],
        ['cellSize', `${cellSize}`],
        ['suggested cellSize', `${suggestedCellSize}${isClose ? ' (no change is needed)' : ''}`],
      ]),
    ]);
  });
}
