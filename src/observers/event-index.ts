// Finds the events of one batch that may be for an observer, so that routing does not test every pair.

import type { Filter } from '../../query/shapes/filter.js';
import type { RoundedBox } from '../../query/shapes/rounded-box.js';
import { firstFrom } from '../../query/shapes/sorted-by-x.js';
import { type Emitted, type Listener, type PlacedBox, passes } from './listener.js';

/** Widens each search by this share, so that rounding never hides an event from the exact test. */
const SLACK = 2 ** -20;
/** Each costs a pass over the batch. Further filters search all events. */
const MOST_FILTERS = 16;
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

/** The events that have a place, or only those whose source passes a filter. */
class PlacedEvents {
  private size = 0;
  private readonly filter: Filter | undefined;
  /** By space, and then by width. */
  private readonly bands = new Map<number, Map<number, Band>>();

  constructor(filter?: Filter) {
    this.filter = filter;
  }

  /** Adds the events that the batch has gained since the last call. */
  catchUp(batch: readonly Emitted[]): void {
    const { filter } = this;
    for (; this.size < batch.length; this.size++) {
      const event = batch[this.size];
      if (event.kind === 'to') continue;
      if (filter === undefined || (event.kind === 'from' && passes(event, filter))) this.file(event.body, this.size);
    }
  }

  /** Adds the events within `distance` of each viewpoint, or of the box in its place. */
  search(viewpoints: readonly PlacedBox[], box: RoundedBox | undefined, distance: number, found: number[]): void {
    for (const point of viewpoints)
      for (const band of this.bands.get(point.space)?.values() ?? []) band.search(box ?? point, distance, found);
  }

  private file({ space, minX, minY, maxX, maxY, radius }: PlacedBox, index: number): void {
    const width = maxX - minX + 2 * radius;
    const key = Math.floor(Math.log2(1 + width) / WIDTH_BITS);
    const bands = this.bands.get(space) ?? new Map<number, Band>();
    const band = bands.get(key) ?? new Band();
    this.bands.set(space, bands.set(key, band));
    band.add({ index, x: minX - radius, minY: minY - radius, maxY: maxY + radius }, width);
  }
}

export class EventIndex {
  private readonly batch: readonly Emitted[];
  private size = 0;
  private readonly placed = new PlacedEvents();
  /** By `Filter.key`. A wide range is for a few kinds of entity, and would otherwise meet every event. */
  private readonly byFilter = new Map<string, PlacedEvents>();
  /** By the id that they are from, or the listener that they are to or have a verdict for. */
  private readonly byKey = new Map<number | Listener, number[]>();

  /** The batch may grow. */
  constructor(batch: readonly Emitted[]) {
    this.batch = batch;
  }

  /** Their places in the batch, ascending. */
  candidatesFor(listener: Listener, viewpoints: readonly PlacedBox[]): number[] {
    const { follow, always = [], eyes, ranges } = listener.view;
    const found: number[] = [];
    this.catchUp();
    for (const keys of [[listener, follow], always, eyes])
      for (const key of keys) for (const index of this.byKey.get(key) ?? []) found.push(index);
    this.placed.search(viewpoints, ranges[0].box, ranges[0].leaveRadius, found);
    for (const { filter, leaveRadius } of ranges)
      if (leaveRadius > ranges[0].leaveRadius) this.passing(filter).search(viewpoints, undefined, leaveRadius, found);
    return found.length > 1 ? [...new Set(found)].sort((a, b) => a - b) : found;
  }

  private catchUp(): void {
    for (; this.size < this.batch.length; this.size++) {
      const event = this.batch[this.size];
      if (event.kind !== 'around') this.fileByKey(event.kind === 'to' ? event.listener : event.id, this.size);
      for (const listener of event.verdicts?.keys() ?? []) this.fileByKey(listener, this.size);
    }
    this.placed.catchUp(this.batch);
  }

  private passing(filter: Filter): PlacedEvents {
    const { key } = filter;
    if (this.byFilter.size === MOST_FILTERS && !this.byFilter.has(key)) return this.placed;
    const events = this.byFilter.get(key) ?? new PlacedEvents(filter);
    this.byFilter.set(key, events);
    events.catchUp(this.batch);
    return events;
  }

  private fileByKey(key: number | Listener, index: number): void {
    const indices = this.byKey.get(key);
    if (indices === undefined) this.byKey.set(key, [index]);
    else indices.push(index);
  }
}
