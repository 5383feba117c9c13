// With --skip-bad-rows, an error that concerns one row leaves that row out, and the import goes on.

import { HinterlandError } from '../../index.js';
import { exceeds, MAX_SKIPPED_ROWS } from './limits.js';
import { type Rows, refuseFile } from './source.js';

export interface SkippedRow {
  /** The number of its line, feature or object. */
  readonly place: number;
  /** The error that would have ended the import. */
  readonly message: string;
}

function isFileError(error: unknown): error is HinterlandError {
  return error instanceof HinterlandError && error.code === 'INVALID_FILE';
}

export class SkippedRows {
  /** Keyed by message, so a row is listed once however often the file is read. */
  private readonly placesByMessage = new Map<string, number>();
  private readonly places = new Set<number>();

  constructor(private readonly path: string) {}

  has(place: number): boolean {
    return this.places.has(place);
  }

  list(): SkippedRow[] {
    return [...this.placesByMessage].map(([message, place]) => ({ place, message })).sort((a, b) => a.place - b.place);
  }

  /** Throws the error again unless it is about the file's contents. */
  add(place: number, error: unknown): void {
    if (!isFileError(error)) throw error;
    this.places.add(place);
    if (this.placesByMessage.set(error.message, place).size <= MAX_SKIPPED_ROWS) return;
    refuseFile(this.path, `it ${exceeds(MAX_SKIPPED_ROWS, 'bad rows')}; the first is ${this.list()[0].message}`);
  }

  /** The rows that pass `check`. A chunk that fails is halved until each bad row is alone. */
  keepGood(rows: Rows, check: (rows: Rows) => void): Rows {
    const { names, cells, places } = rows;
    try {
      check(rows);
      return rows;
    } catch (error) {
      if (cells.length <= 1) {
        this.add(places[0], error);
        return { names, cells: [], places: [] };
      }
    }
    const keepSlice = (start: number, end?: number): Rows =>
      this.keepGood({ names, cells: cells.slice(start, end), places: places.slice(start, end) }, check);
    const [first, second] = [keepSlice(0, cells.length >> 1), keepSlice(cells.length >> 1)];
    return { names, cells: first.cells.concat(second.cells), places: first.places.concat(second.places) };
  }
}

/** Reads one row. If that fails, it returns nothing when bad rows are skipped, and throws otherwise. */
export function readOrSkip<T>(skipped: SkippedRows | undefined, place: number, read: () => T): T | undefined {
  if (skipped === undefined) return read();
  try {
    return read();
  } catch (error) {
    skipped.add(place, error);
    return undefined;
  }
}
