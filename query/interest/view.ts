// What one observer looks at. Everything that a poll reads of it lies in this object and the two arrays of `Seen`,
// since with thousands of observers each further object is a cache miss.

import { AimFlag } from '../../storage/layout/scratch.js';
import type { Eviction, Surroundings } from '../../storage/space/eviction.js';
import type { Space } from '../../storage/space/space.js';
import type { Aim } from '../shapes/aim.js';
import type { Filter } from '../shapes/filter.js';
import type { RoundedBox } from '../shapes/rounded-box.js';
import { type Backlog, backlogAfterReset } from './enter-cap.js';
import { Seen } from './seen.js';

/** An entity enters within `enterRadius` of the view's position, and stays within `leaveRadius`. */
export interface Range {
  readonly enterRadius: number;
  readonly leaveRadius: number;
  /** A trigger volume, in place of the position and the radii. */
  readonly box: RoundedBox | undefined;
  readonly filter: Filter;
}

export interface Point {
  readonly space: Space;
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly is3D: boolean;
}

/** A view is pinned again when it enters another square, whose width is this share of its radius or of a quarter cell. */
const PINNED_SQUARE_SHARE = 1 / 8;
const NONE: readonly never[] = [];

export class View extends Seen {
  /** Observers that are set up alike share theirs. */
  ranges: readonly Range[] = [];
  space: Space;
  /** Whether it sees every entity that is not parked, in any space or none, as a change feed does. */
  coversAllSpaces = false;
  x = Number.NaN;
  y = Number.NaN;
  z = Number.NaN;
  is3D = false;
  /** The id of the entity that it follows, or 0. That entity is seen whatever its distance or category. */
  follow = 0;
  /** The location of that entity, or 0 if it is dead. */
  followedAt = 0;
  /** Other ids that are seen whatever their distance or category. */
  always: readonly number[] | undefined = undefined;
  /** The same ids. */
  alwaysSet: ReadonlySet<number> | undefined = undefined;
  /** Ids that are never seen, not even the followed one. None of them is in `always`. */
  hidden: ReadonlySet<number> | undefined = undefined;
  /** Further entities to look from, and where the living ones were at the last poll. */
  eyes: readonly number[] = NONE;
  eyePoints: readonly Point[] = NONE;
  maxEnters = Infinity;
  backlog: Backlog | undefined = undefined;
  /** Whether the last poll looked at just what the next will, so that only written entities can differ. */
  isUnchanged = false;
  polledAt = 0;
  /** Counts polls and resets, so that a poll is taken back only while it is the latest. */
  version = 0;
  knowsLanes = true;
  /** The `Eviction.round` in which its surroundings were last pinned, or -1 if they have changed, and its square then. */
  private pinnedIn = -1;
  private pinnedX = 0;
  private pinnedY = 0;

  constructor(space: Space) {
    super();
    this.space = space;
  }

  /** Whether one scan finds all that it sees, apart from the ids that it names. */
  get isPlain(): boolean {
    return this.coversAllSpaces === false && this.ranges.length === 1 && this.eyePoints.length === 0;
  }

  enter(space: Space): void {
    if (space === this.space) return;
    this.space = space;
    this.isUnchanged = false;
    this.pinnedIn = -1;
  }

  setRanges(ranges: readonly Range[]): void {
    this.ranges = ranges;
    this.isUnchanged = false;
    this.pinnedIn = -1;
  }

  lookFrom(x: number, y: number, z: number, is3D: boolean): void {
    if (x === this.x && y === this.y && z === this.z && is3D === this.is3D) return;
    this.x = x;
    this.y = y;
    this.z = z;
    this.is3D = is3D;
    this.isUnchanged = false;
  }

  /** Keeps in memory the land that it could see from anywhere in its square. So most polls have nothing to do here. */
  pinSurroundings(eviction: Eviction, cellSize: number): void {
    const width = Math.max(this.ranges[0].leaveRadius, cellSize / 4) * PINNED_SQUARE_SHARE;
    const squareX = Math.floor(this.x / width);
    const squareY = Math.floor(this.y / width);
    if (this.pinnedIn === eviction.round && squareX === this.pinnedX && squareY === this.pinnedY) return;
    eviction.watch(this, this.surroundings(width));
    this.pinnedIn = eviction.round;
    this.pinnedX = squareX;
    this.pinnedY = squareY;
  }

  /** Points an aim at all that may stay in one of its ranges. */
  point(aim: Aim, { box, filter, leaveRadius }: Range, from: Point): void {
    if (filter.space !== from.space) filter.space = from.space;
    aim.kind = box === undefined ? AimFlag.round : 0;
    if (box === undefined) aim.box.setBall(from.x, from.y, from.z, leaveRadius, from.is3D);
    else aim.box.setBox(box.minX, box.minY, box.minZ, box.maxX, box.maxY, box.maxZ, box.is3D);
  }

  /** Makes everything enter again. `maxEnters` will not hold back what is visible now. */
  reset(): void {
    const backlog = backlogAfterReset(this.listIds(), this.backlog);
    this.forget();
    this.backlog = backlog;
  }

  forget(): void {
    this.backlog = undefined;
    this.version++;
    this.isUnchanged = false;
    this.keepOnly([]);
  }

  /** Goes back to before a poll. Which lanes it saw then is lost, so the next poll matches every entity by id. */
  takeBack(entered: Float64Array, left: Float64Array, since: number, backlog: Backlog | undefined): void {
    const newcomers = new Set(entered);
    const ids = [...this.listIds().filter((id) => !newcomers.has(id)), ...left];
    this.births?.takeBack(this, ids);
    this.keepOnly(ids);
    this.polledAt = since;
    this.backlog = backlog;
    this.isUnchanged = false;
    this.knowsLanes = false;
  }

  private surroundings(margin: number): Surroundings {
    const { space, x, y, ranges } = this;
    const filter = this.coversAllSpaces ? ranges[0].filter : undefined;
    const area = { space: space.id, minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity, filter };
    for (const { box, leaveRadius } of ranges) {
      area.minX = Math.min(area.minX, box?.minX ?? x - leaveRadius - margin);
      area.minY = Math.min(area.minY, box?.minY ?? y - leaveRadius - margin);
      area.maxX = Math.max(area.maxX, box?.maxX ?? x + leaveRadius + margin);
      area.maxY = Math.max(area.maxY, box?.maxY ?? y + leaveRadius + margin);
    }
    return area;
  }
}
