// Converts Tiled's XML files to the form of its JSON ones. A value that cannot be converted stays text, and is then
// refused by the checks that JSON gets.

import { XmlElement } from '@rgrove/parse-xml';
import { toNumber } from '../read/cells.js';
import type { JsonObject } from '../read/source.js';
import { childrenOf, readDocument } from './documents.js';

const NUMBER_ATTRIBUTE = /^(id|(first)?gid|(offset|skew)?[xy]|(tile)?(width|height)|rotation)$/;

const numberOrText = (text: string): number | string => toNumber(text, 'point') ?? text;

function attributesOf(element: XmlElement | undefined): JsonObject {
  const entries = Object.entries(element?.attributes ?? {});
  return Object.fromEntries(
    entries.map(([name, text]) => [name, NUMBER_ATTRIBUTE.test(name) ? numberOrText(text) : text]),
  );
}

function propertyValueOf(property: XmlElement, type: string): unknown {
  if (type === 'class') return Object.fromEntries(propertiesOf(property).map(({ name, value }) => [name, value]));
  if (type === 'list') return childrenOf(property, 'item').map(propertyOf);
  // A string of several lines is the element's text. Object types call their value `default`.
  const text = property.attributes.value ?? property.attributes.default ?? property.text;
  if (type === 'bool' && (text === 'true' || text === 'false')) return text === 'true';
  return ['int', 'float', 'object'].includes(type) ? numberOrText(text) : text;
}

function propertyOf(property: XmlElement): JsonObject {
  const { name, propertytype, type = 'string' } = property.attributes;
  return { name, propertytype, type, value: propertyValueOf(property, type) };
}

function propertiesOf(element: XmlElement): JsonObject[] {
  return childrenOf(childrenOf(element, 'properties')[0], 'property').map(propertyOf);
}

function pointsOf({ attributes: { points = '' } }: XmlElement): JsonObject[] {
  return (points.match(/\S+/g) ?? []).map((pair) => {
    const [x, ...rest] = pair.split(',');
    return { x: numberOrText(x), y: numberOrText(rest.join()) };
  });
}

function objectOf(element: XmlElement): JsonObject {
  const object: JsonObject = { x: 0, y: 0, ...attributesOf(element), properties: propertiesOf(element) };
  for (const { name } of childrenOf(element, 'point', 'ellipse', 'capsule', 'text')) object[name] = true;
  for (const outline of childrenOf(element, 'polygon', 'polyline')) object[outline.name] = pointsOf(outline);
  return object;
}

function tileOf(tile: XmlElement): JsonObject {
  const { width, height } = attributesOf(childrenOf(tile, 'image')[0]);
  return { ...attributesOf(tile), imagewidth: width, imageheight: height, properties: propertiesOf(tile) };
}

function tilesetOf(tileset: XmlElement): JsonObject {
  const tileoffset = attributesOf(childrenOf(tileset, 'tileoffset')[0]);
  return { ...attributesOf(tileset), tileoffset, tiles: childrenOf(tileset, 'tile').map(tileOf) };
}

function layerOf(layer: XmlElement): JsonObject {
  const layers = childrenOf(layer, 'objectgroup', 'group').map(layerOf);
  return { ...attributesOf(layer), layers, objects: childrenOf(layer, 'object').map(objectOf) };
}

function convert(root: XmlElement): unknown {
  const tilesets = childrenOf(root, 'tileset').map(tilesetOf);
  switch (root.name) {
    case 'map':
      return { ...layerOf(root), tilesets, type: root.name };
    case 'tileset':
      return tilesetOf(root);
    case 'template':
      return { object: childrenOf(root, 'object').map(objectOf)[0], tileset: tilesets[0], type: root.name };
    case 'objecttypes':
      return childrenOf(root).map((type) => ({ ...type.attributes, properties: childrenOf(type).map(propertyOf) }));
    default:
      return { type: root.name };
  }
}

/** Any of Tiled's files, in XML or JSON. */
export async function readTiledFile(path: string, encoding: string | undefined): Promise<unknown> {
  const document = await readDocument(path, encoding);
  return document instanceof XmlElement ? convert(document) : document;
}
