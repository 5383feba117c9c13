/** In a list that is sorted by `x`, the index of the first item at or beyond `x`, or the list's length. */
export function firstFrom(sorted: readonly { readonly x: number }[], x: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (sorted[middle].x < x) low = middle + 1;
    else high = middle;
  }
  return low;
}
