// Which cells are saved: the grid's pyramid, on disk. A record holds the child bits of 4 x 4 nodes, and is read when a
// search first gets there. Each record is vouched for by the one above it, so a lost one is never taken for empty land.

import { fail, HinterlandError } from '../../base/errors.js';
import { lowestBit } from '../../layout/lanes.js';
import { childBit, TOP_LEVEL } from '../../space/grid.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import type { Totals } from './head.js';
import { type Placed, PlaneMap } from './plane-map.js';
import { describeCells } from './region.js';

export const ATLAS_PREFIX = 'atlas/';
const SHEET_NODES = 16;
const MAX_KEPT_SHEETS = 4096;

/** The nodes of one level that share a parent, which lies at x and y. */
interface Sheet extends Placed<Sheet> {
  readonly nodes: number[];
}

function indexOf(x: number, y: number): number {
  return (y & 3) * 4 + (x & 3);
}

export class Atlas {
  private readonly records: Records;
  private readonly totals: Totals;
  private readonly byLevel = Array.from({ length: TOP_LEVEL + 1 }, () => new PlaneMap<Sheet>());
  private keptSheets = 0;
  private readonly bytes = new Bytes();

  constructor(records: Records, totals: Totals) {
    this.records = records;
    this.totals = totals;
  }

  /** A node's child bits. A node of level 1 is a region, and its children are cells. */
  nodeAt(x: number, y: number, level: number): number {
    if (level > TOP_LEVEL) return this.totals.atlasRoots & childBit(x, y);
    return this.sheetOf(x, y, level).nodes[indexOf(x, y)];
  }

  set(x: number, y: number, level: number, children: number): void {
    if (level > TOP_LEVEL) {
      this.totals.atlasRoots = (this.totals.atlasRoots & ~childBit(x, y)) | (children === 0 ? 0 : childBit(x, y));
      return;
    }
    const { nodes } = this.sheetOf(x, y, level);
    if (nodes[indexOf(x, y)] === children) return;
    const occupied = nodes.reduce((bits, node, index) => bits | (node === 0 ? 0 : 1 << index), 0);
    const parent = children === 0 ? occupied & ~childBit(x, y) : occupied | childBit(x, y);
    const isParentTold = parent === occupied || this.trySet(x >> 2, y >> 2, level + 1, parent);
    nodes[indexOf(x, y)] = children;
    if (parent === 0 && isParentTold) this.records.remove(keyOf(x, y, level));
    else {
      this.bytes.u16.set(nodes);
      this.records.put(keyOf(x, y, level), this.bytes.u8.subarray(0, SHEET_NODES * 2));
    }
  }

  *regions(): Generator<[x: number, y: number]> {
    for (let y = -2; y < 2; y++) for (let x = -2; x < 2; x++) yield* this.regionsUnder(x, y, TOP_LEVEL);
  }

  forget(): void {
    for (const sheets of this.byLevel) sheets.clear();
    this.keptSheets = 0;
  }

  private *regionsUnder(x: number, y: number, level: number): Generator<[x: number, y: number]> {
    if (level === 1) return yield [x, y];
    for (let bits = this.nodeAt(x, y, level); bits !== 0; bits &= bits - 1)
      yield* this.regionsUnder(x * 4 + (lowestBit(bits) & 3), y * 4 + (lowestBit(bits) >> 2), level - 1);
  }

  /** A damaged record above a sound one must not stop checkpoints. It stays damaged, so no read trusts it. */
  private trySet(x: number, y: number, level: number, children: number): boolean {
    try {
      this.set(x, y, level, children);
      return true;
    } catch (error) {
      if (error instanceof HinterlandError && error.code === 'CORRUPT') return false;
      throw error;
    }
  }

  private sheetOf(x: number, y: number, level: number): Sheet {
    return this.byLevel[level].get(x >> 2, y >> 2) ?? this.read(x, y, level);
  }

  private read(x: number, y: number, level: number): Sheet {
    const lookup = this.records.read(keyOf(x, y, level), this.bytes);
    if (lookup === 'damaged' || (lookup === 'absent' && this.nodeAt(x >> 2, y >> 2, level + 1) !== 0))
      fail('CORRUPT', `the atlas of ${describeCells(x >> 2, y >> 2, level + 1)} is damaged`);
    const nodes = Array.from({ length: SHEET_NODES }, (_, index) => (lookup === 'found' ? this.bytes.u16[index] : 0));
    if (this.keptSheets++ === MAX_KEPT_SHEETS) this.forget();
    return this.byLevel[level].add({ x: x >> 2, y: y >> 2, nodes, sibling: undefined });
  }
}

function keyOf(x: number, y: number, level: number): string {
  return `${ATLAS_PREFIX}${level}/${x >> 2},${y >> 2}`;
}
