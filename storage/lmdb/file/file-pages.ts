// lmdb's own pages, read with plain reads and checked one at a time. lmdb trusts them: a bad one aborts the process,
// and a bad commit number silently picks the commit before. The layout is that of lmdb's data version 2.

import { Buffer } from 'node:buffer';
import { fstatSync, readSync } from 'node:fs';
import { fail } from '../../base/errors.js';
import { type Extent, Page, readU64, rootOf, type Subtree, TreePage, viewOf } from './tree-page.js';

const MAGIC = 0xbeefc0de;
/** As a root, which is 64 bits of ones. */
const NO_PAGE = 2 ** 64;

const enum PageKind {
  branch = 1,
  leaf = 2,
  overflow = 4,
}

/** The first two pages describe the last two commits. Each commit overwrites the older one. */
const META_PAGES = 2;

/** In bytes, here and below. */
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

/** The size of a page number, and of a key of the free tree. */
const WORD_BYTES = 8;
const commitBytes = Buffer.alloc(WORD_BYTES);
const commitView = viewOf(commitBytes);

/** The pages of the commit that is the newest when this is made. It throws rather than return a damaged page. */
export class FilePages {
  readonly pageCount: number;
  readonly commit: number;
  readonly mainTree: Subtree;
  /** Its values list the pages that are free. */
  readonly freeTree: Subtree;
  private readonly file: string;
  private readonly descriptor: number;
  private readonly pageSize: number;
  private readonly leaf: TreePage;
  private readonly header = new TreePage(Buffer.alloc(Page.body));

  constructor(file: string, descriptor: number) {
    this.file = file;
    this.descriptor = descriptor;
    this.pageSize = this.readPageSize();
    this.leaf = new TreePage(Buffer.alloc(this.pageSize));
    const meta = this.readNewerMeta();
    this.commit = readU64(viewOf(meta), Meta.commit);
    this.pageCount = readU64(viewOf(meta), Meta.lastPage) + 1;
    this.checkSize(this.pageCount * this.pageSize);
    [this.mainTree, this.freeTree] = [Meta.mainTree, Meta.freeTree].map((tree) => {
      const [page, height] = [readU64(viewOf(meta), tree + Tree.root), meta.readUInt16LE(tree + Tree.depth)];
      this.check((page === NO_PAGE) === (height === 0), 0);
      return rootOf(page, height);
    });
  }

  /** Whether the file has a later commit by now. The next one is written to the other meta page. */
  get isOutdated(): boolean {
    readSync(
      this.descriptor,
      commitBytes,
      0,
      WORD_BYTES,
      ((this.commit + 1) % META_PAGES) * this.pageSize + Meta.commit,
    );
    return readU64(commitView, 0) > this.commit;
  }

  /** A returned leaf is valid until the next leaf is read. */
  readTreePage({ page: number, height }: Subtree): TreePage {
    const isLeaf = height === 1;
    const page = isLeaf ? this.leaf : new TreePage(Buffer.alloc(this.pageSize));
    this.readPage(number, isLeaf ? PageKind.leaf : PageKind.branch, page);
    this.check(page.isValid(isLeaf), number);
    return page;
  }

  /** Checks the header of a large value's pages. lmdb reads it only when it frees the value. */
  checkOverflow({ first, count }: Extent): void {
    this.readPage(first, PageKind.overflow, this.header);
    this.check(this.header.view.getUint32(Page.overflowPages, true) === count, first);
  }

  /** A value of the free tree: a length, and then page numbers, zeros, and negated counts that come before a number. */
  *readFreeList(leaf: TreePage, index: number): Generator<Extent> {
    const number = readU64(leaf.view, Page.number);
    const overflow = leaf.overflowAt(index);
    const list = overflow
      ? this.read(overflow.first * this.pageSize + Page.body, leaf.sizeAt(index))
      : leaf.inlineValueAt(index);
    const wordAt = (word: number): number => {
      this.check(word >= 0 && (word + 1) * WORD_BYTES <= list.length, number);
      return Number(list.readBigInt64LE(word * WORD_BYTES));
    };
    const length = wordAt(0);
    this.check(leaf.keyAt(index).length === WORD_BYTES && length >= 0, number);
    for (let word = 1; word <= length; word++) {
      const entry = wordAt(word);
      if (entry !== 0) yield entry > 0 ? { first: entry, count: 1 } : { first: wordAt(++word), count: -entry };
    }
  }

  checkExtent({ first, count }: Extent, page: number): void {
    this.check(first >= META_PAGES && first + count <= this.pageCount, page);
  }

  check(holds: boolean, page: number): void {
    if (!holds) fail('CORRUPT', `${this.file} is damaged at page ${page} of its tree`);
  }

  private readPageSize(): number {
    const meta = this.read(0, Meta.bytes);
    if (this.size === 0) fail('NOT_A_WORLD', `${this.file} is empty`);
    if (meta.readUInt32LE(Meta.magic) !== MAGIC) fail('NOT_A_WORLD', `${this.file} is not a hinterland world`);
    const pageSize = meta.readUInt32LE(Meta.pageSize);
    this.checkSize(Meta.bytes);
    this.check(pageSize >= Meta.bytes && pageSize <= 2 ** 16, 0);
    this.checkSize(META_PAGES * pageSize);
    return pageSize;
  }

  private readNewerMeta(): Buffer {
    // A writer may be changing one, so they are read until two reads agree.
    let both = this.read(0, this.pageSize + Meta.bytes);
    for (let before: Buffer = Buffer.alloc(0); !both.equals(before); both = this.read(0, both.length)) before = both;
    const commitOf = (meta: Buffer): number => readU64(viewOf(meta), Meta.commit);
    const [older, newer] = [both, both.subarray(this.pageSize)].sort((a, b) => commitOf(a) - commitOf(b));
    this.check(commitOf(newer) === 0 || commitOf(newer) === commitOf(older) + 1, 0);
    for (const meta of [older, newer]) {
      const layoutOf = (tree: number): number => meta.readUInt16LE(tree + Tree.flags) & TREE_LAYOUT_FLAGS;
      this.check(meta.readUInt32LE(Meta.magic) === MAGIC && meta.readUInt32LE(Meta.pageSize) === this.pageSize, 0);
      this.check(layoutOf(Meta.freeTree) === INTEGER_KEYS && layoutOf(Meta.mainTree) === 0, 0);
    }
    return newer;
  }

  private readPage(number: number, kind: PageKind, { bytes, view }: TreePage): void {
    const isWhole = readSync(this.descriptor, bytes, 0, bytes.length, number * this.pageSize) === bytes.length;
    this.check(isWhole && view.getUint16(Page.flags, true) === kind, number);
    this.check(readU64(view, Page.number) === number && readU64(view, Page.commit) <= this.commit, number);
  }

  private read(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.descriptor, bytes, 0, length, position);
    return bytes;
  }

  private get size(): number {
    return fstatSync(this.descriptor).size;
  }

  private checkSize(needed: number): void {
    const { size } = this;
    if (size < needed) fail('CORRUPT', `${this.file} is truncated: it has ${size} bytes, and needs ${needed}`);
  }
}
