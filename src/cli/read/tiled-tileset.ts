// A tileset says where a tile object's position lies in its box, and Tiled usually keeps it in a file of its own.

import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseJson } from './json-text.js';
import { isObject, quote, refuseFile } from './source.js';

export interface Tileset {
  readonly firstgid: number;
  /** The tileset's file, relative to the map's. */
  readonly source?: string;
  objectalignment?: string;
}

const XML_ROOT = /<tileset\s(?:[^>"]|"[^"]*")*>/;
const XML_ALIGNMENT = /\sobjectalignment=["'](\w+)/;

/** The alignment of a tileset for which the map itself gives none. */
export function alignmentOf({ source }: Tileset, mapPath: string): string {
  if (source === undefined) return 'unspecified';
  const refuse = (problem: string): never =>
    refuseFile(
      mapPath,
      `its tileset ${quote(source)} ${problem}; put the tileset there, or export the map with "Embed tilesets"`,
    );
  const path = resolve(dirname(mapPath), String(source));
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) refuse('is missing');
  const text = readFileSync(path, 'utf8').trim();
  if (text.startsWith('{')) {
    const tileset = parseJson(text, path, 'it');
    return isObject(tileset) && typeof tileset.objectalignment === 'string' ? tileset.objectalignment : 'unspecified';
  }
  const root = XML_ROOT.exec(text)?.[0] ?? refuse('is not a Tiled tileset');
  return XML_ALIGNMENT.exec(root)?.[1] ?? 'unspecified';
}
