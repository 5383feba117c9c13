// A hash map in the arena from three i32 to one non-zero i32, with linear probing.
// Inserting never allocates: callers `reserve` first, while they can still fail cleanly.

import { MapHeader } from '../layout/globals.js';
import { HashFactor, MapEntry } from '../layout/grid.js';
import type { Arena } from './arena.js';
import type { Heap } from './heap.js';

const MAX_LOAD = 0.6;
const MIN_LOAD = 1 / 16;
const MIN_CAPACITY = 4;
const KEPT_CAPACITY = 256;

export function hashKey(a: number, b: number, c: number): number {
  return (Math.imul(a, HashFactor.a) + Math.imul(b, HashFactor.b) + Math.imul(c, HashFactor.c)) | 0;
}

export class KeyMap {
  private readonly arena: Arena;
  private readonly heap: Heap;
  private header: number;

  /** A zeroed header is an empty map. */
  constructor(arena: Arena, heap: Heap, header: number) {
    this.arena = arena;
    this.heap = heap;
    this.header = header;
  }

  /** Makes this object stand for the map with another header. */
  at(header: number): this {
    this.header = header;
    return this;
  }

  get size(): number {
    return this.arena.i32[this.header + MapHeader.count];
  }

  /** 0 if absent. */
  get(a: number, b: number, c: number): number {
    const { i32 } = this.arena;
    return i32[this.header + MapHeader.count] === 0 ? 0 : i32[this.probe(a, b, c) + MapEntry.value];
  }

  set(a: number, b: number, c: number, value: number): void {
    const { i32 } = this.arena;
    const entry = this.probe(a, b, c);
    if (i32[entry + MapEntry.value] === 0) i32[this.header + MapHeader.count]++;
    i32[entry + MapEntry.a] = a;
    i32[entry + MapEntry.b] = b;
    i32[entry + MapEntry.c] = c;
    i32[entry + MapEntry.value] = value;
  }

  /** The key must be present. Later entries shift back, so no tombstone is left. */
  delete(a: number, b: number, c: number): void {
    const { i32 } = this.arena;
    const entries = i32[this.header + MapHeader.entries];
    const shift = i32[this.header + MapHeader.shift];
    const mask = -1 >>> shift;
    let hole = (this.probe(a, b, c) - entries) / MapEntry.words;
    for (let index = (hole + 1) & mask; ; index = (index + 1) & mask) {
      const entry = entries + index * MapEntry.words;
      if (i32[entry + MapEntry.value] === 0) break;
      const home = hashKey(i32[entry + MapEntry.a], i32[entry + MapEntry.b], i32[entry + MapEntry.c]) >>> shift;
      if (((index - home) & mask) < ((index - hole) & mask)) continue;
      for (let word = 0; word < MapEntry.words; word++) i32[entries + hole * MapEntry.words + word] = i32[entry + word];
      hole = index;
    }
    i32[entries + hole * MapEntry.words + MapEntry.value] = 0;
    i32[this.header + MapHeader.count]--;
  }

  /** Makes room for `extra` more keys. Throws OUT_OF_MEMORY. */
  reserve(extra: number): void {
    if (this.size + extra > this.capacity * MAX_LOAD) this.resize(this.size + extra);
  }

  /** Gives memory back once most keys have gone. Throws OUT_OF_MEMORY. */
  shrink(): void {
    if (this.capacity > KEPT_CAPACITY && this.size < this.capacity * MIN_LOAD) this.resize(this.size * 2);
  }

  private resize(size: number): void {
    const oldCapacity = this.capacity;
    let capacity = MIN_CAPACITY;
    while (size > capacity * MAX_LOAD) capacity *= 2;
    const entries = this.heap.allocateZeroed(capacity * MapEntry.words);

    const { i32 } = this.arena;
    const oldEntries = i32[this.header + MapHeader.entries];
    i32[this.header + MapHeader.entries] = entries;
    i32[this.header + MapHeader.shift] = Math.clz32(capacity) + 1;
    i32[this.header + MapHeader.count] = 0;
    for (let entry = oldEntries; entry < oldEntries + oldCapacity * MapEntry.words; entry += MapEntry.words) {
      const value = i32[entry + MapEntry.value];
      if (value !== 0) this.set(i32[entry + MapEntry.a], i32[entry + MapEntry.b], i32[entry + MapEntry.c], value);
    }
    if (oldEntries !== 0) this.heap.free(oldEntries, oldCapacity * MapEntry.words);
  }

  /** `visit` must not change the map. */
  forEach(visit: (a: number, b: number, c: number, value: number) => void): void {
    const { i32 } = this.arena;
    const entries = i32[this.header + MapHeader.entries];
    for (let entry = entries; entry < entries + this.capacity * MapEntry.words; entry += MapEntry.words) {
      const value = i32[entry + MapEntry.value];
      if (value !== 0) visit(i32[entry + MapEntry.a], i32[entry + MapEntry.b], i32[entry + MapEntry.c], value);
    }
  }

  /** Empties the map and gives its memory back. */
  release(): void {
    const { i32 } = this.arena;
    if (this.capacity > 0) this.heap.free(i32[this.header + MapHeader.entries], this.capacity * MapEntry.words);
    i32.fill(0, this.header, this.header + MapHeader.words);
  }

  private get capacity(): number {
    const shift = this.arena.i32[this.header + MapHeader.shift];
    return shift === 0 ? 0 : (-1 >>> shift) + 1;
  }

  /** The key's entry, or the empty one where it belongs. */
  private probe(a: number, b: number, c: number): number {
    const { i32 } = this.arena;
    const entries = i32[this.header + MapHeader.entries];
    const shift = i32[this.header + MapHeader.shift];
    for (let index = (hashKey(a, b, c) >>> shift) | 0; ; index = (index + 1) & (-1 >>> shift)) {
      const entry = entries + index * MapEntry.words;
      const differs = (i32[entry + MapEntry.a] ^ a) | (i32[entry + MapEntry.b] ^ b) | (i32[entry + MapEntry.c] ^ c);
      if (differs === 0 || i32[entry + MapEntry.value] === 0) return entry;
    }
  }
}
