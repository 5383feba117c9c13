import type { ReadOptions } from './options.js';
import { isObject, type JsonObject, type Rows, refuseFile, rowsOf, SCHEMA_COLUMN, type Source } from './source.js';
import { parseJson, readText } from './text.js';

/** Lifts the values of nested objects to the top, so that `position: { x }` is the column `position_x`. */
function flatten(record: JsonObject): JsonObject {
  if (!Object.values(record).some(isObject)) return record;
  const entries = Object.entries(record).flatMap(([name, value]): [string, unknown][] => {
    if (!isObject(value) || name === SCHEMA_COLUMN) return [[name, value]];
    const lifted = Object.entries(value).map(([key, inner]): [string, unknown] => [`${name}_${key}`, inner]);
    return lifted.some(([key]) => key in record) ? [[name, value]] : lifted;
  });
  return Object.fromEntries(entries);
}

/** One row for each object of a JSON array or each line of a file. */
export function recordRows(path: string, placeName: string, values: unknown[], places: number[]): Rows {
  const records = values.map((value, index) =>
    isObject(value) ? flatten(value) : refuseFile(path, `${placeName} ${places[index]} is not a JSON object`),
  );
  return rowsOf(records, places);
}

export function openJsonLines(path: string, options: ReadOptions): Source {
  const parse = (lines: string[], firstLine: number): Rows => {
    const places = lines.flatMap((line, index) => (line.trim() === '' ? [] : firstLine + index));
    if (firstLine === 1 && /^\s*\[\s*(\{|$)/.test(lines[0] ?? ''))
      refuseFile(path, 'it is one JSON array; name it .json');
    const values = places.map((place) => parseJson(lines[place - firstLine], path, `line ${place}`));
    return recordRows(path, 'line', values, places);
  };
  return {
    path,
    description: 'JSON Lines',
    placeName: 'line',
    isUntyped: false,
    decimalMark: 'point',
    notes: [],
    async *chunks(onProgress) {
      let rest = '';
      let line = 1;
      for await (const piece of readText(path, options.encoding, onProgress)) {
        const lines = piece.split('\n');
        lines[0] = rest + lines[0];
        rest = lines.pop() ?? '';
        yield parse(lines, line);
        line += lines.length;
      }
      yield parse([rest], line);
    },
  };
}
