/** Numbers and booleans are numbers here, and bytes are base64 text. */
export type Values = Float64Array | string[];

/** Checked rows of one table, under the file's column names. A column that is absent is empty. */
export interface Batch {
  readonly table: string;
  /** From each geometry column to its name in the file. */
  readonly geometry: ReadonlyMap<string, string>;
  /** For each row, the number of its line, feature or object. */
  readonly places: Float64Array;
  readonly columns: Map<string, Values>;
}

function joinNumbers(batches: readonly Batch[], numbersOf: (batch: Batch) => Values | undefined): Float64Array {
  const joined = new Float64Array(batches.reduce((sum, { places }) => sum + places.length, 0));
  let at = 0;
  for (const batch of batches) {
    joined.set((numbersOf(batch) as Float64Array | undefined) ?? [], at);
    at += batch.places.length;
  }
  return joined;
}

/** One or more batches of a table, end to end. */
export function joinBatches(batches: readonly Batch[]): Batch {
  const columns = new Map(batches.flatMap((batch) => [...batch.columns]));
  for (const [name, example] of columns) {
    const textOf = (batch: Batch): string[] =>
      (batch.columns.get(name) as string[]) ?? Array(batch.places.length).fill('');
    columns.set(
      name,
      Array.isArray(example) ? batches.flatMap(textOf) : joinNumbers(batches, (batch) => batch.columns.get(name)),
    );
  }
  return { ...batches[0], places: joinNumbers(batches, (batch) => batch.places), columns };
}

function pickNumbers(values: Float64Array, rows: readonly number[]): Float64Array {
  const picked = new Float64Array(rows.length);
  for (let at = 0; at < rows.length; at++) picked[at] = values[rows[at]];
  return picked;
}

export function pickRows(batch: Batch, rows: readonly number[]): Batch {
  const pick = (values: Values): Values =>
    Array.isArray(values) ? rows.map((row) => values[row]) : pickNumbers(values, rows);
  const columns = new Map([...batch.columns].map(([name, values]) => [name, pick(values)]));
  return { ...batch, places: pickNumbers(batch.places, rows), columns };
}
