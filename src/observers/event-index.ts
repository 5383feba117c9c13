// Finds the events of one batch that may be for an observer, so that routing does not test every pair.

import type { RoundedBox } from '../../query/shapes/rounded-box.js';
import { firstFrom } from '../../query/shapes/sorted-by-x.js';
import type { Emitted, Listener } from './listener.js';

/** Widens each search by this share, so that rounding never hides an event from the exact test. */
const SLACK = 2 ** -20;
/** The events of one band differ in width by a factor of up to 2 to this power. */
const WIDTH_BITS = 4;

interface Bounds {
  /** The event's place in the batch. */
  readonly index: number;
  /** Its least x. */
  readonly x: number;
  readonly minY: number;
  readonly maxY: number;
}

/** Events of about the same width, sorted by `x`. Kept apart, one wide event does not widen every search. */
class Band {
  private readonly sorted: Bounds[] = [];
  private widest = 0;

  add(bounds: Bounds, width: number): void {
    this.sorted.splice(firstFrom(this.sorted, bounds.x), 0, bounds);
    this.widest = Math.max(this.widest, width);
  }

  /** Adds the events that may lie within `distance` of a box. */
  search({ minX, minY, maxX, maxY }: RoundedBox, distance: number, found: number[]): void {
    const { sorted, widest } = this;
    const margin = distance + (distance + widest + Math.abs(minX) + Math.abs(minY)) * SLACK;
    for (let at = firstFrom(sorted, minX - margin - widest); at < sorted.length; at++) {
      const bounds = sorted[at];
      if (bounds.x > maxX + margin) return;
      if (!(bounds.minY > maxY + margin || bounds.maxY < minY - margin)) found.push(bounds.index);
    }
  }
}

export class EventIndex {
  private size = 0;
  private readonly bands = new Map<number, Band>();
  /** By the id that they are from, or the listener that they are to. */
  private readonly byKey = new Map<number | Listener, number[]>();

  /** Adds the events that the batch has gained since the last call. */
  catchUp(batch: readonly Emitted[]): void {
    for (; this.size < batch.length; this.size++) {
      const event = batch[this.size];
      if (event.kind !== 'around') this.fileByKey(event.kind === 'to' ? event.listener : event.id, this.size);
      if (event.kind !== 'to') this.fileByPlace(event.body, this.size);
    }
  }

  /** Their places in the batch, ascending. */
  candidatesFor(listener: Listener, viewpoints: readonly RoundedBox[]): number[] {
    const { follow, always = [], ranges } = listener.view;
    const found: number[] = [];
    for (const key of [listener, follow, ...always]) for (const index of this.byKey.get(key) ?? []) found.push(index);
    const distance = ranges.reduce((most, { leaveRadius }) => Math.max(most, leaveRadius), 0);
    const origins = ranges[0].box === undefined ? viewpoints : [ranges[0].box];
    for (const band of this.bands.values()) for (const origin of origins) band.search(origin, distance, found);
    return found.length > 1 ? [...new Set(found)].sort((a, b) => a - b) : found;
  }

  private fileByKey(key: number | Listener, index: number): void {
    const indices = this.byKey.get(key);
    if (indices === undefined) this.byKey.set(key, [index]);
    else indices.push(index);
  }

  private fileByPlace({ minX, minY, maxX, maxY, radius }: RoundedBox, index: number): void {
    const width = maxX - minX + 2 * radius;
    const key = Math.floor(Math.log2(1 + width) / WIDTH_BITS);
    const band = this.bands.get(key) ?? new Band();
    this.bands.set(key, band);
    band.add({ index, x: minX - radius, minY: minY - radius, maxY: maxY + radius }, width);
  }
}
