// What all the observers of one world share on one thread: the differ, and the buffers that polls lend.

import { checkSynchronous } from '../../storage/base/checks.js';
import { Limit } from '../../storage/layout/clusters.js';
import type { Store } from '../../storage/store.js';
import { IdList } from '../results/id-list.js';
import { LaneCopier } from '../results/lane-copier.js';
import { type Delta, DeltaRow } from './delta.js';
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

class Loan {
  readonly entered = new LendableList();
  readonly left = new LendableList();
  readonly changed = new LendableList();
  readonly events = { entered: this.entered.view(), left: this.left.view(), changed: this.changed.view() };
}

export class Poller {
  readonly store: Store;
  readonly differ: Differ;
  /** One for each depth, since a callback may poll other observers. */
  private readonly loans: Loan[] = [];
  private readonly copier: LaneCopier;
  private depth = 0;

  constructor(store: Store) {
    this.store = store;
    this.differ = new Differ(store);
    this.copier = LaneCopier.of(store.arena);
  }

  copy(delta: Delta): Events {
    const { entered, left, changed } = this.list(delta);
    return { entered: entered.toArray(), left: left.toArray(), changed: changed.toArray() };
  }

  /** If the callback throws, the view goes back, and its next poll has these events too. */
  lend<Result>(view: View, delta: Delta, callback: (events: Events<Float64Array>) => Result): Result {
    const { entered, left, changed, events } = this.list(delta);
    const { version } = view;
    const { since, backlogBefore } = delta;
    events.entered = entered.view();
    events.left = left.view();
    events.changed = changed.view();
    this.depth++;
    try {
      const result = callback(events);
      if (result !== undefined) checkSynchronous(result, 'poll');
      return result;
    } catch (error) {
      if (view.version === version) view.takeBack(entered.view(), left.view(), since, backlogBefore);
      throw error;
    } finally {
      this.depth--;
    }
  }

  private list({ rows, length, left, mayHaveEntered }: Delta): Loan {
    if (this.depth === this.loans.length) this.loans.push(new Loan());
    const loan = this.loans[this.depth];
    const { entered, changed } = loan;
    loan.left.length = 0;
    for (let index = 0; index < left.length; index++) loan.left.push(left.ids[index]);
    const mostIds = Math.min((length / DeltaRow.words) * Limit.lanes, this.store.size);
    entered.reserve(mostIds);
    changed.reserve(mostIds);
    changed.length = this.copier.copyRows(rows, length, DeltaRow.words, DeltaRow.changed, changed.ids, 0);
    entered.length = this.copier.copyRows(
      rows,
      mayHaveEntered ? length : 0,
      DeltaRow.words,
      DeltaRow.entered,
      entered.ids,
      0,
    );
    return loan;
  }
}
