// One page of an lmdb tree. It is a list of nodes, each with a key, and with a child in a branch or a value in a leaf.
// Keys are strings of bytes.

import type { Buffer } from 'node:buffer';

/** The header of every page. In bytes, here and below. */
export const enum Page {
  number = 0,
  commit = 8,
  flags = 18,
  /** The end of the node offsets, and the start of the nodes. Both count from `body`. */
  lower = 20,
  upper = 22,
  overflowPages = 20,
  body = 24,
}

const enum Node {
  /** A leaf's value size, or with the flags the 48 bits of a branch's child. */
  size = 0,
  flags = 4,
  keySize = 6,
  key = 8,
}
/** The flag of a node whose value lies in overflow pages. */
const IS_LARGE = 1;

/** What such a node holds instead. */
const enum Overflow {
  firstPage = 0,
  pages = 16,
  bytes = 24,
}

export const AFTER_EVERY_KEY = '\u0100';

/** Adjacent pages. */
export interface Extent {
  readonly first: number;
  readonly count: number;
}

/** A subtree that holds the keys from `start` to before `end`. A leaf has height 1, and an empty tree has height 0. */
export interface Subtree {
  readonly page: number;
  readonly height: number;
  readonly start: string;
  readonly end: string;
}

export function rootOf(page: number, height: number): Subtree {
  return { page, height, start: '', end: AFTER_EVERY_KEY };
}

export function readU64(view: DataView, offset: number): number {
  return view.getUint32(offset, true) + view.getUint32(offset + 4, true) * 2 ** 32;
}

export function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export class TreePage {
  readonly bytes: Buffer;
  readonly view: DataView;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }

  get count(): number {
    return this.view.getUint16(Page.lower, true) / 2;
  }

  /** Whether the nodes fill the end of the page, with no gap and no overlap, and large values fit their pages. */
  isValid(isLeaf: boolean): boolean {
    const { view, count } = this;
    const { length } = this.bytes;
    let node = Page.body + view.getUint16(Page.upper, true);
    if (!(Number.isInteger(count) && count >= (isLeaf ? 1 : 2) && Page.body + count * 2 <= node && node <= length))
      return false;
    const offsets = new Uint16Array(count);
    for (let index = 0; index < count; index++) offsets[index] = this.nodeAt(index) - Page.body;
    for (const offset of offsets.sort()) {
      if (Page.body + offset !== node || node + Node.key > length) return false;
      const isInline = view.getUint16(node + Node.flags, true) === 0;
      const valueBytes = isInline ? view.getUint32(node + Node.size, true) : Overflow.bytes;
      node = this.valueIn(node) + (isLeaf ? valueBytes : 0);
      node += node % 2;
    }
    if (node !== length) return false;
    for (let index = 0; isLeaf && index < count; index++) if (!this.hasValidValue(index)) return false;
    return true;
  }

  keyAt(index: number): string {
    const node = this.nodeAt(index);
    return this.bytes.toString('latin1', node + Node.key, this.valueIn(node));
  }

  childAt(index: number): number {
    const node = this.nodeAt(index);
    return this.view.getUint32(node + Node.size, true) + this.view.getUint16(node + Node.flags, true) * 2 ** 32;
  }

  /** The child of a branch in which a key belongs. The first child has no key. */
  indexOf(key: string): number {
    let first = 0;
    for (let last = this.count - 1; first < last; ) {
      const middle = (first + last + 1) >> 1;
      if (this.isAfter(middle, key)) last = middle - 1;
      else first = middle;
    }
    return first;
  }

  sizeAt(index: number): number {
    return this.view.getUint32(this.nodeAt(index) + Node.size, true);
  }

  inlineValueAt(index: number): Buffer {
    const start = this.valueIn(this.nodeAt(index));
    return this.bytes.subarray(start, start + this.sizeAt(index));
  }

  overflowAt(index: number): Extent | undefined {
    if (this.flagsAt(index) !== IS_LARGE) return undefined;
    const value = this.valueIn(this.nodeAt(index));
    return { first: readU64(this.view, value + Overflow.firstPage), count: readU64(this.view, value + Overflow.pages) };
  }

  /** `keyAt(index) > key`, without making the string. */
  private isAfter(index: number, key: string): boolean {
    const node = this.nodeAt(index);
    const length = this.view.getUint16(node + Node.keySize, true);
    for (let at = 0; at < length && at < key.length; at++) {
      const difference = this.bytes[node + Node.key + at] - key.charCodeAt(at);
      if (difference !== 0) return difference > 0;
    }
    return length > key.length;
  }

  private hasValidValue(index: number): boolean {
    const overflow = this.overflowAt(index);
    return overflow ? Page.body + this.sizeAt(index) <= overflow.count * this.bytes.length : this.flagsAt(index) === 0;
  }

  private nodeAt(index: number): number {
    return Page.body + this.view.getUint16(Page.body + index * 2, true);
  }

  private valueIn(node: number): number {
    return node + Node.key + this.view.getUint16(node + Node.keySize, true);
  }

  private flagsAt(index: number): number {
    return this.view.getUint16(this.nodeAt(index) + Node.flags, true);
  }
}
