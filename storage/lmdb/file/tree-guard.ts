// Checks each page of lmdb's tree just before lmdb first uses it, so that opening need not read them all.
//
// A guard knows the tree of one commit. A page that has not been checked has not been touched by lmdb either, so it
// still holds the same keys in every later commit of this writer. The pages that lmdb writes derive from checked ones.

import type { FilePages } from './file-pages.js';
import { AFTER_EVERY_KEY, type Extent, type Subtree, type TreePage } from './tree-page.js';

/** What is known of a page. `readable` and `writable` apply to its whole subtree. */
const enum Trust {
  unseen,
  /** lmdb tolerates a page that is listed as free twice. */
  free,
  /** It has one reference. A second would mean damage. */
  claimed,
  readable,
  writable,
}

/** A removal may merge its page with a neighbour, and then steps on to the next. */
const NEIGHBOURS_OF_A_REMOVAL = 2;

export class TreeGuard {
  private readonly pages: FilePages;
  private readonly root: Subtree;
  /** By page number. */
  private readonly trust: Uint8Array;
  private readonly branches = new Map<number, TreePage>();
  /** By key, the large values of writable leaves whose header has not been read. Each lies elsewhere on the disk. */
  private readonly overflows = new Map<string, Extent>();

  constructor(pages: FilePages) {
    this.pages = pages;
    this.root = pages.mainTree;
    this.trust = new Uint8Array(pages.pageCount);
    if (this.root.height > 0) this.claim({ first: this.root.page, count: 1 }, 0);
  }

  /** Every commit takes pages from the free tree, so a writer starts with this, before any other check. */
  checkFreeTree(): void {
    const { pages } = this;
    const visit = (subtree: Subtree): void => {
      const page = pages.readTreePage(subtree);
      this.claimBelow(subtree, page);
      for (let index = 0; index < page.count; index++) {
        if (subtree.height > 1) visit(childOf(subtree, page, index));
        else {
          const overflow = page.overflowAt(index);
          if (overflow !== undefined) pages.checkOverflow(overflow);
          for (const extent of pages.readFreeList(page, index)) this.claim(extent, subtree.page, Trust.free);
        }
      }
    };
    if (pages.freeTree.height === 0) return;
    this.claim({ first: pages.freeTree.page, count: 1 }, 0);
    visit(pages.freeTree);
  }

  beforeGet(key: string): void {
    this.checkPath(this.root, key, Trust.readable);
  }

  /** For a cursor, which reads one key past either end. */
  beforeListing(first: string, last: string): void {
    for (const _ of this.checkRange(this.root, first, last, Trust.readable));
  }

  beforePut(key: string): void {
    this.checkPath(this.root, key, Trust.writable);
    this.checkOverflow(key);
  }

  /**
   * Earlier removals may have merged any number of pages, but only checked ones. So it checks the nearest unchecked.
   */
  beforeRemove(key: string): void {
    this.beforePut(key);
    for (let height = 1; height < this.root.height; height++) {
      for (let count = 0; count < NEIGHBOURS_OF_A_REMOVAL; count++)
        for (const step of [-1, 1]) this.checkNearest(this.root, key, step, height);
    }
  }

  /** Checks the whole tree, a page at each step. */
  *checkAll(): Generator<void> {
    for (const _ of this.checkRange(this.root, '', AFTER_EVERY_KEY, Trust.writable)) {
      yield;
      for (const key of this.overflows.keys()) yield this.checkOverflow(key);
    }
  }

  private has({ page, height }: Subtree, trust: Trust): boolean {
    return height === 0 || this.trust[page] >= trust;
  }

  private checkPath(subtree: Subtree, key: string, trust: Trust): void {
    if (this.has(subtree, trust)) return;
    if (subtree.height === 1) this.checkLeaf(subtree, trust);
    else {
      const branch = this.openBranch(subtree);
      const index = branch.indexOf(key);
      if (this.trust[branch.childAt(index)] >= trust) return;
      this.checkPath(childOf(subtree, branch, index), key, trust);
      this.updateBranchTrust(subtree, branch, trust);
    }
  }

  private *checkRange(subtree: Subtree, first: string, last: string, trust: Trust): Generator<void> {
    if (this.has(subtree, trust)) return;
    if (subtree.height === 1) return yield this.checkLeaf(subtree, trust);
    const branch = this.openBranch(subtree);
    const end = Math.min(branch.indexOf(last) + 1, branch.count - 1);
    for (let index = Math.max(branch.indexOf(first) - 1, 0); index <= end; index++)
      yield* this.checkRange(childOf(subtree, branch, index), first, last, trust);
    this.updateBranchTrust(subtree, branch, trust);
  }

  /**
   * Starting at a key and moving by `step`, checks the first page of that height that is not yet writable. A branch
   * counts as writable once its first leaf is, since lmdb takes the branch's key from there. False if there is none.
   */
  private checkNearest(subtree: Subtree, key: string, step: number, height: number): boolean {
    if (subtree.height === height) {
      if (this.hasFirstLeaf(subtree.page)) return false;
      this.checkPath(subtree, '', Trust.writable);
      return true;
    }
    if (this.has(subtree, Trust.writable)) return false;
    const branch = this.openBranch(subtree);
    for (let index = branch.indexOf(key); index >= 0 && index < branch.count; index += step) {
      const isDone = this.trust[branch.childAt(index)] === Trust.writable;
      if (!isDone && this.checkNearest(childOf(subtree, branch, index), key, step, height)) return true;
    }
    this.updateBranchTrust(subtree, branch, Trust.writable);
    return false;
  }

  private hasFirstLeaf(page: number): boolean {
    const branch = this.branches.get(page);
    return branch ? this.hasFirstLeaf(branch.childAt(0)) : this.trust[page] === Trust.writable;
  }

  /**
   * Gives a branch this trust if all its children have it. Its cached copy is dropped if it is not needed again, or can
   * be read again.
   */
  private updateBranchTrust({ page, height }: Subtree, branch: TreePage, trust: Trust): void {
    let isUntouched = height === 2;
    for (let index = 0; index < branch.count; index++) {
      const childTrust = this.trust[branch.childAt(index)];
      if (childTrust < trust) return;
      isUntouched &&= childTrust < Trust.writable;
    }
    this.trust[page] = trust;
    if (trust === Trust.writable || isUntouched) this.branches.delete(page);
  }

  private openBranch(subtree: Subtree): TreePage {
    let branch = this.branches.get(subtree.page);
    if (branch !== undefined) return branch;
    branch = this.pages.readTreePage(subtree);
    for (let index = 1, before = subtree.start; index <= branch.count; index++) {
      const key = index < branch.count ? branch.keyAt(index) : subtree.end;
      this.pages.check(before < key, subtree.page);
      before = key;
    }
    this.claimBelow(subtree, branch);
    this.branches.set(subtree.page, branch);
    return branch;
  }

  /** A damaged key harms only its own record, so the keys need only show that this is the right leaf. */
  private checkLeaf(subtree: Subtree, trust: Trust): void {
    const { page, start, end } = subtree;
    const leaf = this.pages.readTreePage(subtree);
    const belongs = (key: string): boolean => key >= start && key < end;
    this.pages.check(belongs(leaf.keyAt(0)) || belongs(leaf.keyAt(leaf.count - 1)), page);
    this.claimBelow(subtree, leaf);
    this.trust[page] = trust;
    for (let index = 0; index < leaf.count && trust === Trust.writable; index++) {
      const overflow = leaf.overflowAt(index);
      if (overflow !== undefined) this.overflows.set(leaf.keyAt(index), overflow);
    }
  }

  private checkOverflow(key: string): void {
    const overflow = this.overflows.get(key);
    if (overflow === undefined) return;
    this.pages.checkOverflow(overflow);
    this.overflows.delete(key);
  }

  private claimBelow({ page: owner, height }: Subtree, page: TreePage): void {
    if (this.trust[owner] > Trust.claimed) return;
    for (let index = 0; index < page.count; index++) {
      const extent = height > 1 ? { first: page.childAt(index), count: 1 } : page.overflowAt(index);
      if (extent !== undefined) this.claim(extent, owner);
    }
  }

  /**
   * lmdb would overwrite a page that is in two places, or free it twice. A failed claim fails again if it is repeated.
   */
  private claim(extent: Extent, owner: number, as = Trust.claimed): void {
    const { pages, trust } = this;
    pages.checkExtent(extent, owner);
    for (let page = extent.first; page < extent.first + extent.count; page++) {
      pages.check(trust[page] === Trust.unseen || (as === Trust.free && trust[page] === as), owner);
      trust[page] = as;
    }
  }
}

function childOf({ height, start, end }: Subtree, branch: TreePage, index: number): Subtree {
  return {
    page: branch.childAt(index),
    height: height - 1,
    start: index > 0 ? branch.keyAt(index) : start,
    end: index + 1 < branch.count ? branch.keyAt(index + 1) : end,
  };
}
