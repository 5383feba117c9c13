// A world's records by key, each with a checksum. Reads look in the pending writes first, and then in the file.

import type { Buffer } from 'node:buffer';
import { fail } from '../../base/errors.js';
import type { Bytes } from './bytes.js';
import { CHECKSUM_BYTES, hasValidChecksum, keyBytes } from './checksum.js';
import { codeOf } from './failures.js';
import type { GuardedTree } from './guarded-tree.js';
import { PendingWrites } from './pending-writes.js';

export type Lookup = 'found' | 'absent' | 'damaged';

export class Records {
  readonly pending = new PendingWrites();
  private openTree: GuardedTree | undefined;

  constructor(tree: GuardedTree) {
    this.openTree = tree;
  }

  get tree(): GuardedTree {
    return this.openTree ?? fail('CLOSED', 'this world has been closed');
  }

  read(key: string, into: Bytes): Lookup {
    const { tree } = this;
    const name = keyBytes(key);
    const write = this.pending.get(key);
    let value: Buffer | undefined;
    try {
      value = write === undefined ? tree.get(key, name) : write.value;
    } catch (error) {
      if (codeOf(error) !== 'CORRUPT') throw error;
      return 'damaged';
    }
    if (value === undefined) return 'absent';
    if (!hasValidChecksum(name, value)) return 'damaged';
    into.length = 0;
    into.extend(value.length);
    into.u8.set(value);
    into.length -= CHECKSUM_BYTES;
    return 'found';
  }

  /** `read` for a key that may rightly be absent. It makes sure that an absence is not caused by damage. */
  search(key: string, into: Bytes): Lookup {
    const lookup = this.read(key, into);
    const isInDoubt = lookup === 'absent' && this.pending.get(key) === undefined && !this.tree.isSurelyAbsent(key);
    return isInDoubt ? 'damaged' : lookup;
  }

  /** Copies the content. */
  put(key: string, content: Uint8Array): void {
    this.pending.put(key, [content]);
  }

  remove(key: string): void {
    this.pending.remove(key);
  }

  /** In no order. It reads the pending writes once, however many prefixes there are. None may start with another. */
  *keys(prefixes: string | readonly string[]): Generator<string> {
    const wanted = new Set(typeof prefixes === 'string' ? [prefixes] : prefixes);
    const lengths = new Set<number>();
    for (const prefix of wanted) {
      lengths.add(prefix.length);
      for (const key of this.tree.keys(prefix)) if (this.pending.get(key) === undefined) yield key;
    }
    for (const key of this.pending.keys())
      for (const length of lengths) if (length <= key.length && wanted.has(key.slice(0, length))) yield key;
  }

  /** Saves the sealed writes as one step, and returns their bytes. */
  commit(): Promise<number> {
    return this.pending.commit(this.tree);
  }

  /** The same for every write so far, without the event loop. */
  commitSync(): number {
    return this.pending.isEmpty ? 0 : this.pending.commitSync(this.tree);
  }

  close(): Promise<void> {
    const { tree } = this;
    this.openTree = undefined;
    this.pending.clear();
    return tree.close();
  }
}
