// Tiled maps: a box around each object, with the properties that Tiled shows for it.

import type { FieldType } from '../../index.js';
import type { ReadOptions } from '../read/options.js';
import { readOrSkip } from '../read/skipped-rows.js';
import { refuseFile, type Source } from '../read/source.js';
import { checked } from './documents.js';
import { type Field, MapRows, ORIGIN, type Point } from './map-rows.js';
import { type Classes, completeValue, findClasses } from './tiled-classes.js';
import { type Layer, MapObject, type Property, type TemplateObject, type Tile, TiledMap } from './tiled-format.js';
import { MapFrame } from './tiled-geometry.js';
import { TiledLinks } from './tiled-links.js';

/** Where a map lies in a Tiled world, and the fields that name it. */
export interface Placement {
  readonly offset: Point | undefined;
  readonly fields: readonly Field[];
}

/** Colours, files, classes and lists are text. The last two are for old maps, whose values have no declared type. */
const FIELD_TYPES = new Map<string, FieldType>([
  ['int', 'i32'],
  ['float', 'f64'],
  ['bool', 'bool'],
  ['object', 'i32'],
  ['untyped number', 'f64'],
  ['untyped boolean', 'bool'],
]);

/** An instance stores only what it overrides. */
function instantiate(own: MapObject, template: TemplateObject): MapObject {
  const hasShape = own.point || own.ellipse || own.capsule || own.polygon || own.polyline || own.text;
  const { width, height } = own.width > 0 && own.height > 0 ? own : template;
  return {
    ...(hasShape ? own : template),
    x: own.x,
    y: own.y,
    width,
    height,
    name: own.name || template.name,
    type: own.type || own.class || template.type || template.class,
    gid: own.gid || template.gid,
    rotation: own.rotation ?? template.rotation,
    properties: [...template.properties, ...own.properties],
  };
}

/** An object overrides its template, which overrides its tile, which overrides its class. */
function fieldsOf(object: MapObject, tile: Tile | undefined, classes: Classes): { type: string; custom: Field[] } {
  const type = object.type || object.class || tile?.type || tile?.class || '';
  const inOrder = [...(classes.members.get(type) ?? []), ...(tile?.properties ?? []), ...object.properties];
  const fieldOf = (property: Property): Field => [
    property.name,
    FIELD_TYPES.get(property.type ?? `untyped ${typeof property.value}`) ?? 'string',
    completeValue(property, classes),
  ];
  return { type, custom: [...new Map(inOrder.map((property) => [property.name, property])).values()].map(fieldOf) };
}

/** Every layer at any depth, named by its path and with the offsets of its groups added. */
function* flatten(layers: readonly Layer[], prefix: string, { x, y }: Point): Generator<Layer> {
  for (const layer of layers) {
    const [name, offsetx, offsety] = [prefix + layer.name, x + layer.offsetx, y + layer.offsety];
    yield { ...layer, name, offsetx, offsety };
    yield* flatten(layer.layers, `${name}/`, { x: offsetx, y: offsety });
  }
}

export async function addTiledMap(
  rows: MapRows,
  path: string,
  document: unknown,
  { encoding, skipped }: ReadOptions,
  placement?: Placement,
): Promise<void> {
  const map = checked(TiledMap, document, path, 'it is not a valid Tiled map');
  const frame = new MapFrame(map, path);
  if (frame.isProjected && placement?.offset !== undefined)
    refuseFile(path, `an ${map.orientation} map has a frame of its own; pass --space-from map`);
  if (frame.isProjected) rows.notes.add(`Boxes are on the ground of the ${map.orientation} map, not on the screen.`);
  const links = new TiledLinks(path, map.tilesets, encoding);
  const classes = await findClasses(path, encoding);
  if (classes.projectPath !== undefined) rows.notes.add(`Classes come from ${classes.projectPath}.`);

  let count = 0;
  for (const { name, offsetx, offsety, objects } of flatten(map.layers, '', placement?.offset ?? ORIGIN)) {
    for (const entry of objects) {
      count++;
      const place = entry.id ?? count;
      const own = readOrSkip(skipped, place, () => checked(MapObject, entry, path, `object ${place}`));
      if (own === undefined) continue;
      const template = entry.template ? await links.template(entry.template) : undefined;
      const object = template === undefined ? own : instantiate(own, template.object);
      const image = own.gid === 0 ? template?.tile : await links.tile(own.gid);
      const anchor = frame.anchorOf(object, { x: offsetx, y: offsety });
      const { type, custom } = fieldsOf(object, image?.tile, classes);
      const anchorFields: Field[] = [
        ['anchorX', 'f64', anchor.x],
        ['anchorY', 'f64', anchor.y],
      ];
      rows.add(place, frame.boxOf(object, image, anchor), [
        ...(placement?.fields ?? []),
        ['tiledId', 'i32', entry.id ?? 0],
        ['layer', 'string', name],
        ['name', 'string', object.name],
        ['type', 'string', type],
        ['rotation', 'f64', object.rotation ?? 0],
        ['gid', 'u32', object.gid],
        ...(frame.isProjected ? anchorFields : []),
        ...custom,
      ]);
    }
  }
}

export async function openTiledMap(path: string, document: unknown, options: ReadOptions): Promise<Source> {
  const rows = new MapRows();
  await addTiledMap(rows, path, document, options);
  return rows.toSource(path, 'Tiled map');
}
