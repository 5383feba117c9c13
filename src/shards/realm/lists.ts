/** Adds an item to the list that a map has for a key. */
export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** For a map whose oldest entries come first. */
export function forgetBefore<Key>(times: Map<Key, number>, limit: number): void {
  for (const [key, time] of times) {
    if (time > limit) return;
    times.delete(key);
  }
}
