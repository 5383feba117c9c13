// A stable sort of whole-number keys that takes a payload along. It spreads the keys over about as many buckets as
// there are keys, does the same inside any bucket that is crowded, and finishes by insertion. That is several times
// faster than `Float64Array.sort`.

const INSERTION_LENGTH = 16;
const MAX_BUCKETS = 2 ** 14;
/** Longer lists get temporary buffers, so that one huge sort leaves nothing behind. */
const SHARED_LENGTH = 4096;
const ends = new Int32Array(MAX_BUCKETS + 1);
const sharedSpare = new Float64Array(SHARED_LENGTH * 2);

export function sortByKey(keys: Float64Array, payload: Float64Array | undefined, length: number): void {
  if (length > INSERTION_LENGTH) {
    const spare = length <= SHARED_LENGTH ? sharedSpare : new Float64Array(payload ? length * 2 : length);
    spread(keys, payload, spare, 0, length);
  }
  insertionSort(keys, payload, length);
}

/** Leaves each key of a range within `INSERTION_LENGTH` of its place. */
function spread(
  keys: Float64Array,
  payload: Float64Array | undefined,
  spare: Float64Array,
  start: number,
  end: number,
): void {
  let min = keys[start];
  let max = min;
  for (let index = start + 1; index < end; index++) {
    if (keys[index] < min) min = keys[index];
    if (keys[index] > max) max = keys[index];
  }
  if (min === max) return;
  const length = end - start;
  const lastBucket = Math.min(length, MAX_BUCKETS - 1);
  const scale = lastBucket / (max - min);
  for (let bucket = 0; bucket <= lastBucket + 1; bucket++) ends[bucket] = 0;
  for (let index = start; index < end; index++) ends[(((keys[index] - min) * scale) | 0) + 1]++;
  let crowds = 0;
  for (let bucket = 1, total = 0; bucket <= lastBucket + 1; bucket++) {
    crowds |= INSERTION_LENGTH - ends[bucket];
    total = (total + ends[bucket]) | 0;
    ends[bucket] = total;
  }
  for (let index = start; index < end; index++) {
    const to = ends[((keys[index] - min) * scale) | 0]++;
    spare[to] = keys[index];
    if (payload !== undefined) spare[length + to] = payload[index];
  }
  for (let index = 0; index < length; index++) keys[start + index] = spare[index];
  if (payload !== undefined)
    for (let index = 0; index < length; index++) payload[start + index] = spare[length + index];
  if (crowds >= 0) return;

  // `ends` is about to be reused, so the buckets are found again from the keys.
  for (let first = start, next = start; first < end; first = next) {
    const bucket = ((keys[first] - min) * scale) | 0;
    while (next < end && (((keys[next] - min) * scale) | 0) === bucket) next++;
    if (next - first > INSERTION_LENGTH) spread(keys, payload, spare, first, next);
  }
}

function insertionSort(keys: Float64Array, payload: Float64Array | undefined, length: number): void {
  for (let index = 1; index < length; index++) {
    const key = keys[index];
    if (keys[index - 1] <= key) continue;
    const carried = payload === undefined ? 0 : payload[index];
    let to = index;
    for (; to > 0 && keys[to - 1] > key; to--) {
      keys[to] = keys[to - 1];
      if (payload !== undefined) payload[to] = payload[to - 1];
    }
    keys[to] = key;
    if (payload !== undefined) payload[to] = carried;
  }
}
