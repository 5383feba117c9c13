// The parts of Tiled's JSON format that place an object or give it properties. Its XML is converted to the same form.

import * as v from 'valibot';
import { isObject, type JsonObject } from '../read/source.js';

const number = v.pipe(v.number(), v.finite());
const zeroOrNumber = v.optional(number, 0);
const text = v.optional(v.string(), '');
const point = v.object({ x: zeroOrNumber, y: zeroOrNumber });
const listOf = <T extends v.GenericSchema>(item: T) => v.optional(v.array(item), []);

const Property = v.object({
  name: v.string(),
  type: v.optional(v.string()),
  /** The name of a custom class or enum. */
  propertytype: v.optional(v.string()),
  value: v.optional(v.unknown()),
});
export type Property = v.InferOutput<typeof Property>;

/** Before Tiled 1.2, properties were an object of values. */
const properties = v.pipe(
  v.optional(v.unknown(), []),
  v.transform((given) => (isObject(given) ? Object.entries(given).map(([name, value]) => ({ name, value })) : given)),
  v.array(Property),
);

/** Tiled 1.9 wrote `class`. Earlier and later versions write `type`. */
const classAndProperties = { type: text, class: text, properties };

const TemplateObject = v.object({
  ...classAndProperties,
  name: text,
  width: zeroOrNumber,
  height: zeroOrNumber,
  /** In degrees, clockwise about the object's position. */
  rotation: v.optional(number),
  gid: v.optional(v.pipe(number, v.integer(), v.minValue(0), v.maxValue(2 ** 32 - 1)), 0),
  point: v.optional(v.boolean()),
  ellipse: v.optional(v.boolean()),
  capsule: v.optional(v.boolean()),
  polygon: v.optional(v.array(point)),
  polyline: v.optional(v.array(point)),
  text: v.optional(v.unknown()),
});
export type TemplateObject = v.InferOutput<typeof TemplateObject>;

export const MapObject = v.object({ ...TemplateObject.entries, x: number, y: number });
export type MapObject = v.InferOutput<typeof MapObject>;

const Tile = v.object({
  ...classAndProperties,
  id: number,
  width: zeroOrNumber,
  height: zeroOrNumber,
  imagewidth: zeroOrNumber,
  imageheight: zeroOrNumber,
});
export type Tile = v.InferOutput<typeof Tile>;

/** Before Tiled 1.2, tiles and their properties were two objects keyed by id. */
function withTileList(tileset: JsonObject): JsonObject {
  const { tiles = {}, tileproperties = {} } = tileset;
  if (!isObject(tiles) || !isObject(tileproperties)) return tileset;
  const tileOf = (id: string): JsonObject => ({ ...Object(tiles[id]), id: Number(id), properties: tileproperties[id] });
  return { ...tileset, tiles: Object.keys({ ...tiles, ...tileproperties }).map(tileOf) };
}

export const Tileset = v.pipe(
  v.looseObject({ type: v.optional(v.literal('tileset')) }),
  v.transform(withTileList),
  v.object({
    tilewidth: zeroOrNumber,
    tileheight: zeroOrNumber,
    objectalignment: v.optional(v.string(), 'unspecified'),
    tileoffset: v.optional(point, {}),
    tiles: listOf(Tile),
  }),
);
export type Tileset = v.InferOutput<typeof Tileset>;

/** Without `source`, its other members are the tileset. */
const TilesetEntry = v.looseObject({ firstgid: number, source: v.optional(v.string()) });
export type TilesetEntry = v.InferOutput<typeof TilesetEntry>;

export const Template = v.object({ object: TemplateObject, tileset: v.optional(TilesetEntry) });

/** The rest of an object is checked later, so that a bad one can be skipped. */
const ObjectEntry = v.looseObject({ id: v.optional(number), template: v.optional(v.string()) });

export interface Layer {
  readonly name: string;
  readonly offsetx: number;
  readonly offsety: number;
  readonly layers: Layer[];
  readonly objects: v.InferOutput<typeof ObjectEntry>[];
}

const Layer: v.GenericSchema<unknown, Layer> = v.object({
  name: text,
  offsetx: zeroOrNumber,
  offsety: zeroOrNumber,
  layers: listOf(v.lazy(() => Layer)),
  objects: listOf(ObjectEntry),
});

export const TiledMap = v.object({
  layers: v.array(Layer),
  orientation: v.optional(v.picklist(['orthogonal', 'isometric', 'oblique', 'staggered', 'hexagonal']), 'orthogonal'),
  tilewidth: zeroOrNumber,
  tileheight: zeroOrNumber,
  skewx: zeroOrNumber,
  skewy: zeroOrNumber,
  tilesets: listOf(TilesetEntry),
});
export type TiledMap = v.InferOutput<typeof TiledMap>;

/** A project spells `propertyType` with a capital. */
const members = listOf(
  v.pipe(
    v.object({ ...Property.entries, propertyType: v.optional(v.string()) }),
    v.transform(({ propertyType, ...property }): Property => ({ propertytype: propertyType, ...property })),
  ),
);

export const Project = v.object({
  folders: listOf(v.string()),
  propertyTypes: listOf(v.object({ name: v.string(), members })),
  objectTypesFile: text,
});

/** Before Tiled 1.9, classes were kept in a file of their own. */
export const ObjectTypes = v.array(v.object({ name: v.string(), properties }));

export const TiledWorld = v.object({
  maps: listOf(v.object({ fileName: v.string(), ...point.entries })),
  patterns: listOf(
    v.object({
      regexp: v.string(),
      multiplierX: v.optional(number, 1),
      multiplierY: v.optional(number, 1),
      offsetX: zeroOrNumber,
      offsetY: zeroOrNumber,
    }),
  ),
});
export type TiledWorld = v.InferOutput<typeof TiledWorld>;
