// The polls that a worker made in one share, kept so that they can be undone if that share is rejected.

import type { Backlog } from '../../query/interest/enter-cap.js';
import type { Events } from '../../query/interest/poller.js';
import type { View } from '../../query/interest/view.js';
import { IdList } from '../../query/results/id-list.js';

/** A view as it was before a poll, and where that poll's ids start in the log. */
interface LoggedPoll {
  readonly view: View;
  readonly version: number;
  readonly polledAt: number;
  readonly backlog: Backlog | undefined;
  readonly enteredStart: number;
  readonly leftStart: number;
}

export class PollLog {
  private readonly polls: LoggedPoll[] = [];
  private readonly entered = new IdList();
  private readonly left = new IdList();

  /** Call it just before the view is polled. */
  begin(view: View): void {
    const { version, polledAt, backlog } = view;
    this.polls.push({
      view,
      version,
      polledAt,
      backlog,
      enteredStart: this.entered.length,
      leftStart: this.left.length,
    });
  }

  add({ entered, left }: Events<Float64Array>): void {
    for (let index = 0; index < entered.length; index++) this.entered.push(entered[index]);
    for (let index = 0; index < left.length; index++) this.left.push(left[index]);
  }

  /** Undoes the polls, latest first. A view that has been reset since a poll stays reset. */
  undo(): void {
    const { entered, left } = this;
    for (const { view, version, polledAt, backlog, enteredStart, leftStart } of this.polls.splice(0).reverse()) {
      if (view.version === ((version + 1) | 0)) {
        const [enteredIds, leftIds] = [
          entered.ids.subarray(enteredStart, entered.length),
          left.ids.subarray(leftStart, left.length),
        ];
        view.takeBack(enteredIds, leftIds, polledAt, backlog);
        view.version = version;
      }
      entered.length = enteredStart;
      left.length = leftStart;
    }
  }

  clear(): void {
    this.polls.length = this.entered.length = this.left.length = 0;
  }
}
