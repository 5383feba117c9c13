import { grown } from '../../storage/base/arrays.js';

const enum Item {
  level = 0,
  x = 1,
  y = 2,
  words = 3,
}

/** A binary heap of the pyramid nodes that a search has yet to look in, nearest first. */
export class Frontier {
  /** What `pop` took. */
  level = 0;
  x = 0;
  y = 0;
  distance = 0.5;
  length = 0;
  private distances = new Float64Array(32);
  /** By heap position, the offset of its item; items themselves never move. */
  private order = new Int32Array(32);
  private items = new Int32Array(32 * Item.words);
  private itemsEnd = 0;

  clear(): void {
    this.length = this.itemsEnd = this.distance = 0;
  }

  push(distance: number, level: number, x: number, y: number): void {
    if (this.itemsEnd === this.items.length) this.grow();
    const { distances, order, items } = this;
    const item = this.itemsEnd;
    items[item + Item.level] = level;
    items[item + Item.x] = x;
    items[item + Item.y] = y;
    this.itemsEnd = item + Item.words;
    let position = this.length++;
    for (let parent = (position - 1) >> 1; position > 0 && distances[parent] > distance; parent = (position - 1) >> 1) {
      distances[position] = distances[parent];
      order[position] = order[parent];
      position = parent;
    }
    distances[position] = distance;
    order[position] = item;
  }

  pop(): void {
    const { distances, order, items } = this;
    this.distance = distances[0];
    this.level = items[order[0] + Item.level];
    this.x = items[order[0] + Item.x];
    this.y = items[order[0] + Item.y];
    const last = --this.length;
    let position = 0;
    for (let child = 1; child < last; child = position * 2 + 1) {
      if (child + 1 < last && distances[child + 1] < distances[child]) child++;
      if (distances[child] >= distances[last]) break;
      distances[position] = distances[child];
      order[position] = order[child];
      position = child;
    }
    distances[position] = distances[last];
    order[position] = order[last];
  }

  private grow(): void {
    this.distances = grown(this.distances, 0);
    this.order = grown(this.order, 0);
    this.items = grown(this.items, 0);
  }
}
