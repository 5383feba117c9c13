// The observers of a persistent world, and the area that each keeps in memory. An observer that has stopped polling
// must not make memory grow: after a while its area is no longer kept, and if the program drops it, it is forgotten.

import type { Surroundings, Viewer } from '../../space/eviction.js';
import type { Regions } from './regions.js';

/** After this many checkpoints with no poll, only the regions of the entities that an observer saw stay pinned. */
const MAX_IDLE_CHECKPOINTS = 8;

interface Pin {
  readonly viewer: WeakRef<Viewer>;
  surroundings: Surroundings;
  /** `Regions.saves` at its last poll. */
  savesAtPoll: number;
}

export class ObserverPins {
  private readonly pins = new Set<Pin>();
  private readonly byViewer = new WeakMap<Viewer, Pin>();
  private readonly dropped: FinalizationRegistry<Pin>;
  private readonly regions: Regions;
  private readonly onRelease: () => void;

  /** `onRelease` is called when an observer is disposed of or garbage collected. */
  constructor(regions: Regions, onRelease: () => void) {
    this.regions = regions;
    this.onRelease = onRelease;
    this.dropped = new FinalizationRegistry((pin) => this.release(pin));
  }

  get size(): number {
    return this.pins.size;
  }

  /** Records a poll, and returns the surroundings that it had before. */
  update(viewer: Viewer, surroundings: Surroundings): Surroundings | undefined {
    const pin = this.byViewer.get(viewer);
    if (pin === undefined) {
      this.add(viewer, surroundings);
      return undefined;
    }
    const before = pin.surroundings;
    // Entities that came into view meanwhile may have been evicted, and they are loaded with old stamps.
    if (this.isIdle(pin)) viewer.isUnchanged = false;
    pin.surroundings = surroundings;
    pin.savesAtPoll = this.regions.saves;
    return before;
  }

  delete(viewer: Viewer): void {
    const pin = this.byViewer.get(viewer);
    if (pin === undefined) return;
    this.byViewer.delete(viewer);
    this.dropped.unregister(pin);
    this.release(pin);
  }

  viewers(): Viewer[] {
    return Array.from(this.pins, ({ viewer }) => viewer.deref()).filter((viewer) => viewer !== undefined);
  }

  pinnedAreas(): Surroundings[] {
    return [...this.pins].filter((pin) => !this.isIdle(pin)).map((pin) => pin.surroundings);
  }

  private isIdle(pin: Pin): boolean {
    return this.regions.saves - pin.savesAtPoll >= MAX_IDLE_CHECKPOINTS;
  }

  private add(viewer: Viewer, surroundings: Surroundings): void {
    const pin = { viewer: new WeakRef(viewer), surroundings, savesAtPoll: this.regions.saves };
    this.pins.add(pin);
    this.byViewer.set(viewer, pin);
    this.dropped.register(viewer, pin, pin);
  }

  private release(pin: Pin): void {
    this.pins.delete(pin);
    this.onRelease();
  }
}
