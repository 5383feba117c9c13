// Tiled's JSON maps: a box around each object, in the map's pixels, where y runs down.

import { RecordLayout } from './record-layout.js';
import { addProperties, isObject, JSON_CELLS, type JsonObject, refuseFile, type Source } from './source.js';
import { alignmentOf, type Tileset } from './tiled-tileset.js';

interface Point {
  readonly x: number;
  readonly y: number;
}

interface TiledObject extends Point {
  readonly id?: number;
  readonly name?: string;
  readonly type?: string;
  readonly class?: string;
  readonly width?: number;
  readonly height?: number;
  /** In degrees, clockwise about the anchor. */
  readonly rotation?: number;
  readonly gid?: number;
  readonly ellipse?: boolean;
  readonly polygon?: Point[];
  readonly polyline?: Point[];
  readonly template?: string;
  readonly properties?: { name: string; value: unknown }[] | JsonObject;
}

interface Layer {
  readonly name?: string;
  readonly offsetx?: number;
  readonly offsety?: number;
  readonly layers?: Layer[];
  readonly objects?: TiledObject[];
}

interface TiledMap extends Layer {
  readonly orientation?: string;
  readonly tilesets?: Tileset[];
}

/** The top four bits of a `gid` flip the tile, which leaves its box as it is. */
const TILE_ID_MASK = 0x0fffffff;
const OBJECTS_PER_CHUNK = 1000;

function tilesetOf({ gid }: TiledObject, map: TiledMap): Tileset | undefined {
  return gid === undefined ? undefined : map.tilesets?.findLast(({ firstgid }) => firstgid <= (gid & TILE_ID_MASK));
}

/** Where the object's position lies in its box, as shares of its width and height. */
function anchorOf(object: TiledObject, map: TiledMap): Point {
  if (object.gid === undefined) return { x: 0, y: 0 };
  const declared = tilesetOf(object, map)?.objectalignment ?? 'unspecified';
  const usual = map.orientation === 'isometric' ? 'bottom' : 'bottomleft';
  const alignment = declared === 'unspecified' ? usual : declared;
  const share = (low: string, high: string): number =>
    alignment.includes(low) ? 0 : alignment.includes(high) ? 1 : 0.5;
  return { x: share('left', 'right'), y: share('top', 'bottom') };
}

/** Exact at right angles, where `Math.sin` and `Math.cos` have a rounding error. */
function rotationOf(degrees: number): { cos: number; sin: number } {
  const radians = (degrees * Math.PI) / 180;
  const snap = (value: number): number => (degrees % 90 === 0 ? Math.round(value) : value);
  return { cos: snap(Math.cos(radians)), sin: snap(Math.sin(radians)) };
}

/** Points, relative to the object's position, whose box is the object's. */
function outlineOf(object: TiledObject, map: TiledMap): Point[] {
  const { width = 0, height = 0, rotation = 0 } = object;
  const { cos, sin } = rotationOf(rotation);
  const rotate = ({ x, y }: Point): Point => ({ x: x * cos - y * sin, y: x * sin + y * cos });
  if (object.ellipse) {
    const centre = rotate({ x: width / 2, y: height / 2 });
    const reach = { x: Math.hypot(width * cos, height * sin) / 2, y: Math.hypot(width * sin, height * cos) / 2 };
    return [-1, 1].map((side) => ({ x: centre.x + side * reach.x, y: centre.y + side * reach.y }));
  }
  const anchor = anchorOf(object, map);
  const corners = [0, 1].flatMap((u) => [0, 1].map((v) => ({ x: (u - anchor.x) * width, y: (v - anchor.y) * height })));
  return (object.polygon ?? object.polyline ?? corners).map(rotate);
}

function recordOf(object: TiledObject, map: TiledMap, layer: string, offset: Point): JsonObject {
  const outline = outlineOf(object, map);
  const edge = (axis: 'x' | 'y', pick: (a: number, b: number) => number): number =>
    offset[axis] + object[axis] + outline.reduce((best, point) => pick(best, point[axis]), outline[0]?.[axis] ?? 0);
  const record = {
    minX: edge('x', Math.min),
    minY: edge('y', Math.min),
    maxX: edge('x', Math.max),
    maxY: edge('y', Math.max),
    tiledId: object.id,
    layer,
    name: object.name,
    type: object.type || object.class,
    rotation: object.rotation,
    gid: object.gid,
  };
  const { properties = [] } = object;
  const entries = Array.isArray(properties)
    ? properties.map(({ name, value }): [string, unknown] => [name, value])
    : Object.entries(properties);
  return addProperties(record, entries);
}

export function openTiled(path: string, root: JsonObject): Source {
  const map: TiledMap = root;
  const records: JsonObject[] = [];
  const places: number[] = [];
  const listOf = <T>(list: T[] | undefined, what: string): T[] =>
    list === undefined || (Array.isArray(list) && list.every(isObject))
      ? (list ?? [])
      : refuseFile(path, `its ${what} are not an array of objects`);
  const visit = (layer: Layer, names: string[], outer: Point): void => {
    const offset = { x: outer.x + (layer.offsetx ?? 0), y: outer.y + (layer.offsety ?? 0) };
    for (const object of listOf(layer.objects, 'objects')) {
      const place = object.id ?? records.length + 1;
      if (object.template !== undefined) {
        const problem = `object ${place} takes its size and properties from a template`;
        refuseFile(path, `${problem}; in Tiled's preferences, turn on "Detach templates", and export the map again`);
      }
      const tileset = tilesetOf(object, map);
      if (tileset !== undefined) tileset.objectalignment ??= alignmentOf(tileset, path);
      if (typeof object.x !== 'number' || typeof object.y !== 'number') {
        refuseFile(path, `object ${place} needs numbers for x and y`);
      }
      records.push(recordOf(object, map, names.join('/'), offset));
      places.push(place);
    }
    for (const inner of listOf(layer.layers, 'layers')) visit(inner, [...names, inner.name ?? ''], offset);
  };
  listOf(map.tilesets, 'tilesets');
  visit(map, [], { x: 0, y: 0 });

  return {
    ...JSON_CELLS,
    path,
    description: 'Tiled map',
    placeName: 'object',
    shape: 'box',
    notes: [],
    *chunks() {
      const layout = new RecordLayout(path, 'object');
      for (let at = 0; at < records.length; at += OBJECTS_PER_CHUNK) {
        yield layout.rowsOf(records.slice(at, at + OBJECTS_PER_CHUNK), places.slice(at, at + OBJECTS_PER_CHUNK));
      }
    },
  };
}
