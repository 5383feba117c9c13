// What all the observers of one world share on one thread: the differ, and the buffers that polls lend.

import { checkSynchronous } from '../../storage/base/checks.js';
import { Limit, ScanRow } from '../../storage/layout/clusters.js';
import { Scratch } from '../../storage/layout/scratch.js';
import type { Store } from '../../storage/store.js';
import { copyRecords } from '../results/copy-ids.js';
import { IdList, NO_IDS, toArray } from '../results/id-list.js';
import type { Delta } from './delta.js';
import { Differ } from './differ.js';
import type { View } from './view.js';

/** The net difference since an observer's last poll, in no promised order. */
export interface Events<Ids = number[]> {
  /** Entities that it sees now and did not see then. */
  readonly entered: Ids;
  /** Entities that it saw then and does not see now, despawned ones included. */
  readonly left: Ids;
  /** Entities that it saw and still sees, and that had a value change. */
  readonly changed: Ids;
}

/** Making a typed array costs as much as a small poll, so one of each length up to this is kept. */
const MAX_KEPT_VIEW = 2048;

class LendableList extends IdList {
  private views: (Float64Array | undefined)[] = [];
  private viewed: Float64Array | undefined = undefined;

  /** Becomes a copy of another list. */
  viewOf({ ids, length }: IdList): Float64Array {
    this.reserve(length);
    for (let index = 0; index < length; index++) this.ids[index] = ids[index];
    this.length = length;
    return this.view();
  }

  view(): Float64Array {
    const { ids, length } = this;
    if (length >= MAX_KEPT_VIEW) return ids.subarray(0, length);
    if (this.viewed !== ids) {
      this.views = new Array(Math.min(ids.length + 1, MAX_KEPT_VIEW)).fill(undefined);
      this.viewed = ids;
    }
    this.views[length] ??= ids.subarray(0, length);
    return this.views[length];
  }
}

/** The lists that one poll lends. */
class Loan {
  readonly entered = new LendableList();
  readonly left = new LendableList();
  readonly changed = new LendableList();
  readonly events: { -readonly [List in keyof Events]: Float64Array } = {
    entered: NO_IDS,
    left: NO_IDS,
    changed: NO_IDS,
  };
}

export class Poller {
  /** What its observers have encoded so far. */
  packets = 0;
  packetBytes = 0;
  /** Each worker starts it elsewhere, so that no two streams of a world have one serial. */
  streamCount = 0;
  readonly store: Store;
  readonly differ: Differ;
  /** One for each depth, since a callback may poll other observers. */
  private readonly loans: Loan[] = [];
  private depth = 0;

  constructor(store: Store) {
    this.store = store;
    this.differ = new Differ(store);
    store.arena.onRelease.add(() => this.loans.splice(0));
  }

  countPacket(bytes: number): void {
    this.packets++;
    this.packetBytes += bytes;
  }

  copy(delta: Delta): Events {
    const { entered, left, changed } = this.list(delta);
    return { entered: toArray(entered), left: toArray(left), changed: toArray(changed) };
  }

  /** If the callback throws, the view goes back, and its next poll has these events too. */
  lend<Result>(view: View, delta: Delta, callback: (events: Events<Float64Array>) => Result): Result {
    const events = this.list(delta);
    const { entered, left } = events;
    const { version } = view;
    const { since, backlogBefore } = delta;
    this.depth++;
    try {
      const result = callback(events);
      if (result !== undefined) checkSynchronous(result, 'poll');
      return result;
    } catch (error) {
      if (view.version === version) view.takeBack(entered, left, since, backlogBefore);
      throw error;
    } finally {
      this.depth--;
    }
  }

  private list(delta: Delta): Events<Float64Array> {
    if (this.depth === this.loans.length) this.loans.push(new Loan());
    const { entered, left, changed, events } = this.loans[this.depth];
    events.entered = entered.viewOf(delta.entered);
    events.left = left.viewOf(delta.left);
    events.changed = this.listChanged(delta, changed);
    return events;
  }

  /** This is by far the longest list, so if it can be, it is lent straight from the scratch area. */
  private listChanged({ rows, length }: Delta, list: LendableList): Float64Array {
    const { arena } = this.store;
    const rowCount = (length / ScanRow.words) | 0;
    if (this.depth === 0 && rows === arena.scanRows && arena.lendsIds === true) {
      const count = arena.kernels.copyIds(0, rowCount, ScanRow.changed, Scratch.lentIds, Limit.lentIds);
      if (arena.scratchI32[Scratch.copiedUpTo] === rowCount) return arena.lentIds(count);
    }
    list.reserve(Math.min(rowCount * Limit.lanes, this.store.size));
    list.length = copyRecords(arena, rows, length, ScanRow.words, ScanRow.changed, list.ids, 0);
    return list.view();
  }
}
