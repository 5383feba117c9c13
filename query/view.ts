// What one observer looks at, and what it saw at its last poll.

import { countLanes } from '../storage/lanes.js';

import type { Aim } from './aim.js';
import type { Births } from './births.js';
import { type Delta, DeltaRow } from './delta.js';
import type { Filter } from './filter.js';
import type { IdCopier } from './id-copier.js';

/** An entity enters within `enterRadius` of the aim's box, and stays within the aim's own radius. */
export interface Range {
  readonly aim: Aim;
  readonly enterRadius: number;
  readonly filter: Filter;
}

/** The visible lanes of one cluster. */
export const enum Seen {
  cluster = 0,
  low = 1,
  high = 2,
  /** Where their ids start. */
  firstId = 3,
  words = 4,
}

/** A view's size wanders, so its arrays have this much to spare, and shrink only when far too large. */
const HEADROOM = 1.125;
/** No cluster has this address. */
export const NO_CLUSTER = 1;
const NO_WORDS = new Int32Array(0);
const NO_IDS = new Float64Array(0);

function fits(length: number, needed: number): boolean {
  return needed <= length && length <= needed * 2 + 64;
}

export class View {
  ranges: readonly Range[] = [];
  /** Seen whatever their distance or category. */
  forcedIds: readonly number[] = [];
  maxEnters = Infinity;
  /** Whether the last poll looked at just what the next will, so that only written entities can differ. */
  isSettled = false;
  polledAt = 0;
  /** Counts polls and resets, so that a poll is taken back only while it is the latest. */
  version = 0;
  knowsLanes = true;
  entries = NO_WORDS;
  /** In words. */
  entriesLength = 0;
  /** The lanes say who is still there. The ids are for naming those who are not, whose lanes may have been reused. */
  ids = NO_IDS;
  size = 0;
  /** Kept only in a world that has a snapshot. */
  births: Births | undefined = undefined;

  forEachCluster(visit: (cluster: number) => void): void {
    for (let entry = 0; entry < this.entriesLength; entry += Seen.words) visit(this.entries[entry + Seen.cluster]);
  }

  forget(): void {
    this.version++;
    this.entries = NO_WORDS;
    this.ids = NO_IDS;
    this.entriesLength = this.size = 0;
    this.isSettled = false;
  }

  /** Goes back to before a poll. Which lanes it saw then is lost, so the next poll matches every entity by id. */
  takeBack(entered: Float64Array, left: Float64Array, since: number): void {
    const newcomers = new Set(entered);
    this.ids = Float64Array.from(
      [...this.ids.subarray(0, this.size)].filter((id) => !newcomers.has(id)).concat([...left]),
    );
    this.size = this.ids.length;
    const entries: number[] = [];
    for (let firstId = 0; firstId < this.size; firstId += 32) {
      entries.push(NO_CLUSTER, -1 >>> Math.max(firstId + 32 - this.size, 0), 0, firstId);
    }
    this.entries = Int32Array.from(entries);
    this.entriesLength = entries.length;
    this.births = undefined;
    this.polledAt = since;
    this.isSettled = false;
    this.knowsLanes = false;
  }

  /** Records what is visible now. */
  remember(copier: IdCopier, { rows, length }: Delta): void {
    const words = (length / DeltaRow.words) * Seen.words;
    if (!fits(this.entries.length, words)) this.entries = new Int32Array(words + 4 * Seen.words);
    const { entries } = this;
    let at = 0;
    let size = 0;
    for (let row = 0; row < length; row += DeltaRow.words) {
      const low = rows[row + DeltaRow.visible];
      const high = rows[row + DeltaRow.visible + 1];
      if ((low | high) === 0) continue;
      entries[at + Seen.cluster] = rows[row + DeltaRow.cluster];
      entries[at + Seen.low] = low;
      entries[at + Seen.high] = high;
      entries[at + Seen.firstId] = size;
      at += Seen.words;
      size += countLanes(low, high);
    }
    if (!fits(this.ids.length, size)) this.ids = new Float64Array(Math.ceil(size * HEADROOM) + 8);
    this.entriesLength = at;
    this.size = copier.copyRows(entries, at, Seen.words, Seen.low, this.ids);
  }
}
