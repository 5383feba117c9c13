// Each partition has a binary tree that halves it until no part holds more than a page; a leaf is one cluster, and
// the part is its home. An entity that leaves its home is filed again, so cluster boxes stay tight under motion.
//
// Open cursors rely on entities keeping their lanes between ticks. So a full leaf is not split at once. It is retired
// with its entities in place, and upkeep later moves them into the two halves that replace it.

import { entityCount } from '../entities/page.js';
import { Cluster, Flag } from '../layout/clusters.js';
import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import { type Heap, POOL_CHUNK_WORDS } from '../memory/heap.js';
import type { Archetype } from '../schema/archetype.js';
import { Place, SPOT_BITS } from './place.js';
import type { RepairQueue } from './repair-queue.js';
import type { Spaces } from './spaces.js';

/**
 * A node of the tree. A link is the address of a word that holds a child, and link 0 stands for the root. A child is 0,
 * a cluster, or a node's address plus `tag`.
 */
export const enum Node {
  axis = 0,
  /** The bit of a spot that chooses the child. */
  bit = 1,
  children = 2,
  words = 4,
  tag = 1,
}

/** A subtree with this few entities becomes one leaf again; the gap to a full page keeps it from splitting at once. */
const MERGE_COUNT = 44;

export class FilingTree {
  /** The partition that the next call works on. */
  readonly place: Place;
  protected readonly arena: Arena;
  /** How often the current node's part has been halved along each axis. */
  protected readonly depths = new Int32Array(3);
  private readonly heap: Heap;
  private readonly queue: RepairQueue;

  constructor(arena: Arena, heap: Heap, spaces: Spaces, queue: RepairQueue) {
    this.arena = arena;
    this.heap = heap;
    this.queue = queue;
    this.place = new Place(arena, spaces);
  }

  /** The cluster whose home holds `place`, or 0. */
  findLeaf(table: Archetype): number {
    const { i32 } = this.arena;
    let child = this.readLink(table, 0);
    while (child & Node.tag) child = i32[this.linkTowardsSpot(child)];
    return child;
  }

  /**
   * Puts a cluster that was loaded from disk back in the tree. Its home is the part of `place` that holds the spot,
   * after `depths` halvings along each axis. False if another leaf overlaps that home. Throws OUT_OF_MEMORY.
   */
  adopt(table: Archetype, cluster: number, depths: Int32Array): boolean {
    const reached = this.depths.fill(0);
    this.place.reserveRoot(table);
    // A tree is never deeper than this, and must not be left with half a branch.
    this.heap.require(3 * SPOT_BITS * Node.words + POOL_CHUNK_WORDS);
    for (let link = 0; ; ) {
      let child = this.readLink(table, link);
      if (child === 0) {
        let axis = -1;
        for (let other = 0; other < 3; other++) {
          if (reached[other] < depths[other] && (axis < 0 || reached[other] < reached[axis])) axis = other;
        }
        if (axis < 0) {
          this.writeLink(table, link, cluster);
          return true;
        }
        child = this.split(table, link, axis);
      }
      if (!(child & Node.tag)) return false;
      const axis = this.arena.i32[child - Node.tag + Node.axis];
      if (reached[axis]++ === depths[axis]) return false;
      link = this.linkTowardsSpot(child);
    }
  }

  /** Takes a cluster out of the tree, and prunes what that leaves empty. */
  unlink(table: Archetype, cluster: number): void {
    const { i32 } = this.arena;
    if (i32[cluster + Cluster.flags] & Flag.retired) return;
    i32[cluster + Cluster.flags] |= Flag.retired;
    this.place.locateCluster(cluster);
    this.prune(table, 0);
  }

  /** Retires the largest subtree around a cluster that would fit one page with room to spare. False if there is none. */
  merge(table: Archetype, cluster: number): boolean {
    this.place.locateCluster(cluster);
    for (let link = 0, child = this.readLink(table, 0); child & Node.tag; child = this.arena.i32[link]) {
      if (this.countUpTo(child, MERGE_COUNT) <= MERGE_COUNT) {
        this.retireSubtree(child);
        this.writeLink(table, link, 0);
        return true;
      }
      link = this.linkTowardsSpot(child);
    }
    return false;
  }

  /** Puts a node in the place of the leaf, if any, at `link`. Returns the new child. */
  protected split(table: Archetype, link: number, axis: number): number {
    const node = this.heap.takePooled(Global.freeNodes, Node.words, Node.children);
    const leaf = this.readLink(table, link);
    this.retireSubtree(leaf);
    const { i32 } = this.arena;
    i32[node + Node.axis] = axis;
    i32[node + Node.bit] = SPOT_BITS - 1 - this.depths[axis];
    i32[node + Node.children] = i32[node + Node.children + 1] = 0;
    this.writeLink(table, link, node + Node.tag);
    return node + Node.tag;
  }

  /** Unlinks the leaf at the spot. True if nothing is left under `link`. */
  private prune(table: Archetype, link: number): boolean {
    const { i32 } = this.arena;
    const child = this.readLink(table, link);
    if (child & Node.tag) {
      const node = child - Node.tag;
      if (!this.prune(table, this.linkTowardsSpot(child))) return false;
      if ((i32[node + Node.children] | i32[node + Node.children + 1]) !== 0) return false;
      this.heap.returnPooled(Global.freeNodes, node, Node.children);
    }
    this.writeLink(table, link, 0);
    return true;
  }

  /** Stops early once the count is past `limit`. */
  private countUpTo(child: number, limit: number): number {
    const { i32 } = this.arena;
    if (!(child & Node.tag)) return child === 0 ? 0 : entityCount(i32, child);
    const children = child - Node.tag + Node.children;
    const first = this.countUpTo(i32[children], limit);
    return first > limit ? first : first + this.countUpTo(i32[children + 1], limit - first);
  }

  private retireSubtree(child: number): void {
    const { i32 } = this.arena;
    if (child & Node.tag) {
      const node = child - Node.tag;
      this.retireSubtree(i32[node + Node.children]);
      this.retireSubtree(i32[node + Node.children + 1]);
      this.heap.returnPooled(Global.freeNodes, node, Node.children);
    } else if (child !== 0) {
      i32[child + Cluster.flags] |= Flag.retired;
      this.queue.add(child);
    }
  }

  private linkTowardsSpot(child: number): number {
    const { i32 } = this.arena;
    const node = child - Node.tag;
    return node + Node.children + ((this.place.spot[i32[node + Node.axis]] >> i32[node + Node.bit]) & 1);
  }

  protected readLink(table: Archetype, link: number): number {
    return link !== 0 ? this.arena.i32[link] : this.place.readRoot(table);
  }

  protected writeLink(table: Archetype, link: number, child: number): void {
    if (link !== 0) this.arena.i32[link] = child;
    else this.place.writeRoot(table, child);
  }
}
