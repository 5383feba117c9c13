// Finds the events of one batch that may be for an observer, so that routing does not test every pair.

import type { RoundedBox } from '../../query/shapes/rounded-box.js';
import type { Emitted, Listener } from './listener.js';

/** Widens each search, so that rounding never hides an event from the exact test. */
const SLACK = 1 + 2 ** -20;

export class EventIndex {
  /** The events that have a place, by their least x. */
  private readonly placed: { readonly index: number; readonly minX: number }[] = [];
  private widest = 0;
  /** By the id that they are from, or the listener that they are to. */
  private readonly byKey = new Map<number | Listener, number[]>();

  constructor(events: readonly Emitted[]) {
    events.forEach((event, index) => {
      if (event.kind !== 'around') this.file(event.kind === 'to' ? event.listener : event.id, index);
      if (event.kind === 'to') return;
      const { minX, maxX, radius } = event.body;
      this.placed.push({ index, minX: minX - radius });
      this.widest = Math.max(this.widest, maxX - minX + 2 * radius);
    });
    this.placed.sort((a, b) => a.minX - b.minX || 0);
  }

  /** Their indices, ascending. */
  candidatesFor(listener: Listener, viewpoints: readonly RoundedBox[]): number[] {
    const { follow, always = [], ranges } = listener.view;
    const found: number[] = [];
    for (const key of [listener, follow, ...always]) for (const index of this.byKey.get(key) ?? []) found.push(index);
    const reach = ranges.reduce((most, { leaveRadius }) => Math.max(most, leaveRadius), 0);
    const cores = ranges[0].box === undefined ? viewpoints.toSorted((a, b) => a.minX - b.minX) : [ranges[0].box];
    let at = 0;
    for (const { minX, maxX } of cores) {
      const margin = (reach + this.widest) * SLACK + Math.abs(minX) * (SLACK - 1);
      at = Math.max(at, this.firstFrom(minX - margin));
      for (; at < this.placed.length && !(this.placed[at].minX > maxX + margin); at++)
        found.push(this.placed[at].index);
    }
    return found.length > 1 ? [...new Set(found)].sort((a, b) => a - b) : found;
  }

  private file(key: number | Listener, index: number): void {
    const indices = this.byKey.get(key);
    if (indices === undefined) this.byKey.set(key, [index]);
    else indices.push(index);
  }

  private firstFrom(x: number): number {
    let low = 0;
    for (let high = this.placed.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.placed[middle].minX < x) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
