// Chooses a file's reader.

import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { openCsv } from './csv.js';
import { readGeoJson } from './geojson.js';
import { openJsonLines, recordRows } from './json-lines.js';
import type { ReadOptions } from './options.js';
import { type Document, isObject, refuseFile, type Source } from './source.js';
import { parseJson, readText } from './text.js';
import { readTiled } from './tiled.js';

export const JSON_LINES_EXTENSIONS = ['.jsonl', '.ndjson'];
const DOCUMENT_EXTENSIONS = ['.json', '.geojson', '.tmj'];
const MAX_DOCUMENT_BYTES = 500e6;

function readDocument(path: string, root: unknown, format: ReadOptions['format']): Document {
  if (Array.isArray(root) && format === undefined) {
    const places = root.map((_, index) => index + 1);
    return { description: 'JSON', placeName: 'object', notes: [], rows: recordRows(path, 'object', root, places) };
  }
  if (isObject(root)) {
    if (format !== 'geojson' && 'layers' in root) return readTiled(path, root);
    const isGeoJson = ['features', 'geometry', 'geometries', 'coordinates'].some((key) => key in root);
    if (format !== 'tiled' && isGeoJson) return readGeoJson(path, root);
  }
  return refuseFile(path, `it is not ${format ?? 'a Tiled map, GeoJSON or an array of objects'}; see --format`);
}

export async function openSource(path: string, options: ReadOptions): Promise<Source> {
  const file = statSync(path, { throwIfNoEntry: false }) ?? refuseFile(path, 'there is no such file');
  if (!file.isFile()) refuseFile(path, 'it is not a regular file');
  const { format } = options;
  const extension = format === undefined ? extname(path).toLowerCase() : '';
  if (extension === '.tmx') refuseFile(path, 'this is XML; in Tiled, export the map as JSON');
  if (/^\.(xlsx?|ods)$/.test(extension)) refuseFile(path, 'this is a workbook; save the sheet as CSV');
  if (format === 'jsonl' || JSON_LINES_EXTENSIONS.includes(extension)) return openJsonLines(path, options);
  if (format !== 'tiled' && format !== 'geojson' && !DOCUMENT_EXTENSIONS.includes(extension)) {
    return openCsv(path, options);
  }

  if (file.size > MAX_DOCUMENT_BYTES) refuseFile(path, 'JSON is read whole, up to 500 MB; use CSV or JSON Lines');
  let text = '';
  for await (const piece of readText(path, options.encoding)) text += piece;
  const { rows, ...document } = readDocument(path, parseJson(text, path, 'it'), format);
  return { ...document, path, isUntyped: false, decimalMark: 'point', chunks: () => [rows] };
}
