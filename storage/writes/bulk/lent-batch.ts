// The argument of an `update` callback.

export type LentBatch = { count: number } & Record<string, Float64Array | number>;

const FETCH_IDS = Symbol('fetchIds');

class Columns {
  count = 0;
  declare readonly [FETCH_IDS]: () => Float64Array;
}

/** All batches share this getter. With one each, V8 would make them dictionaries, and `batch.x[i]` much slower. */
function getIds(this: Columns): Float64Array {
  return this[FETCH_IDS]();
}

/** It is kept for the next run, so a callback cannot replace its columns. */
export function makeLentBatch(fetchIds: () => Float64Array, columns: [name: string, rows: Float64Array][]): LentBatch {
  const batch = Object.defineProperties(new Columns(), {
    [FETCH_IDS]: { value: fetchIds },
    id: { get: getIds, enumerable: true },
  });
  for (const [name, value] of columns) Object.defineProperty(batch, name, { value, enumerable: true });
  return batch as unknown as LentBatch;
}
