import { hashKey } from '../../memory/key-map.js';
import { MAIN_SPACE_ID } from '../../space/space.js';

export interface Placed<Item> {
  /** The id of its space. */
  readonly space: number;
  readonly x: number;
  readonly y: number;
  /** The next item with the same hash. */
  sibling: Item | undefined;
}

/** Small enough for V8 to keep unboxed. */
function bucketOf(space: number, x: number, y: number): number {
  return hashKey(x, y, space) >> 2;
}

/** A slot in a direct-mapped cache of a square, whose side is a power of two. Each space starts at another slot. */
export function squareSlot(space: number, x: number, y: number, side: number): number {
  return (((x + space * 37) & (side - 1)) + Math.imul((y + space * 23) & (side - 1), side)) | 0;
}

/** Objects by their space and two i32 coordinates. Looking one up allocates nothing. */
export class PlaneMap<Item extends Placed<Item>> {
  size = 0;
  private readonly buckets = new Map<number, Item>();
  /** The items of each space but the main one, so that dropping a small space does not visit the whole world. */
  private readonly bySpace = new Map<number, Set<Item>>();
  /** A direct-mapped cache in front of `buckets`. */
  private readonly recent: (Item | undefined)[];
  private readonly recentSide: number;

  /** The cache can hold all of a square that has `recentSide` items a side, which is a power of two. */
  constructor(recentSide = 2) {
    this.recentSide = recentSide;
    this.recent = new Array<Item | undefined>(recentSide ** 2).fill(undefined);
  }

  get(space: number, x: number, y: number): Item | undefined {
    const item = this.recent[this.slotOf(space, x, y)];
    return item !== undefined && item.x === x && item.y === y && item.space === space ? item : this.search(space, x, y);
  }

  /** No item may have its coordinates yet. */
  add(item: Item): Item {
    item.sibling = this.buckets.get(bucketOf(item.space, item.x, item.y));
    this.buckets.set(bucketOf(item.space, item.x, item.y), item);
    if (item.space !== MAIN_SPACE_ID)
      this.bySpace.set(item.space, (this.bySpace.get(item.space) ?? new Set<Item>()).add(item));
    this.size++;
    return item;
  }

  /** It must be present. */
  delete(item: Item): void {
    const bucket = bucketOf(item.space, item.x, item.y);
    let before = this.buckets.get(bucket) as Item;
    if (before !== item) {
      while (before.sibling !== item) before = before.sibling as Item;
      before.sibling = item.sibling;
    } else if (item.sibling === undefined) this.buckets.delete(bucket);
    else this.buckets.set(bucket, item.sibling);
    const inSpace = this.bySpace.get(item.space);
    if (inSpace?.delete(item) && inSpace.size === 0) this.bySpace.delete(item.space);
    this.recent[this.slotOf(item.space, item.x, item.y)] = undefined;
    this.size--;
  }

  clear(): void {
    this.buckets.clear();
    this.bySpace.clear();
    this.recent.fill(undefined);
    this.size = 0;
  }

  values(): Item[] {
    const items: Item[] = [];
    for (const first of this.buckets.values()) {
      for (let item: Item | undefined = first; item !== undefined; item = item.sibling) items.push(item);
    }
    return items;
  }

  valuesIn(space: number): Item[] {
    if (space === MAIN_SPACE_ID) return this.values().filter((item) => item.space === space);
    return [...(this.bySpace.get(space) ?? [])];
  }

  private slotOf(space: number, x: number, y: number): number {
    return squareSlot(space, x, y, this.recentSide);
  }

  private search(space: number, x: number, y: number): Item | undefined {
    let item = this.buckets.get(bucketOf(space, x, y));
    while (item !== undefined && (item.x !== x || item.y !== y || item.space !== space)) item = item.sibling;
    if (item !== undefined) this.recent[this.slotOf(space, x, y)] = item;
    return item;
  }
}
