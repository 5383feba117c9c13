// Writes that are not on disk yet. The writes of a failed commit stay pending, and the next commit retries them.

import { Buffer } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { encodeWrite, joinChunks, keyBytes, writeOf } from './checksum.js';
import type { Write } from './database.js';
import type { GuardedTree } from './guarded-tree.js';
import { Slabs } from './slabs.js';

const CANCEL_PREFIX = 'hinterland/cancelled/';
/** About what a write takes besides its value: its key, two buffer objects and an entry in a map. */
const WRITE_OVERHEAD_BYTES = 512;

function removalOf(key: string): Write {
  return { key, name: keyBytes(key), value: undefined };
}

function bytesOf(writes: Iterable<Write>): number {
  let bytes = 0;
  for (const { key, value } of writes) bytes += key.length + (value?.length ?? 0);
  return bytes;
}

/** The buffer, or a copy of it if it shares its memory with others. */
function unshared(buffer: Buffer): Buffer {
  if (buffer.length === buffer.buffer.byteLength) return buffer;
  const copy = Buffer.allocUnsafeSlow(buffer.length);
  copy.set(buffer);
  return copy;
}

export class PendingWrites {
  private waiting = new Map<string, Write>();
  /** Those of the checkpoint that is under way, from `seal` until its commit has ended. */
  private committing = new Map<string, Write>();
  /** That commit writes nothing if it finds this key in the file. */
  private cancelKey: string | undefined = undefined;
  private readonly slabs = new Slabs();
  /** From `seal` until `commit` starts. */
  private isSealed = false;
  private isAddingToSealed = false;
  private isInLongChange = false;

  get isEmpty(): boolean {
    return this.waiting.size + this.committing.size === 0;
  }

  get bytes(): number {
    let bytes = 0;
    for (const writes of [this.waiting, this.committing])
      for (const { value } of writes.values()) bytes += WRITE_OVERHEAD_BYTES + (value?.length ?? 0);
    return bytes;
  }

  get(key: string): Write | undefined {
    return this.waiting.get(key) ?? this.committing.get(key);
  }

  /** The keys that have a value. */
  *keys(): Generator<string> {
    for (const [key, { value }] of this.waiting) if (value !== undefined) yield key;
    for (const [key, { value }] of this.committing) if (value !== undefined && !this.waiting.has(key)) yield key;
  }

  /** Copies the chunks, which make one value. */
  put(key: string, chunks: readonly Uint8Array[]): void {
    this.putCopy(key, this.copy(chunks));
  }

  /** The first half of `put`. The second must come before the next commit. */
  copy(chunks: readonly Uint8Array[]): Buffer {
    // A commit frees the slabs that were in use at its start, so a value that it leaves out must not lie in one.
    const isLeftOut = this.isSealed && !this.isAddingToSealed;
    // A long change writes the same records again and again, and no slab can be collected before it returns.
    return joinChunks(chunks, isLeftOut || this.isInLongChange ? Buffer.allocUnsafe : this.slabs.allocate);
  }

  putCopy(key: string, copy: Buffer): void {
    this.add(writeOf(key, copy));
  }

  remove(key: string): void {
    this.add(removalOf(key));
  }

  /** The next commit saves the writes so far, and no later ones but those of `addToSealed`. */
  seal(): void {
    this.committing = this.committing.size === 0 ? this.waiting : new Map([...this.committing, ...this.waiting]);
    this.waiting = new Map();
    this.isSealed = true;
  }

  /** `work` must not write a key that has been written since `seal`. */
  addToSealed<Result>(work: () => Result): Result {
    this.isAddingToSealed = true;
    try {
      return work();
    } finally {
      this.isAddingToSealed = false;
    }
  }

  /** If `work` throws, its writes are discarded. */
  allOrNothing(work: () => void): void {
    const before = new Map(this.waiting);
    this.isInLongChange = true;
    try {
      work();
    } catch (error) {
      this.waiting = before;
      throw error;
    } finally {
      this.isInLongChange = false;
    }
  }

  /** Saves the sealed writes on another thread, and returns their bytes. One such commit runs at a time. */
  async commit(tree: GuardedTree): Promise<number> {
    const writes = [...this.committing.values()];
    this.isSealed = false;
    if (writes.length === 0) return 0;
    const slabs = this.slabs.takeUsed();
    this.cancelKey = CANCEL_PREFIX + randomUUID();
    try {
      await tree.commit(writes, this.cancelKey);
      return bytesOf(writes);
    } catch (error) {
      // If none are left, `commitSync` has saved them.
      if (this.committing.size === 0) return 0;
      this.waiting = new Map([...this.committing, ...this.waiting]);
      this.moveOutOfSlabs();
      throw error;
    } finally {
      this.committing = new Map();
      this.cancelKey = undefined;
      this.slabs.release(slabs);
    }
  }

  /**
   * Saves every write so far before it returns, including those of a `commit` that is under way. That commit may not
   * have started yet, and would later overwrite newer values, so its cancel key is saved too.
   */
  commitSync(tree: GuardedTree): number {
    const { cancelKey } = this;
    const writes = new Map([...this.committing, ...this.waiting]);
    for (const key of tree.keys(CANCEL_PREFIX)) writes.set(key, removalOf(key));
    if (cancelKey !== undefined) writes.set(cancelKey, encodeWrite(cancelKey, []));
    try {
      tree.commitSync([...writes.values()], cancelKey === undefined);
      this.committing.clear();
      this.waiting.clear();
      return bytesOf(writes.values());
    } finally {
      this.moveOutOfSlabs();
      // Sealed writes may still lie in them.
      if (!this.isSealed) this.slabs.release(this.slabs.takeUsed());
    }
  }

  clear(): void {
    this.waiting.clear();
    this.slabs.clear();
  }

  private add(write: Write): void {
    (this.isAddingToSealed ? this.committing : this.waiting).set(write.key, write);
  }

  /** After a failed commit. Otherwise each value that is not written again would keep a whole slab in memory. */
  private moveOutOfSlabs(): void {
    for (const { key, name, value } of this.waiting.values())
      this.waiting.set(key, { key, name: unshared(name), value: value && unshared(value) });
  }
}
