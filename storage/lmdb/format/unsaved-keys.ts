// Finds by prefix the keys of records that wait for a commit, without reading through all of them for each search.
// The index is built by the first search, so a world that never searches pays nothing for it.

import { createSortedMap, keysWithPrefix, type SortedMap } from '../../meta/sorted-map.js';
import type { PendingWrites } from '../file/pending-writes.js';

const MIN_SIZE_LIMIT = 1024;

export class UnsavedKeys {
  private readonly pending: PendingWrites;
  /** The prefix of every key that it covers. */
  private readonly scope: string;
  /** It may also hold keys that have since been saved or removed, so it is discarded once it has doubled. */
  private index: SortedMap<true> | undefined = undefined;
  private sizeLimit = 0;

  constructor(pending: PendingWrites, scope: string) {
    this.pending = pending;
    this.scope = scope;
  }

  /** Call it before each write of a key in the scope. */
  add(key: string): void {
    if (this.index === undefined) return;
    if (this.pending.isEmpty || this.index.size > this.sizeLimit) this.index = undefined;
    else this.index.set(key, true);
  }

  /** Those that have a value. */
  withPrefix(prefix: string): string[] {
    const { pending } = this;
    if (pending.isEmpty) {
      this.index = undefined;
      return [];
    }
    this.index ??= this.buildIndex();
    const keys: string[] = [];
    for (const key of keysWithPrefix(this.index, prefix)) {
      if (pending.get(key)?.value === undefined) this.index.delete(key);
      else keys.push(key);
    }
    return keys;
  }

  private buildIndex(): SortedMap<true> {
    const index = createSortedMap<true>();
    for (const key of this.pending.keys()) if (key.startsWith(this.scope)) index.set(key, true);
    this.sizeLimit = Math.max(index.size * 2, MIN_SIZE_LIMIT);
    return index;
  }
}
