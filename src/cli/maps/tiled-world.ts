// A Tiled world lists maps and says where each one lies.

import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ReadOptions } from '../read/options.js';
import { quote, refuseFile, type Source } from '../read/source.js';
import { checked, linkedPath } from './documents.js';
import { MapRows, namesSpaces } from './map-rows.js';
import { addTiledMap } from './tiled.js';
import { TiledWorld } from './tiled-format.js';
import { readTiledFile } from './tiled-xml.js';

/** A pattern matches the files beside the world, and captures the column and row of each. */
function mapsMatching(pattern: TiledWorld['patterns'][number], path: string): TiledWorld['maps'] {
  const { regexp, multiplierX, multiplierY, offsetX, offsetY } = pattern;
  let expression: RegExp;
  try {
    expression = new RegExp(regexp);
  } catch {
    return refuseFile(path, `its pattern ${quote(regexp)} is not a regular expression`);
  }
  return readdirSync(dirname(path))
    .sort()
    .flatMap((fileName) => {
      const [, column, row] = expression.exec(fileName) ?? [];
      if (row === undefined) return [];
      return { fileName, x: Number(column) * multiplierX + offsetX, y: Number(row) * multiplierY + offsetY };
    });
}

export async function openTiledWorld(path: string, document: unknown, options: ReadOptions): Promise<Source> {
  const { maps, patterns } = checked(TiledWorld, document, path, 'it is not a valid Tiled world');
  const rows = new MapRows();
  for (const { fileName, x, y } of [...maps, ...patterns.flatMap((pattern) => mapsMatching(pattern, path))]) {
    const mapPath = linkedPath(path, fileName);
    await addTiledMap(rows, mapPath, await readTiledFile(mapPath, options.encoding), options, {
      offset: namesSpaces('map', options) ? undefined : { x, y },
      fields: [['map', 'string', fileName.replace(/\.\w+$/, '')]],
    });
  }
  return rows.toSource(path, 'Tiled world');
}
