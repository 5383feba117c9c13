// A stable sort of whole-number keys that takes a payload along, several times faster than `Float64Array.sort`.
// A short list whose keys spread evenly takes one pass into buckets, and then insertion. Any other is a radix sort.

const INSERTION_LENGTH = 16;
const MAX_DIGIT_BITS = 11;
const MAX_BUCKETS = 2 ** MAX_DIGIT_BITS;
/** Longer lists get temporary buffers, so that one huge sort leaves nothing behind. */
const SHARED_LENGTH = 4096;
const starts = new Int32Array(MAX_BUCKETS + 1);
const sharedKeys = new Float64Array(SHARED_LENGTH);
const sharedPayload = new Float64Array(SHARED_LENGTH);

export function sortByKey(keys: Float64Array, payload: Float64Array | undefined, length: number): void {
  if (length <= INSERTION_LENGTH) {
    insertionSort(keys, payload, length);
    return;
  }
  let min = Infinity;
  let max = 0;
  for (let index = 0; index < length; index++) {
    if (keys[index] < min) min = keys[index];
    if (keys[index] > max) max = keys[index];
  }
  if (length >= MAX_BUCKETS || !sortByBuckets(keys, payload, length, min, max))
    radixSort(keys, payload, length, min, max);
}

/** False, with nothing changed, if a bucket is too full. */
function sortByBuckets(
  keys: Float64Array,
  payload: Float64Array | undefined,
  length: number,
  min: number,
  max: number,
): boolean {
  const mask = -1 >>> Math.clz32(length);
  const scale = mask / (max - min + 1);
  if (distribute(keys, payload, sharedKeys, sharedPayload, length, min, scale, mask) > INSERTION_LENGTH) return false;
  for (let index = 0; index < length; index++) keys[index] = sharedKeys[index];
  if (payload !== undefined) for (let index = 0; index < length; index++) payload[index] = sharedPayload[index];
  insertionSort(keys, payload, length);
  return true;
}

function radixSort(
  keys: Float64Array,
  payload: Float64Array | undefined,
  length: number,
  min: number,
  max: number,
): void {
  // An even number of passes ends in the caller's arrays.
  const keyBits = Math.ceil(Math.log2(max - min + 2)) + 1;
  const passPairs = Math.ceil(keyBits / 2 / Math.min(33 - Math.clz32(length), MAX_DIGIT_BITS));
  const digitBits = Math.ceil(keyBits / 2 / passPairs);
  const mask = (1 << digitBits) - 1;
  const spareKeys = length <= SHARED_LENGTH ? sharedKeys : new Float64Array(length);
  const sparePayload = payload && (length <= SHARED_LENGTH ? sharedPayload : new Float64Array(length));
  for (let pass = 0, scale = 1; pass < passPairs; pass++, scale /= (mask + 1) * (mask + 1)) {
    distribute(keys, payload, spareKeys, sparePayload, length, min, scale, mask);
    distribute(spareKeys, sparePayload, keys, payload, length, min, scale / (mask + 1), mask);
  }
}

/**
 * A counting sort by the bits under `mask` of each scaled key. Returns the fullest bucket's size, or up to twice that.
 */
function distribute(
  keys: Float64Array,
  payload: Float64Array | undefined,
  sortedKeys: Float64Array,
  sortedPayload: Float64Array | undefined,
  length: number,
  min: number,
  scale: number,
  mask: number,
): number {
  let sizeBits = 0;
  starts.fill(0, 0, mask + 2);
  for (let index = 0; index < length; index++) starts[(((keys[index] - min) * scale) & mask) + 1]++;
  for (let digit = 1, total = 0; digit <= mask + 1; digit++) {
    sizeBits |= starts[digit];
    total = (total + starts[digit]) | 0;
    starts[digit] = total;
  }
  for (let index = 0; index < length; index++) {
    const to = starts[((keys[index] - min) * scale) & mask]++;
    sortedKeys[to] = keys[index];
    if (payload !== undefined && sortedPayload !== undefined) sortedPayload[to] = payload[index];
  }
  return sizeBits;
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
