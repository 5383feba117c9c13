// The tilesets and templates of a Tiled map. Each is read once, and only if an object uses it.

import { dirname, posix, relative, sep } from 'node:path';
import { refuseFile } from '../read/source.js';
import { checked, linkedPath } from './documents.js';
import { type Property, Template, type TemplateObject, type Tile, Tileset, type TilesetEntry } from './tiled-format.js';
import { readTiledFile } from './tiled-xml.js';

/** The top four bits of a `gid` flip the tile, which leaves its box as it is. */
const TILE_ID_MASK = 0x0fffffff;
/** A URL, or a path from the root or from a drive. */
const ABSOLUTE = /^(\/|\w+:)/;

export interface TileOfObject {
  readonly tileset: Tileset;
  /** A tileset lists only the tiles that have a class, properties or an image of their own. */
  readonly tile: Tile | undefined;
}

export interface LoadedTemplate {
  /** Its `gid` is the one that the map has for the same tile, or 0 if the map lacks the tileset. */
  readonly object: TemplateObject;
  readonly tile: TileOfObject | undefined;
}

/** A `file` property is relative to the file that holds it. This makes those of `path` relative to the map. */
export function rebased(properties: readonly Property[], path: string, mapPath: string): Property[] {
  const folder = relative(dirname(mapPath), dirname(path)).replaceAll(sep, '/');
  return properties.map((property) => {
    const { type, value } = property;
    const isRelative = type === 'file' && typeof value === 'string' && value !== '' && !ABSOLUTE.test(value);
    return isRelative ? { ...property, value: posix.join(folder, value) } : property;
  });
}

function cached<K, V>(cache: Map<K, V>, key: K, load: () => V): V {
  if (!cache.has(key)) cache.set(key, load());
  return cache.get(key) as V;
}

export class TiledLinks {
  private readonly tilesets = new Map<TilesetEntry, Promise<{ tileset: Tileset; tiles: Map<number, Tile> }>>();
  private readonly templates = new Map<string, Promise<LoadedTemplate>>();

  constructor(
    private readonly mapPath: string,
    private readonly entries: readonly TilesetEntry[],
    private readonly encoding: string | undefined,
  ) {}

  /** Returns nothing for a `gid` that names no tile. */
  async tile(gid: number, entries = this.entries, path = this.mapPath): Promise<TileOfObject | undefined> {
    const entry = entries.findLast(({ firstgid }) => firstgid <= (gid & TILE_ID_MASK));
    if (entry === undefined || gid === 0) return undefined;
    const { tileset, tiles } = await cached(this.tilesets, entry, () => this.readTileset(entry, path));
    return { tileset, tile: tiles.get((gid & TILE_ID_MASK) - entry.firstgid) };
  }

  template(link: string): Promise<LoadedTemplate> {
    return cached(this.templates, link, () => this.readTemplate(linkedPath(this.mapPath, link)));
  }

  private async readTileset(
    entry: TilesetEntry,
    holder: string,
  ): Promise<{ tileset: Tileset; tiles: Map<number, Tile> }> {
    const path = entry.source === undefined ? holder : linkedPath(holder, entry.source);
    const document = entry.source === undefined ? entry : await readTiledFile(path, this.encoding);
    const tileset = checked(Tileset, document, path, 'it has no valid Tiled tileset');
    for (const tile of tileset.tiles) tile.properties = rebased(tile.properties, path, this.mapPath);
    return { tileset, tiles: new Map(tileset.tiles.map((tile) => [tile.id, tile])) };
  }

  private async readTemplate(path: string): Promise<LoadedTemplate> {
    const document = await readTiledFile(path, this.encoding);
    const { object, tileset } = checked(Template, document, path, 'it is not a valid Tiled template');
    object.properties = rebased(object.properties, path, this.mapPath);
    if (object.gid === 0) return { object, tile: undefined };
    if (tileset?.source === undefined) return refuseFile(path, 'it has a tile, and names no tileset');
    const tilesetPath = linkedPath(path, tileset.source);
    const inMap = this.entries.find(
      ({ source }) => source !== undefined && relative(linkedPath(this.mapPath, source), tilesetPath) === '',
    );
    const gid = inMap === undefined ? 0 : object.gid - tileset.firstgid + inMap.firstgid;
    return { object: { ...object, gid }, tile: await this.tile(object.gid, [tileset], path) };
  }
}
