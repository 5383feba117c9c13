// A B+ tree of entries. An insertion splits full nodes on its way down, so the tree is whole wherever it runs out of
// memory. A removal frees nodes that become empty and merges none, so it needs no memory.

import { compareEntries, type Entry } from './keys.js';
import { Node, type NodeStore, Slot } from './nodes.js';

function strideOf(numbers: Float64Array): number {
  return numbers[Node.height] === 0 ? Slot.leafLength : Slot.branchLength;
}

function entryAt(numbers: Float64Array, at: number): Entry {
  return { high: numbers[at + Slot.high], low: numbers[at + Slot.low], id: numbers[at + Slot.id] };
}

/** Where the first entry that is greater than the given one starts. It passes over the first of a branch. */
function findAfter(numbers: Float64Array, { high, low, id }: Entry): number {
  const stride = strideOf(numbers);
  let start = stride === Slot.leafLength ? 0 : 1;
  for (let end = ((numbers[Node.end] - Node.entries) / stride) | 0; start < end; ) {
    const middle = (start + end) >> 1;
    const at = Node.entries + middle * stride;
    const order = numbers[at + Slot.high] - high || numbers[at + Slot.low] - low || numbers[at + Slot.id] - id;
    if (order > 0) end = middle;
    else start = middle + 1;
  }
  return Node.entries + start * stride;
}

/** Where a branch names the child that may hold an entry. */
function findChild(branch: Float64Array, entry: Entry): number {
  return findAfter(branch, entry) - Slot.branchLength;
}

function insertAt(numbers: Float64Array, at: number, { high, low, id }: Entry, child = 0): void {
  const stride = strideOf(numbers);
  numbers.copyWithin(at + stride, at, numbers[Node.end]);
  numbers[Node.end] += stride;
  numbers[at + Slot.high] = high;
  numbers[at + Slot.low] = low;
  numbers[at + Slot.id] = id;
  if (stride === Slot.branchLength) numbers[at + Slot.child] = child;
}

function removeAt(numbers: Float64Array, at: number): void {
  const stride = strideOf(numbers);
  numbers.copyWithin(at, at + stride, numbers[Node.end]);
  numbers[Node.end] -= stride;
}

export class Tree {
  readonly nodes: NodeStore;

  constructor(nodes: NodeStore) {
    this.nodes = nodes;
  }

  has(entry: Entry): boolean {
    const { nodes } = this;
    if (nodes.root === 0) return false;
    let numbers = nodes.read(nodes.root);
    while (numbers[Node.height] > 0) numbers = nodes.read(numbers[findChild(numbers, entry) + Slot.child]);
    const at = findAfter(numbers, entry) - Slot.leafLength;
    return at >= Node.entries && compareEntries(entryAt(numbers, at), entry) === 0;
  }

  /** The lowest ids that have an entry's key, ascending. */
  listIds({ high, low }: Entry, limit: number): number[] {
    const ids: number[] = [];
    const { root } = this.nodes;
    if (root !== 0) this.collect(root, { high, low, id: 0 }, limit, ids);
    return ids;
  }

  /** Visits the entries in order. */
  forEach(visit: (entry: Entry) => void, node = this.nodes.root): void {
    if (node === 0) return;
    const numbers = this.nodes.read(node);
    for (let at: number = Node.entries; at < numbers[Node.end]; at += strideOf(numbers)) {
      if (numbers[Node.height] > 0) this.forEach(visit, numbers[at + Slot.child]);
      else visit(entryAt(numbers, at));
    }
  }

  /** For an entry that it lacks. If it throws, the tree holds the same entries as before. */
  insert(entry: Entry): void {
    const { nodes } = this;
    if (nodes.root === 0) nodes.root = this.createNode(0);
    let node = nodes.root;
    let numbers = nodes.read(node);
    if (numbers[Node.end] === Node.length) {
      node = this.createNode(numbers[Node.height] + 1);
      numbers = nodes.edit(node);
      insertAt(numbers, Node.entries, entry, nodes.root);
      nodes.root = node;
    }
    while (numbers[Node.height] > 0) {
      const at = findChild(numbers, entry);
      const child = nodes.read(numbers[at + Slot.child]);
      if (child[Node.end] === Node.length) numbers = this.splitChild(node, at);
      else {
        node = numbers[at + Slot.child];
        numbers = child;
      }
    }
    insertAt(nodes.edit(node), findAfter(numbers, entry), entry);
  }

  /** For an entry that it has. */
  remove(entry: Entry): void {
    if (this.removeBelow(this.nodes.root, entry)) this.nodes.root = 0;
  }

  private createNode(height: number): number {
    const node = this.nodes.create();
    const numbers = this.nodes.edit(node);
    numbers[Node.height] = height;
    numbers[Node.end] = Node.entries;
    return node;
  }

  /** Moves the upper half of a full child to a new one. Returns the parent as it is now. */
  private splitChild(parent: number, at: number): Float64Array {
    const { nodes } = this;
    const branch = nodes.edit(parent);
    const lower = nodes.edit(branch[at + Slot.child]);
    const sibling = this.createNode(lower[Node.height]);
    const upper = nodes.edit(sibling);
    const middle = (Node.entries + Node.length) / 2;
    upper.set(lower.subarray(middle), Node.entries);
    lower[Node.end] = upper[Node.end] = middle;
    insertAt(branch, at + Slot.branchLength, entryAt(upper, Node.entries), sibling);
    return branch;
  }

  /** True if that emptied the node, which is then freed. */
  private removeBelow(node: number, entry: Entry): boolean {
    const { nodes } = this;
    const numbers = nodes.read(node);
    const stride = strideOf(numbers);
    const at = findAfter(numbers, entry) - stride;
    if (numbers[Node.height] > 0 && !this.removeBelow(numbers[at + Slot.child], entry)) return false;
    const isLast = numbers[Node.end] === Node.entries + stride;
    if (isLast) nodes.free(node);
    else removeAt(nodes.edit(node), at);
    return isLast;
  }

  private collect(node: number, first: Entry, limit: number, ids: number[]): void {
    const numbers = this.nodes.read(node);
    const stride = strideOf(numbers);
    let at = findAfter(numbers, first);
    if (numbers[Node.height] > 0) this.collect(numbers[at - stride + Slot.child], first, limit, ids);
    for (; at < numbers[Node.end] && ids.length < limit; at += stride) {
      if (numbers[at + Slot.high] !== first.high || numbers[at + Slot.low] !== first.low) return;
      if (numbers[Node.height] > 0) this.collect(numbers[at + Slot.child], first, limit, ids);
      else ids.push(numbers[at + Slot.id]);
    }
  }
}
