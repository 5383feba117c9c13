// lmdb trusts its own pages: a bad one aborts the process, and a bad commit number silently picks the commit before.
// So they are read here first, with plain reads. This is the only file that knows lmdb's layout (its data version 2).

import { Buffer } from 'node:buffer';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { fail } from '../errors.js';

const MAGIC = 0xbeefc0de;
/** As a root, which is 64 bits of ones. */
const NO_PAGE = 2 ** 64;

/** In bytes, here and below. */
const enum Page {
  number = 0,
  commit = 8,
  flags = 18,
  /** The end of the node offsets, and the start of the nodes. Both count from `body`. */
  lower = 20,
  upper = 22,
  overflowPages = 20,
  body = 24,
}

const enum PageKind {
  branch = 1,
  leaf = 2,
  overflow = 4,
  mask = 0x6f,
}

/** The first two pages. Commits take turns to write them. */
const enum Meta {
  magic = 24,
  pageSize = 48,
  freeTree = 48,
  mainTree = 96,
  lastPage = 144,
  commit = 152,
  bytes = 160,
}

const enum Tree {
  flags = 4,
  depth = 6,
  root = 40,
}
/** The flags that say how a tree is laid out. The free tree has integer keys. */
const TREE_LAYOUT_FLAGS = 0x17e;
const INTEGER_KEYS = 8;

const enum Node {
  /** A leaf's value size, or the 48 bits of a branch's child. */
  size = 0,
  flags = 4,
  keySize = 6,
  key = 8,
  /** The flag for a value that lies in overflow pages, and the size of what points to them. */
  isLarge = 1,
  largeBytes = 24,
}

function u64(bytes: Buffer, offset: number): number {
  return Number(bytes.readBigUInt64LE(offset));
}

class FileCheck {
  private readonly file: string;
  private readonly descriptor: number;
  private pageSize = 0;
  private lastPage = 0;
  private commit = 0;

  constructor(file: string, descriptor: number) {
    this.file = file;
    this.descriptor = descriptor;
  }

  /** Returns the newer meta page. */
  checkMeta(): Buffer {
    const { file } = this;
    const first = this.read(0, Meta.bytes);
    if (this.size === 0) fail('NOT_A_WORLD', `${file} is empty`);
    if (first.readUInt32LE(Meta.magic) !== MAGIC) fail('NOT_A_WORLD', `${file} is not a hinterland world`);
    this.pageSize = first.readUInt32LE(Meta.pageSize);
    this.checkSize(Meta.bytes);
    this.check(this.pageSize >= Meta.bytes && this.pageSize <= 2 ** 16, 0);
    this.checkSize(2 * this.pageSize);

    // A writer may be changing one, so they are read until they stand still.
    let both = this.read(0, this.pageSize + Meta.bytes);
    for (let before = first; !both.equals(before); both = this.read(0, both.length)) before = both;
    const [older, newer] = [both, both.subarray(this.pageSize)].sort(
      (a, b) => u64(a, Meta.commit) - u64(b, Meta.commit),
    );
    this.commit = u64(newer, Meta.commit);
    this.lastPage = u64(newer, Meta.lastPage);
    this.check(this.commit === 0 || this.commit === u64(older, Meta.commit) + 1, 0);
    for (const meta of [older, newer]) {
      const layoutOf = (tree: number): number => meta.readUInt16LE(tree + Tree.flags) & TREE_LAYOUT_FLAGS;
      this.check(meta.readUInt32LE(Meta.magic) === MAGIC && meta.readUInt32LE(Meta.pageSize) === this.pageSize, 0);
      this.check(layoutOf(Meta.freeTree) === INTEGER_KEYS && layoutOf(Meta.mainTree) === 0, 0);
    }
    this.checkSize((this.lastPage + 1) * this.pageSize);
    return newer;
  }

  /** From the roots down, a level at a time, so that a limit leaves out the pages that fewest reads pass. */
  checkTrees(maxPages: number): void {
    const meta = this.checkMeta();
    let pagesLeft = maxPages;
    for (const tree of [Meta.freeTree, Meta.mainTree]) {
      let level = [u64(meta, tree + Tree.root)].filter((root) => root !== NO_PAGE);
      for (let height = meta.readUInt16LE(tree + Tree.depth); level.length > 0; height--) {
        const below: number[] = [];
        for (const number of level) {
          if (pagesLeft <= 0) return;
          pagesLeft -= this.checkTreePage(number, height > 1 ? below : undefined);
        }
        level = below;
      }
    }
  }

  private get size(): number {
    return fstatSync(this.descriptor).size;
  }

  /** A branch adds its children to the list. Returns how many pages it read. */
  private checkTreePage(number: number, children: number[] | undefined): number {
    const page = this.readPage(number, children === undefined ? PageKind.leaf : PageKind.branch, this.pageSize);
    const lower = Page.body + page.readUInt16LE(Page.lower);
    const upper = Page.body + page.readUInt16LE(Page.upper);
    this.check(lower > Page.body && lower % 2 === 0 && lower <= upper && upper <= page.length, number);
    let pagesRead = 1;
    for (let offset: number = Page.body; offset < lower; offset += 2) {
      const node = Page.body + page.readUInt16LE(offset);
      this.check(node >= upper && node % 2 === 0 && node + Node.key <= page.length, number);
      const value = node + Node.key + page.readUInt16LE(node + Node.keySize);
      const size = page.readUInt32LE(node + Node.size);
      const flags = children === undefined ? page.readUInt16LE(node + Node.flags) : 0;
      const inlineBytes = children !== undefined ? 0 : flags === Node.isLarge ? Node.largeBytes : size;
      this.check(flags <= Node.isLarge && value + inlineBytes <= page.length, number);
      children?.push(page.readUIntLE(node + Node.size, 6));
      if (flags !== Node.isLarge) continue;
      const start = u64(page, value);
      const count = this.readPage(start, PageKind.overflow, Page.body).readUInt32LE(Page.overflowPages);
      this.check(Page.body + size <= count * this.pageSize && start + count - 1 <= this.lastPage, start);
      pagesRead++;
    }
    return pagesRead;
  }

  private readPage(number: number, kind: PageKind, length: number): Buffer {
    this.check(number <= this.lastPage, number);
    const page = this.read(number * this.pageSize, length);
    const isKind = (page.readUInt16LE(Page.flags) & PageKind.mask) === kind;
    this.check(isKind && u64(page, Page.number) === number && u64(page, Page.commit) <= this.commit, number);
    return page;
  }

  private read(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.descriptor, bytes, 0, length, position);
    return bytes;
  }

  private checkSize(needed: number): void {
    const { size } = this;
    if (size < needed) fail('CORRUPT', `${this.file} is truncated: it has ${size} bytes, and needs ${needed}`);
  }

  private check(holds: boolean, page: number): void {
    if (!holds) fail('CORRUPT', `${this.file} is damaged at page ${page} of its tree`);
  }
}

/** Checks the meta pages, and up to `treePages` more. For those, hold a read transaction, or a writer may reuse them. */
export function checkFile(file: string, treePages: number): void {
  const descriptor = openSync(file, 'r');
  try {
    new FileCheck(file, descriptor).checkTrees(treePages);
  } finally {
    closeSync(descriptor);
  }
}
