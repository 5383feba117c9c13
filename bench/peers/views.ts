// Interest management by hand. Each tick moves the crowd, rebuilds the index, and compares every observer's view
// with its last one. A reader gets each difference, and may count it or write a packet from it.
import type { Scene } from '../workload/scene.js';
import { Walk } from '../workload/walk.js';
import { type FlatGrid, gridHits, MAX_POINTS } from './flat-grid.js';
import { buildFlatbush } from './flatbush.js';

// Constants of the module, for the same reason as the grid's arrays. Nothing in them is needed after a tick.
const hits = gridHits;
const entered = new Int32Array(MAX_POINTS);
const left = new Int32Array(MAX_POINTS);
const changed = new Int32Array(MAX_POINTS);
/** 1 for each entity that moved in this tick. */
const moved = new Uint8Array(MAX_POINTS);
const stamps = new Int32Array(MAX_POINTS);
let lastStamp = 0;

const difference = { entered, left, changed, enteredCount: 0, leftCount: 0, changedCount: 0 };

/** One observer's difference, as indices into the crowd. It is reused for the next observer. */
export type ViewDifference = Readonly<typeof difference>;

export type ViewReader = (observer: number, difference: ViewDifference) => void;

export abstract class Views {
  abstract readonly name: string;
  /** Holds the current positions, for a reader that wants them. */
  readonly walk: Walk;

  constructor(protected readonly scene: Scene) {
    this.walk = new Walk(scene.crowd);
  }

  /** Moves this share of the entities, and hands each observer's difference to `read`. */
  tick(share: number, read: ViewReader): void {
    moved.fill(share === 1 ? 1 : 0, 0, this.scene.crowd.size);
    if (share === 1) this.walk.stepAll();
    else for (const i of this.walk.stepSome(share)) moved[i] = 1;
    this.rebuild();
    const { x, y } = this.walk.crowd;
    const { followed } = this.scene;
    for (let observer = 0; observer < followed.length; observer++) {
      this.compare(observer, x[followed[observer]], y[followed[observer]]);
      read(observer, difference);
    }
  }

  protected abstract rebuild(): void;
  protected abstract compare(observer: number, x: number, y: number): void;
}

/** The flat grid, with a list for each view and one stamp for each entity in place of sets. */
export class GridViews extends Views {
  readonly name: string;
  private readonly lists: Int32Array[];
  private readonly lengths: Int32Array;

  constructor(
    scene: Scene,
    private readonly grid: FlatGrid,
  ) {
    super(scene);
    this.name = grid.name;
    this.lists = Array.from(scene.followed, () => new Int32Array(0));
    this.lengths = new Int32Array(scene.followed.length);
  }

  protected rebuild(): void {
    this.grid.rebuild(this.walk.crowd);
  }

  protected compare(observer: number, x: number, y: number): void {
    const before = this.lists[observer];
    const lengthBefore = this.lengths[observer];
    const length = this.grid.within(x, y, this.scene.radius);
    const seenBefore = ++lastStamp;
    const seenNow = ++lastStamp;

    for (let n = 0; n < lengthBefore; n++) stamps[before[n]] = seenBefore;
    let enteredCount = 0;
    let changedCount = 0;
    for (let n = 0; n < length; n++) {
      const i = hits[n];
      // Entering is rare, so this branch predicts well; having moved need not be, so that has none.
      if (stamps[i] === seenBefore) {
        changed[changedCount] = i;
        changedCount += moved[i];
      } else entered[enteredCount++] = i;
      stamps[i] = seenNow;
    }
    // The counts tell how many left, so the search for them stops at the last, or never starts.
    const leftCount = lengthBefore + enteredCount - length;
    for (let n = 0, found = 0; found < leftCount; n++) {
      if (stamps[before[n]] === seenBefore) left[found++] = before[n];
    }
    difference.enteredCount = enteredCount;
    difference.changedCount = changedCount;
    difference.leftCount = leftCount;

    if (enteredCount + leftCount === 0) return;
    if (length > before.length) this.lists[observer] = new Int32Array(length + (length >> 2));
    this.lists[observer].set(hits.subarray(0, length));
    this.lengths[observer] = length;
  }
}

/** flatbush, with a `Set` for each view, which is kept and amended. */
export class SetViews extends Views {
  readonly name = 'flatbush + Set';
  private index = buildFlatbush(this.walk.crowd);
  private readonly views = Array.from(this.scene.followed, () => new Set<number>());

  protected rebuild(): void {
    this.index = buildFlatbush(this.walk.crowd);
  }

  protected compare(observer: number, x: number, y: number): void {
    const { radius } = this.scene;
    const view = this.views[observer];
    const isInView = (_: number, px: number, py: number): boolean =>
      (px - x) * (px - x) + (py - y) * (py - y) <= radius * radius;
    const found = this.index.search(x - radius, y - radius, x + radius, y + radius, isInView);

    difference.enteredCount = difference.changedCount = difference.leftCount = 0;
    for (const i of found) {
      if (view.has(i)) {
        if (moved[i]) changed[difference.changedCount++] = i;
      } else {
        view.add(i);
        entered[difference.enteredCount++] = i;
      }
    }
    if (view.size === found.length) return;
    const current = new Set(found);
    for (const i of view) if (!current.has(i)) left[difference.leftCount++] = i;
    this.views[observer] = current;
  }
}
