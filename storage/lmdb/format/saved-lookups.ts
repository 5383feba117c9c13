// The look-ups of a persistent world: one record for each node of a tree. They cover cold entities too, so finding an
// entity loads no region. Changed nodes stay in memory until a checkpoint, and others are cached within a budget.

import { fail } from '../../base/errors.js';
import type { LookupFiles } from '../../lookups/lookup.js';
import { Node, type NodeStore } from '../../lookups/nodes.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import type { Head, SavedLookup } from './head.js';

const LOOKUP_PREFIX = 'lookup/';
/** Keeps the upper levels of any tree in memory. */
const MIN_CACHED_NODES = 64;
/** A full cache drops its oldest nodes down to this share, so that it does so seldom. */
const KEPT_SHARE = 0.75;

class SavedNodes implements NodeStore {
  root = 0;
  private readonly lookups: SavedLookups;
  private saved: Omit<SavedLookup, 'root'>;
  private readonly cached = new Map<number, Float64Array>();
  /** Undefined for a node that has been freed. */
  private readonly changed = new Map<number, Float64Array | undefined>();
  /** Whether its records are all out of date. */
  private isCleared = false;

  constructor(lookups: SavedLookups, saved: Omit<SavedLookup, 'root'>) {
    this.lookups = lookups;
    this.saved = saved;
  }

  get id(): number {
    return this.saved.id;
  }

  /** For the head. An empty tree has no records, and is not listed. */
  describe(): SavedLookup[] {
    return this.root === 0 ? [] : [{ ...this.saved, root: this.root }];
  }

  /** Forgets all that it holds, and takes up what the head says of it. */
  open(saved: SavedLookup | undefined): void {
    this.saved = { ...this.saved, ...saved };
    this.clear();
    this.root = saved?.root ?? 0;
    this.isCleared = false;
  }

  read(node: number): Float64Array {
    return this.cached.get(node) ?? this.changed.get(node) ?? this.load(node);
  }

  edit(node: number): Float64Array {
    const numbers = this.read(node);
    if (this.cached.delete(node)) this.changed.set(node, numbers);
    return numbers;
  }

  create(): number {
    const node = this.saved.nextNode++;
    this.changed.set(node, new Float64Array(Node.length));
    return node;
  }

  free(node: number): void {
    this.cached.delete(node);
    this.changed.set(node, undefined);
  }

  clear(): void {
    this.cached.clear();
    this.changed.clear();
    this.root = 0;
    this.isCleared = true;
  }

  stage(): void {
    const { records } = this.lookups;
    if (this.isCleared) for (const key of [...records.keys(this.keyOf(''))]) records.remove(key);
    this.isCleared = false;
    for (const [node, numbers] of this.changed) {
      if (numbers === undefined) records.remove(this.keyOf(node));
      else {
        records.put(this.keyOf(node), new Uint8Array(numbers.buffer, 0, numbers[Node.end] * 8));
        this.cache(node, numbers);
      }
    }
    this.changed.clear();
  }

  private keyOf(node: number | ''): string {
    return `${LOOKUP_PREFIX}${this.id}/${node}`;
  }

  private load(node: number): Float64Array {
    const { records, bytes } = this.lookups;
    if (records.read(this.keyOf(node), bytes) !== 'found') {
      const remedy = 'declare the table without it, and then with it, to build it again';
      fail('CORRUPT', `table '${this.saved.table}': the look-up on ${this.saved.field} is damaged; ${remedy}`);
    }
    const numbers = bytes.f64.slice(0, Node.length);
    this.cache(node, numbers);
    return numbers;
  }

  private cache(node: number, numbers: Float64Array): void {
    const { cached } = this;
    const limit = this.lookups.cachedNodesEach;
    if (cached.size >= limit) {
      for (const oldest of cached.keys()) if (cached.delete(oldest) && cached.size <= limit * KEPT_SHARE) break;
    }
    cached.set(node, numbers);
  }
}

export class SavedLookups implements LookupFiles {
  readonly records: Records;
  /** A buffer for one record, large enough for any node. */
  readonly bytes = new Bytes(Node.length * 8 + 8);
  /** The budget for cached nodes, which the trees share equally. */
  cacheBytes = 0;
  private readonly head: Head;
  /** By table and field. A tree outlasts its table's migration, which empties it and fills it again. */
  private readonly trees = new Map<string, SavedNodes>();

  constructor(records: Records, head: Head) {
    this.records = records;
    this.head = head;
  }

  get cachedNodesEach(): number {
    return Math.max(this.cacheBytes / (Node.length * 8) / this.trees.size, MIN_CACHED_NODES);
  }

  nodesOf(table: string, field: string): SavedNodes {
    const name = JSON.stringify([table, field]);
    let nodes = this.trees.get(name);
    if (nodes === undefined) {
      const id = Math.max(0, ...Array.from(this.trees.values(), (tree) => tree.id + 1));
      nodes = new SavedNodes(this, { table, field, id, nextNode: 1 });
      this.trees.set(name, nodes);
    }
    return nodes;
  }

  /** Takes up the trees that the head lists. */
  open(): void {
    for (const tree of this.trees.values()) tree.open(undefined);
    for (const saved of this.head.lookups ?? []) this.nodesOf(saved.table, saved.field).open(saved);
  }

  /** If it throws, it can be run again. */
  stage(): void {
    if (this.trees.size === 0) return;
    for (const tree of this.trees.values()) tree.stage();
    this.head.lookups = [...this.trees.values()].flatMap((tree) => tree.describe());
  }
}

/** Checks each saved node against its checksum. */
export function* verifyLookups(records: Records): Generator<void> {
  const bytes = new Bytes();
  for (const key of records.keys(LOOKUP_PREFIX)) {
    if (records.read(key, bytes) !== 'found') fail('CORRUPT', `the look-up record ${key} is damaged`);
    yield;
  }
}
