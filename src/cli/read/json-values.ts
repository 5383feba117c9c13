// Streams the values of a JSON file: its lines, or the items of its main array. Only a chunk is in memory at a time.

import { countOf } from '../terminal/output.js';
import { JsonScanner, parseJson } from './json-text.js';
import { exceeds, MAX_TEXT_LENGTH } from './limits.js';
import type { ReadOptions } from './options.js';
import { readOrSkip } from './skipped-rows.js';
import { refuseFile } from './source.js';
import { type OnProgress, readText } from './text.js';

export interface JsonChunk {
  readonly values: unknown[];
  /** For each value, the number of its line or item. */
  readonly places: number[];
}

/** Reads a file's values from the start, each time it is called. */
export type JsonValues = (onProgress?: OnProgress) => AsyncIterable<JsonChunk> | Iterable<JsonChunk>;

const TOO_LONG = exceeds(MAX_TEXT_LENGTH, 'characters');
/** RFC 8142 puts this before each value of a GeoJSON sequence. */
const RECORD_SEPARATOR = '\x1e';
const FEATURES_KEY = /"features"\s*:\s*$/;
/** Enough for that key and the white space after it. */
const KEY_LOOKBACK = 256;

function addValue(chunk: JsonChunk, place: number, { skipped }: ReadOptions, parse: () => unknown): void {
  const value = readOrSkip(skipped, place, parse);
  if (value === undefined) return;
  chunk.values.push(value);
  chunk.places.push(place);
}

export function jsonLines(path: string, options: ReadOptions): JsonValues {
  const parse = (lines: string[], firstLine: number): JsonChunk => {
    const chunk: JsonChunk = { values: [], places: [] };
    for (const [index, line] of lines.entries()) {
      const text = line.startsWith(RECORD_SEPARATOR) ? line.slice(1) : line;
      const place = firstLine + index;
      if (text.trim() !== '') addValue(chunk, place, options, () => parseJson(text, path, `line ${place}`));
    }
    return chunk;
  };
  return async function* (onProgress) {
    let rest = '';
    let line = 1;
    let endedInReturn = false;
    for await (const piece of readText(path, options.encoding, onProgress)) {
      const lines = piece.slice(endedInReturn && piece.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
      endedInReturn = piece.endsWith('\r');
      lines[0] = rest + lines[0];
      if (lines[0].length > MAX_TEXT_LENGTH) refuseFile(path, `line ${line} ${TOO_LONG}`);
      rest = lines.pop() ?? '';
      yield parse(lines, line);
      line += lines.length;
    }
    yield parse([rest], line);
  };
}

/**
 * Cuts a JSON document into the items of its main array and the outline around them. The main array is the root, or
 * the root's `features`. `JSON.parse` checks each part afterwards, so every character is checked once.
 */
class ItemSplitter {
  /** The document so far, with its main array empty. */
  outline = '';
  /** Whether another value follows the root, as in JSON Lines. Splitting stops there. */
  hasSecondRoot = false;
  itemCount = 0;
  private readonly scanner = new JsonScanner();
  private item = '';
  /** The depth inside the main array, or 0 when outside it. */
  private itemDepth = 0;
  private hasClosedRoot = false;
  private previousEnd = '';

  constructor(
    private readonly path: string,
    private readonly itemName: string,
  ) {}

  /** Returns the items that end in this piece. */
  split(piece: string): string[] {
    const { scanner } = this;
    const items: string[] = [];
    let start = 0;
    for (let at = scanner.next(piece, 0); at >= 0; at = scanner.next(piece, at + 1)) {
      if (this.itemDepth > 0) {
        const isLast = scanner.depth < this.itemDepth;
        if (!isLast && (scanner.depth > this.itemDepth || piece[at] !== ',')) continue;
        this.append(piece.slice(start, at));
        if (this.item.trim() !== '') {
          items.push(this.item);
          this.itemCount++;
        } else if (!isLast || this.itemCount > 0) {
          refuseFile(
            this.path,
            `it is not valid JSON: there is an extra comma after ${countOf(this.itemCount, this.itemName)}`,
          );
        }
        this.item = '';
        start = isLast ? at : at + 1;
        if (isLast) this.itemDepth = 0;
      } else if (this.hasClosedRoot && scanner.depth > 0) {
        this.append(piece.slice(start, at));
        this.hasSecondRoot = true;
        return items;
      } else if (piece[at] === '[' && this.opensMainArray(piece, at)) {
        this.append(piece.slice(start, at + 1));
        start = at + 1;
        this.itemDepth = scanner.depth;
      }
      if (scanner.depth === 0) this.hasClosedRoot = true;
    }
    this.append(piece.slice(start));
    this.previousEnd = (this.previousEnd + piece.slice(-KEY_LOOKBACK)).slice(-KEY_LOOKBACK);
    return items;
  }

  checkEnd(): void {
    if (this.itemDepth === 0) return;
    const item = `${this.itemName} ${this.itemCount + 1}`;
    refuseFile(this.path, `it ends inside ${item}: the file is cut short, or a quote or bracket is not closed`);
  }

  private opensMainArray(piece: string, at: number): boolean {
    const { depth } = this.scanner;
    if (depth !== 2) return depth === 1;
    return FEATURES_KEY.test(
      at < KEY_LOOKBACK ? this.previousEnd + piece.slice(0, at) : piece.slice(at - KEY_LOOKBACK, at),
    );
  }

  private append(text: string): void {
    if (this.itemDepth > 0) this.item += text;
    else this.outline += text;
    if (this.outline.length > MAX_TEXT_LENGTH) refuseFile(this.path, `it ${TOO_LONG}`);
    if (this.item.length > MAX_TEXT_LENGTH) refuseFile(this.path, `${this.itemName} ${this.itemCount + 1} ${TOO_LONG}`);
  }
}

/** The text of a file's first value, with a FeatureCollection's features left out. */
export async function readOutline(
  path: string,
  encoding: string | undefined,
): Promise<Pick<ItemSplitter, 'outline' | 'hasSecondRoot' | 'itemCount'>> {
  const splitter = new ItemSplitter(path, 'feature');
  for await (const piece of readText(path, encoding)) {
    splitter.split(piece);
    if (splitter.hasSecondRoot) break;
  }
  splitter.checkEnd();
  return splitter;
}

export function jsonItems(path: string, options: ReadOptions, itemName: string): JsonValues {
  return async function* (onProgress) {
    const splitter = new ItemSplitter(path, itemName);
    for await (const piece of readText(path, options.encoding, onProgress)) {
      const first = splitter.itemCount + 1;
      const items = splitter.split(piece);
      if (splitter.hasSecondRoot) refuseFile(path, 'more JSON follows its array; put all the objects in one array');
      const chunk: JsonChunk = { values: [], places: [] };
      for (const [index, item] of items.entries())
        addValue(chunk, first + index, options, () => parseJson(item, path, `${itemName} ${first + index}`));
      yield chunk;
    }
    splitter.checkEnd();
    parseJson(splitter.outline, path, 'the text around its array');
  };
}
