/** How many of the ascending `values` are at most `key`. */
export function rank(values: ArrayLike<number>, key: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}
