// Rules out cold land by the saved summary of its tables and categories, without loading it.

import { lowestBit } from '../layout/lanes.js';
import type { SummaryFilter } from './cold-land.js';

/** What is saved below a square of the grid. */
export interface Contents {
  /** A bit for each child that holds anything. */
  readonly children: number;
  /** The union of `savedBitOf` its tables, and of its entities' categories. */
  readonly tables: number;
  readonly categories: number;
}

export abstract class SavedLand {
  abstract contentsAt(space: number, x: number, y: number, level: number): Contents;

  /** The bit that stands for a table in `Contents`, or 0 if it is not saved. */
  abstract savedBitOf(ordinal: number): number;

  /** See `ColdLand`. */
  savedChildren(x: number, y: number, level: number, filter: SummaryFilter): number {
    if (filter.space.isDropped) return 0;
    let { children } = this.contentsAt(filter.space.id, x, y, level);
    for (let rest = children; rest !== 0; rest &= rest - 1) {
      const index = lowestBit(rest);
      if (!this.mayMatch(x * 4 + (index & 3), y * 4 + (index >> 2), level - 1, filter)) children ^= 1 << index;
    }
    return children;
  }

  protected mayMatch(x: number, y: number, level: number, filter: SummaryFilter): boolean {
    const { children, tables, categories } = this.contentsAt(filter.space.id, x, y, level);
    const hasTable = filter.tables?.some((ordinal) => (tables & this.savedBitOf(ordinal)) !== 0) ?? true;
    return children !== 0 && hasTable && filter.mayPass(categories);
  }
}
