// Which cells are saved: each space's pyramid, on disk. A record holds the contents of 4 x 4 nodes, and is read when a
// search first gets there. Each record is vouched for by the one above it, so a lost one is never taken for empty land.

import { fail, HinterlandError } from '../../base/errors.js';
import { Level } from '../../layout/grid.js';
import { lowestBit } from '../../layout/lanes.js';
import { childBit, childIndex } from '../../space/grid.js';
import type { Contents } from '../../space/saved-land.js';
import { Bytes } from '../file/bytes.js';
import type { Records } from '../file/records.js';
import { type Placed, PlaneMap } from './plane-map.js';
import { describeCells, spacePrefix } from './region.js';
import type { SavedSpaces } from './saved-spaces.js';

export const ATLAS_PREFIX = 'atlas/';
const SHEET_NODES = 16;
const MAX_KEPT_SHEETS = 4096;
const NOTHING: Contents = { children: 0, tables: 0, categories: 0 };

/** In bytes: a u16 for each node, and then two lists of u32. Records of format 1 end before those. */
const enum SheetRecord {
  children = 0,
  tables = 32,
  categories = 96,
  bytes = 160,
}

/** The nodes of one level that share a parent, which lies at x and y. */
interface Sheet extends Placed<Sheet> {
  readonly nodes: Contents[];
}

export class Atlas {
  private readonly records: Records;
  private readonly spaces: SavedSpaces;
  private readonly byLevel = Array.from({ length: Level.top + 1 }, () => new PlaneMap<Sheet>());
  private keptSheets = 0;
  private readonly bytes = new Bytes(SheetRecord.bytes);

  constructor(records: Records, spaces: SavedSpaces) {
    this.records = records;
    this.spaces = spaces;
  }

  /** A node's child bits. A node of level 1 is a region, and its children are cells. */
  nodeAt(space: number, x: number, y: number, level: number): number {
    if (level > Level.top) return this.spaces.totalsOf(space).atlasRoots & childBit(x, y);
    return this.contentsAt(space, x, y, level).children;
  }

  contentsAt(space: number, x: number, y: number, level: number): Contents {
    return this.sheetOf(space, x, y, level).nodes[childIndex(x, y)];
  }

  set(space: number, x: number, y: number, level: number, contents: Contents): void {
    if (level > Level.top) {
      const totals = this.spaces.totalsOf(space);
      totals.atlasRoots = (totals.atlasRoots & ~childBit(x, y)) | (contents.children === 0 ? 0 : childBit(x, y));
      return;
    }
    const { nodes } = this.sheetOf(space, x, y, level);
    if (isSame(nodes[childIndex(x, y)], contents)) return;
    const parent = unionOf(nodes.with(childIndex(x, y), contents));
    const isParentTold = isSame(parent, unionOf(nodes)) || this.trySet(space, x >> 2, y >> 2, level + 1, parent);
    nodes[childIndex(x, y)] = contents;
    if (parent.children === 0 && isParentTold) {
      this.records.remove(keyOf(space, x, y, level));
      return;
    }
    const { u8, u16, i32 } = this.bytes;
    nodes.forEach(({ children, tables, categories }, index) => {
      u16[SheetRecord.children / 2 + index] = children;
      i32[SheetRecord.tables / 4 + index] = tables;
      i32[SheetRecord.categories / 4 + index] = categories;
    });
    this.records.put(keyOf(space, x, y, level), u8.subarray(0, SheetRecord.bytes));
  }

  *regions(space: number): Generator<[x: number, y: number]> {
    for (let y = -2; y < 2; y++) for (let x = -2; x < 2; x++) yield* this.regionsUnder(space, x, y, Level.top);
  }

  forget(): void {
    for (const sheets of this.byLevel) sheets.clear();
    this.keptSheets = 0;
  }

  private *regionsUnder(space: number, x: number, y: number, level: number): Generator<[x: number, y: number]> {
    if (level === 1) return yield [x, y];
    for (let bits = this.nodeAt(space, x, y, level); bits !== 0; bits &= bits - 1)
      yield* this.regionsUnder(space, x * 4 + (lowestBit(bits) & 3), y * 4 + (lowestBit(bits) >> 2), level - 1);
  }

  /** A damaged record above a sound one must not stop checkpoints. It stays damaged, so no read trusts it. */
  private trySet(space: number, x: number, y: number, level: number, contents: Contents): boolean {
    try {
      this.set(space, x, y, level, contents);
      return true;
    } catch (error) {
      if (error instanceof HinterlandError && error.code === 'CORRUPT') return false;
      throw error;
    }
  }

  private sheetOf(space: number, x: number, y: number, level: number): Sheet {
    return this.byLevel[level].get(space, x >> 2, y >> 2) ?? this.read(space, x, y, level);
  }

  private read(space: number, x: number, y: number, level: number): Sheet {
    const lookup = this.records.read(keyOf(space, x, y, level), this.bytes);
    if (lookup === 'damaged' || (lookup === 'absent' && this.nodeAt(space, x >> 2, y >> 2, level + 1) !== 0))
      fail('CORRUPT', `the atlas of ${describeCells(space, x >> 2, y >> 2, level + 1)} is damaged`);
    const nodes = new Array<Contents>(SHEET_NODES).fill(NOTHING);
    // Neighbours are often alike, and then share an object.
    for (let index = 0, last = NOTHING; index < SHEET_NODES && lookup === 'found'; index++) {
      const contents = this.decode(index);
      nodes[index] = last = isSame(contents, last) ? last : contents;
    }
    if (this.keptSheets++ === MAX_KEPT_SHEETS) this.forget();
    return this.byLevel[level].add({ space, x: x >> 2, y: y >> 2, nodes, sibling: undefined });
  }

  private decode(index: number): Contents {
    const { u16, i32, length } = this.bytes;
    const children = u16[SheetRecord.children / 2 + index];
    // Without the lists, anything may lie below a node that has children.
    const bitsAt = (list: SheetRecord): number => (length > list ? i32[list / 4 + index] : children === 0 ? 0 : -1);
    return { children, tables: bitsAt(SheetRecord.tables), categories: bitsAt(SheetRecord.categories) };
  }
}

function isSame(a: Contents, b: Contents): boolean {
  return a.children === b.children && a.tables === b.tables && a.categories === b.categories;
}

function unionOf(nodes: readonly Contents[]): Contents {
  const union = { children: 0, tables: 0, categories: 0 };
  nodes.forEach(({ children, tables, categories }, index) => {
    if (children !== 0) union.children |= 1 << index;
    union.tables |= tables;
    union.categories |= categories;
  });
  return union;
}

function keyOf(space: number, x: number, y: number, level: number): string {
  return `${ATLAS_PREFIX}${spacePrefix(space)}${level}/${x >> 2},${y >> 2}`;
}
