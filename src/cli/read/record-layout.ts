import { exceeds, MAX_COLUMNS, MAX_FIELDS, MAX_FILLED_COLUMNS } from './limits.js';
import { type Cell, type JsonObject, quote, type Rows, refuseFile, TABLE_COLUMN } from './source.js';

/**
 * Lays out the records of one file as rows. Each distinct key is a column of every row, so the limits on keys are
 * checked at each record, before the rows grow too wide.
 */
export class RecordLayout {
  private readonly keys = new Set<string>();
  /** The keys that have had a value, by table. */
  private readonly filledKeys = new Map<unknown, Set<string>>();

  constructor(
    private readonly path: string,
    private readonly placeName: string,
    /** Columns that every chunk has, whatever its records hold. */
    private readonly fixedNames: readonly string[] = [],
  ) {}

  /** Nested values become JSON text. */
  rowsOf(records: readonly JsonObject[], places: number[]): Rows {
    const indices = new Map(this.fixedNames.map((name, index) => [name, index]));
    const cells = records.map((record, at) => {
      const filled = this.filledKeysOf(record[TABLE_COLUMN]);
      const row: Cell[] = [];
      for (const name in record) {
        let index = indices.get(name);
        if (index === undefined) {
          index = indices.size;
          indices.set(name, index);
          if (this.keys.add(name).size > MAX_COLUMNS)
            this.refuse(places[at], name, `the file ${exceeds(MAX_COLUMNS, 'distinct keys')}`);
        }
        const value = record[name];
        row[index] = typeof value === 'object' && value !== null ? JSON.stringify(value) : (value as Cell);
        if (value === null || value === undefined || value === '') continue;
        if (filled.add(name).size > MAX_FILLED_COLUMNS) {
          this.refuse(places[at], name, `each distinct key is a field, and the table ${exceeds(MAX_FIELDS, 'fields')}`);
        }
      }
      return row;
    });
    return { names: [...indices.keys()], cells, places };
  }

  private filledKeysOf(table: unknown): Set<string> {
    const keys = this.filledKeys.get(table) ?? new Set();
    if (keys.size === 0) this.filledKeys.set(table, keys);
    return keys;
  }

  private refuse(place: number, key: string, problem: string): never {
    return refuseFile(this.path, `${this.placeName} ${place}, key ${quote(key)}: ${problem}`);
  }
}
