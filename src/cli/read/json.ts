// Tells the JSON formats apart by what a file holds.

import { isGeoJson, openGeoJson } from './geojson.js';
import { hasGeometryKeys, openRecords } from './json-records.js';
import { parseJson } from './json-text.js';
import { type JsonValues, jsonItems, jsonLines, readOutline } from './json-values.js';
import type { ReadOptions } from './options.js';
import { explainOtherJson } from './other-formats.js';
import { isObject, refuseFile, type Source } from './source.js';
import { openTiled } from './tiled.js';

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
  return hasFeatures ? openGeoJson(path, placeName, read) : openRecords(path, placeName, read, options);
}

function openArray(path: string, options: ReadOptions): Promise<Source> {
  return openList(path, 'object', jsonItems(path, options.encoding, 'object'), options);
}

export function openJsonLines(path: string, head: string, options: ReadOptions): Promise<Source> {
  if (/^\s*\[\s*\{/.test(head)) return openArray(path, options);
  if (/^\s*\{ *[\r\n]/.test(head)) refuseFile(path, NOT_ONE_PER_LINE);
  return openList(path, 'line', jsonLines(path, options.encoding), options);
}

export async function openJson(path: string, head: string, options: ReadOptions): Promise<Source> {
  const { encoding, format } = options;
  const start = head.trimStart()[0];
  if (start === '[' && format !== 'tiled') return openArray(path, options);
  if (start === '\x1e') return openJsonLines(path, head, options);

  const { outline, hasSecondRoot, itemCount } = await readOutline(path, encoding);
  if (hasSecondRoot) {
    parseJson(outline, path, 'its first value');
    return /[\r\n]/.test(outline.trim()) ? refuseFile(path, NOT_ONE_PER_LINE) : openJsonLines(path, head, options);
  }
  const root = parseJson(outline, path, itemCount > 0 ? 'the text around its features' : 'it');
  if (!isObject(root))
    return refuseFile(path, `it is not ${format === 'tiled' ? 'a Tiled map' : 'a JSON object or array'}`);
  if (format !== 'geojson' && 'layers' in root) return openTiled(path, root);
  if (format === 'tiled') return refuseFile(path, 'it has no layers, so it is not a Tiled map');
  if (Array.isArray(root.features)) return openGeoJson(path, 'feature', jsonItems(path, encoding, 'feature'));
  const readRoot: JsonValues = () => [{ values: [root], places: [1] }];
  if (isGeoJson(root)) return openGeoJson(path, 'feature', readRoot);
  return hasGeometryKeys(root, options)
    ? openRecords(path, 'object', readRoot, options)
    : refuseFile(path, explainOtherJson(root));
}
