// Tells the files of map editors apart by what they hold.

import type { ReadOptions } from '../read/options.js';
import { isObject, type JsonObject, type Source } from '../read/source.js';
import { openLdtkLevel, openLdtkProject } from './ldtk.js';
import { openTiledMap } from './tiled.js';
import { openTiledWorld } from './tiled-world.js';
import { readTiledFile } from './tiled-xml.js';

type OpenMap = (path: string, root: JsonObject, options: ReadOptions) => Source | Promise<Source>;

function listsMaps({ type, maps, patterns }: JsonObject): boolean {
  const startsWith = (list: unknown, key: string): boolean =>
    Array.isArray(list) && isObject(list[0]) && key in list[0];
  return type === 'world' || startsWith(maps, 'fileName') || startsWith(patterns, 'regexp');
}

/** Returns nothing for a JSON object that no map editor wrote. */
export function findMapReader(root: JsonObject, { format }: ReadOptions): OpenMap | undefined {
  if (listsMaps(root)) return openTiledWorld;
  if (format === 'tiled') return openTiledMap;
  if ('layerInstances' in root) return openLdtkLevel;
  if (format === 'ldtk' || 'jsonVersion' in root) return openLdtkProject;
  return Array.isArray(root.layers) && !('x' in root && 'y' in root) ? openTiledMap : undefined;
}

export async function openTmx(path: string, options: ReadOptions): Promise<Source> {
  return openTiledMap(path, await readTiledFile(path, options.encoding), options);
}
