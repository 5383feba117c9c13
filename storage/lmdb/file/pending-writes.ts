// Writes that are not on disk yet. A failed commit needs no undoing: its writes go on waiting, for the next one.

import { keyBytes, seal } from './checksum.js';
import type { Write } from './database.js';
import { Slabs } from './slabs.js';

export class PendingWrites {
  private waiting = new Map<string, Write>();
  /** Those of the commit that is under way. */
  private committing = new Map<string, Write>();
  private readonly slabs = new Slabs();

  get isEmpty(): boolean {
    return this.waiting.size + this.committing.size === 0;
  }

  get bytes(): number {
    let bytes = 0;
    for (const writes of [this.waiting, this.committing])
      for (const { value } of writes.values()) bytes += value?.length ?? 0;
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
    this.waiting.set(key, seal(key, chunks, this.slabs.allocate));
  }

  remove(key: string): void {
    this.waiting.set(key, { key, name: keyBytes(key), value: undefined });
  }

  /** If `work` throws, its writes are taken back. */
  allOrNothing(work: () => void): void {
    const before = new Map(this.waiting);
    try {
      work();
    } catch (error) {
      this.waiting = before;
      throw error;
    }
  }

  /** Hands every write so far to `save`. One commit runs at a time. */
  async commit(save: (writes: readonly Write[]) => Promise<void>): Promise<void> {
    const slabs = this.slabs.seal();
    this.committing = this.waiting;
    this.waiting = new Map();
    try {
      await save([...this.committing.values()]);
      this.slabs.release(slabs);
    } catch (error) {
      this.waiting = new Map([...this.committing, ...this.waiting]);
      throw error;
    } finally {
      this.committing = new Map();
    }
  }

  clear(): void {
    this.waiting.clear();
    this.slabs.release([]);
  }
}
