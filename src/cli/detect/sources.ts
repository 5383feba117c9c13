// Chooses a file's reader.

import { statSync } from 'node:fs';
import { extname } from 'node:path';
import { openTmx } from '../maps/open-map.js';
import { openCsv } from '../read/csv.js';
import type { ReadOptions } from '../read/options.js';
import { refuseFile, type Source, withoutGzipExtension } from '../read/source.js';
import { readHead } from '../read/text.js';
import { openJson, openJsonLines } from './json.js';
import { refuseBinary, refuseOtherFormat, TMX_START } from './other-formats.js';

export const JSON_LINES_EXTENSIONS = ['.jsonl', '.ndjson'];
const JSON_EXTENSIONS = ['.json', '.geojson', '.tmj', '.ldtk', '.ldtkl'];
/** An object or an array of objects. A CSV title such as `[draft]` does not match. */
const JSON_START = /^[\s\p{Cc}]*(\[\s*)?\{\s*"/u;

async function openText(path: string, extension: string, options: ReadOptions): Promise<Source> {
  const { format } = options;
  const head = await readHead(path, options.encoding);
  if (head === '') refuseFile(path, 'it is empty');
  if (extension === '.tmx' || TMX_START.test(head)) return openTmx(path, options);
  if (format === 'jsonl' || JSON_LINES_EXTENSIONS.includes(extension)) return openJsonLines(path, head, options);
  const isJson =
    format === undefined
      ? JSON_EXTENSIONS.includes(extension) || JSON_START.test(head)
      : ['tiled', 'ldtk', 'geojson'].includes(format);
  return isJson ? openJson(path, head, options) : openCsv(path, head, options);
}

export async function openSource(path: string, options: ReadOptions): Promise<Source> {
  const file = statSync(path, { throwIfNoEntry: false }) ?? refuseFile(path, 'there is no such file');
  if (file.isDirectory()) refuseFile(path, 'it is a directory; name a file in it, or export it first if it is a world');
  if (!file.isFile()) refuseFile(path, 'it is not a regular file; save the data to one first');
  const extension = options.format === undefined ? extname(withoutGzipExtension(path)).toLowerCase() : '';
  await refuseOtherFormat(path, extension, options.encoding);
  try {
    return await openText(path, extension, options);
  } catch (error) {
    if (options.encoding === undefined) await refuseBinary(path);
    throw error;
  }
}
