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
  /** A leaf's value size, or the 48 bits of a branch's child. */
  size = 0,
  flags = 4,
  keySize = 6,
  key = 8,
}
const CHILD_BYTES = 6;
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

/** A page with all below it, which holds the keys from `start` to before `end`. A leaf has height 1, no page 0. */
export interface Subtree {
  readonly page: number;
  readonly height: number;
  readonly start: string;
  readonly end: string;
}

export function rootOf(page: number, height: number): Subtree {
  return { page, height, start: '', end: AFTER_EVERY_KEY };
}

export function readU64(bytes: Buffer, offset: number): number {
  return bytes.readUInt32LE(offset) + bytes.readUInt32LE(offset + 4) * 2 ** 32;
}

export class TreePage {
  readonly bytes: Buffer;
  readonly count: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.count = bytes.readUInt16LE(Page.lower) / 2;
  }

  get isSoundBranch(): boolean {
    return this.count > 1 && this.isFilledBy(() => 0);
  }

  get isSoundLeaf(): boolean {
    const valueBytes = (index: number): number => (this.flagsAt(index) === 0 ? this.sizeAt(index) : Overflow.bytes);
    return this.isFilledBy(valueBytes) && this.indexes.every((index) => this.hasSoundValue(index));
  }

  get indexes(): number[] {
    const indexes: number[] = [];
    while (indexes.length < this.count) indexes.push(indexes.length);
    return indexes;
  }

  keyAt(index: number): string {
    return this.bytes.toString('latin1', this.nodeAt(index) + Node.key, this.valueAt(index));
  }

  childAt(index: number): number {
    return this.bytes.readUIntLE(this.nodeAt(index) + Node.size, CHILD_BYTES);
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
    return this.bytes.readUInt32LE(this.nodeAt(index) + Node.size);
  }

  inlineValueAt(index: number): Buffer {
    return this.bytes.subarray(this.valueAt(index), this.valueAt(index) + this.sizeAt(index));
  }

  overflowAt(index: number): Extent | undefined {
    if (this.flagsAt(index) !== IS_LARGE) return undefined;
    const field = (offset: Overflow): number => readU64(this.bytes, this.valueAt(index) + offset);
    return { first: field(Overflow.firstPage), count: field(Overflow.pages) };
  }

  /** `keyAt(index) > key`, without making the string. */
  private isAfter(index: number, key: string): boolean {
    const start = this.nodeAt(index) + Node.key;
    const length = this.valueAt(index) - start;
    for (let at = 0; at < length && at < key.length; at++) {
      const difference = this.bytes[start + at] - key.charCodeAt(at);
      if (difference !== 0) return difference > 0;
    }
    return length > key.length;
  }

  /** Whether the nodes fill the end of the page, with no gap and no overlap. */
  private isFilledBy(valueBytes: (index: number) => number): boolean {
    const { bytes, count } = this;
    let end = Page.body + bytes.readUInt16LE(Page.upper);
    if (!(Number.isInteger(count) && count > 0 && Page.body + count * 2 <= end && end <= bytes.length)) return false;
    for (const index of this.indexes.sort((a, b) => this.nodeAt(a) - this.nodeAt(b))) {
      if (this.nodeAt(index) !== end || end + Node.key > bytes.length) return false;
      end = this.valueAt(index) + valueBytes(index);
      end += end % 2;
    }
    return end === bytes.length;
  }

  private hasSoundValue(index: number): boolean {
    const overflow = this.overflowAt(index);
    return overflow ? Page.body + this.sizeAt(index) <= overflow.count * this.bytes.length : this.flagsAt(index) === 0;
  }

  private nodeAt(index: number): number {
    return Page.body + this.bytes.readUInt16LE(Page.body + index * 2);
  }

  private valueAt(index: number): number {
    const node = this.nodeAt(index);
    return node + Node.key + this.bytes.readUInt16LE(node + Node.keySize);
  }

  private flagsAt(index: number): number {
    return this.bytes.readUInt16LE(this.nodeAt(index) + Node.flags);
  }
}
