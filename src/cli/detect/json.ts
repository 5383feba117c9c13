// Tells the JSON formats apart by what a file holds.

import { findMapReader } from '../maps/open-map.js';
import { isGeoJson, openGeoJson } from '../read/geojson.js';
import { hasGeometryKeys, openRecords } from '../read/json-records.js';
import { parseJson } from '../read/json-text.js';
import { type JsonValues, jsonItems, jsonLines, readOutline } from '../read/json-values.js';
import type { ReadOptions } from '../read/options.js';
import { isObject, refuseFile, type Source } from '../read/source.js';
import { explainOtherJson } from './other-formats.js';

const NOT_ONE_PER_LINE = 'its JSON values span several lines; put each on one line, as with jq -c';

async function firstOf(read: JsonValues): Promise<unknown> {
  for await (const { values } of read()) if (values.length > 0) return values[0];
  return undefined;
}

/** The lines of a file and the items of an array are either GeoJSON features or plain records. */
async function openList(
  path: string,
  placeName: 'line' | 'object',
  read: JsonValues,
  options: ReadOptions,
): Promise<Source> {
  const first = await firstOf(read);
  const hasFeatures = options.format === 'geojson' || (isGeoJson(first) && !hasGeometryKeys(first, options));
  return hasFeatures ? openGeoJson(path, placeName, read, options) : openRecords(path, placeName, read, options);
}

function openArray(path: string, options: ReadOptions): Promise<Source> {
  return openList(path, 'object', jsonItems(path, options, 'object'), options);
}

export function openJsonLines(path: string, head: string, options: ReadOptions): Promise<Source> {
  if (/^\s*\[\s*\{/.test(head)) return openArray(path, options);
  if (/^\s*\{ *[\r\n]/.test(head)) refuseFile(path, NOT_ONE_PER_LINE);
  return openList(path, 'line', jsonLines(path, options), options);
}

export async function openJson(path: string, head: string, options: ReadOptions): Promise<Source> {
  const { encoding, format } = options;
  const start = head.trimStart()[0];
  const mustBeMap = format === 'tiled' || format === 'ldtk';
  if (start === '[' && !mustBeMap) return openArray(path, options);
  if (start === '\x1e') return openJsonLines(path, head, options);

  const { outline, hasSecondRoot, itemCount } = await readOutline(path, encoding);
  if (hasSecondRoot) {
    parseJson(outline, path, 'its first value');
    return /[\r\n]/.test(outline.trim()) ? refuseFile(path, NOT_ONE_PER_LINE) : openJsonLines(path, head, options);
  }
  const root = parseJson(outline, path, itemCount > 0 ? 'the text around its features' : 'it');
  if (!isObject(root)) return refuseFile(path, `it is not ${mustBeMap ? 'a map' : 'a JSON object or array'}`);
  // GeoJSON may have members of any other name, such as `layers`.
  const mayBeMap = mustBeMap || !(format === 'geojson' || isGeoJson(root) || itemCount > 0);
  const openMap = mayBeMap ? findMapReader(root, options) : undefined;
  if (openMap !== undefined) return openMap(path, root, options);
  if (Array.isArray(root.features)) return openGeoJson(path, 'feature', jsonItems(path, options, 'feature'), options);
  const readRoot: JsonValues = () => [{ values: [root], places: [1] }];
  if (isGeoJson(root)) return openGeoJson(path, 'feature', readRoot, options);
  return hasGeometryKeys(root, options)
    ? openRecords(path, 'object', readRoot, options)
    : refuseFile(path, explainOtherJson(root));
}
