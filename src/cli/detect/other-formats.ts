// Recognises files that `import` does not read, to say what they are and what to do.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the signatures of binary files hold them

import { isObject, type JsonObject, quote, refuseFile } from '../read/source.js';
import { markedEncoding, readBytes } from '../read/text.js';

const CONVERT = 'convert it to CSV, JSON or GeoJSON';
const MARKUP = `this is XML or HTML; ${CONVERT}`;
const WORKBOOK = 'this is a workbook; save the sheet as CSV';
const TILED_PART = 'this is a Tiled tileset, template or project; import a map that uses it';
const SAMPLE_BYTES = 1024;

/** XML whose root is a `<map>` with an orientation, as Tiled writes it. */
export const TMX_START = /^[^<]{0,9}(<[?!][^>]*>\s*)*<map\s[^>]*\borientation\s*=/;

const EXTENSIONS: [RegExp, string][] = [
  [/^\.(xls[xmb]?|ods|numbers)$/, WORKBOOK],
  [/^\.(xml|html?)$/, MARKUP],
  [/^\.(tsx|tx|tiled-project)$/, TILED_PART],
  [/^\.(shp|gpkg|km[lz]|gpx|osm|pbf|fgb)$/, 'this map format is not read; convert it to GeoJSON, as with ogr2ogr'],
  [/^\.(ya?ml|toml|lua|sql|tscn|unity)$/, `this format is not read; ${CONVERT}`],
];

/** Each is matched against the file's first bytes, read as Latin-1. */
const SIGNATURES: [RegExp, string][] = [
  [/^PK\x03\x04.{26}(\[Content_Types\]|_rels\/|docProps\/|xl\/|mimetype)|^\xd0\xcf\x11\xe0/s, WORKBOOK],
  [
    /^(PK\x03\x04|7z\xbc\xaf|Rar!\x1a|.{257}ustar(\0| {2}\0))/s,
    'this is an archive; unpack it, and import the file inside',
  ],
  [/^(BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd)/, 'this is compressed with bzip2, xz or zstd; unpack it first'],
  [/^SQLite format 3\0/, 'this is an SQLite database; export the table as CSV'],
  [/^PAR1\x15/, `this is a Parquet file; ${CONVERT}`],
  [/^(\xef\xbb\xbf)?\s*<(\?xml|!DOCTYPE|!--|[\w:]+(\s+[\w:]+=|>\s*<|\/>))/i, MARKUP],
];

/** Latin letters in UTF-16 have a zero in every other byte. */
const UNMARKED_UTF16: [RegExp, string][] = [
  [/^([\t-~]\0){4}/, 'utf-16le'],
  [/^(\0[\t-~]){4}/, 'utf-16be'],
];
const CONTROL_BYTE = /[\0-\x08\x0e-\x19]/;

const lookUp = (table: [RegExp, string][], text: string): string | undefined =>
  table.find(([pattern]) => pattern.test(text))?.[1];

async function readSample(path: string): Promise<Buffer> {
  for await (const bytes of readBytes(path)) return bytes.subarray(0, SAMPLE_BYTES);
  return Buffer.alloc(0);
}

/** Refuses a file whose extension or first bytes belong to a format that is not read. */
export async function refuseOtherFormat(path: string, extension: string, encoding: string | undefined): Promise<void> {
  const sample = (await readSample(path)).toString('latin1');
  if (extension === '.tmx' || TMX_START.test(sample)) return;
  const problem = lookUp(EXTENSIONS, extension) ?? lookUp(SIGNATURES, sample);
  if (problem !== undefined) refuseFile(path, problem);
  const utf16 = encoding === undefined ? lookUp(UNMARKED_UTF16, sample) : undefined;
  if (utf16 !== undefined) refuseFile(path, `it looks like UTF-16 with no byte-order mark; pass --encoding ${utf16}`);
}

/** Text may hold control characters too, so this is asked only about a file that could not be opened as text. */
export async function refuseBinary(path: string): Promise<void> {
  const bytes = await readSample(path);
  const isBinary = markedEncoding(bytes) === undefined && CONTROL_BYTE.test(bytes.toString('latin1'));
  if (isBinary) refuseFile(path, `this is a binary file, not text; ${CONVERT}`);
}

/** What a JSON object is that is neither a map nor GeoJSON. */
export function explainOtherJson(root: JsonObject): string {
  if (root.type === 'tileset' || root.type === 'template') return TILED_PART;
  if (root.type === 'Topology') return 'this is TopoJSON; convert it to GeoJSON';
  const list = Object.entries(root).find(([, value]) => Array.isArray(value) && isObject(value[0]))?.[0];
  const advice = list === undefined ? '' : `; if ${quote(list)} holds the rows, save that array as a file of its own`;
  return `it is not a Tiled map, an LDtk project, GeoJSON or an array of objects${advice}`;
}
