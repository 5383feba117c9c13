// The nodes of a table that is not saved. They lie in the arena, so snapshots and workers have them too.

import { Limit } from '../layout/clusters.js';
import { TableRecord } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import type { Archetype, Column } from '../schema/archetype.js';
import { Node, type NodeStore, Slot } from './nodes.js';

const NODE_WORDS = Node.length * 2;

export class ArenaNodes implements NodeStore {
  private readonly arena: Arena;
  private readonly heap: Heap;
  private readonly table: Archetype;
  private readonly fieldIndex: number;

  constructor(arena: Arena, heap: Heap, table: Archetype, field: Column) {
    this.arena = arena;
    this.heap = heap;
    this.table = table;
    this.fieldIndex = table.fields.indexOf(field);
  }

  get root(): number {
    return this.roots === 0 ? 0 : this.arena.i32[this.roots + this.fieldIndex];
  }

  set root(node: number) {
    this.arena.i32[this.roots + this.fieldIndex] = node;
  }

  read(node: number): Float64Array {
    return this.arena.f64.subarray(node / 2, node / 2 + Node.length);
  }

  edit(node: number): Float64Array {
    return this.read(node);
  }

  create(): number {
    if (this.roots === 0) {
      const roots = this.heap.allocateZeroed(Limit.fields);
      this.arena.i32[this.table.record + TableRecord.lookupRoots] = roots;
    }
    return this.heap.allocate(NODE_WORDS);
  }

  free(node: number): void {
    this.heap.free(node, NODE_WORDS);
  }

  clear(): void {
    if (this.root === 0) return;
    this.freeSubtree(this.root);
    this.root = 0;
  }

  private get roots(): number {
    return this.arena.i32[this.table.record + TableRecord.lookupRoots];
  }

  private freeSubtree(node: number): void {
    const numbers = this.read(node);
    for (let at: number = Node.entries; numbers[Node.height] > 0 && at < numbers[Node.end]; at += Slot.branchLength)
      this.freeSubtree(numbers[at + Slot.child]);
    this.free(node);
  }
}
