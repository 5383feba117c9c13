import { grown } from '../../storage/base/arrays.js';
import { IdList } from '../results/id-list.js';
import type { Backlog } from './enter-cap.js';

/** One cluster's part in a poll. Each set of lanes is a low word and then a high one. */
export const enum DeltaRow {
  cluster = 0,
  visible = 1,
  entered = 3,
  changed = 5,
  /** Lanes that were filled since the last poll, whose entity may have been visible in another. */
  arrived = 7,
  words = 9,
}

/** The outcome of a poll, by cluster. It is valid until the next poll or write. */
export class Delta {
  rows = new Int32Array(32 * DeltaRow.words);
  /** In words. */
  length = 0;
  /** If not, no row has an entered lane. */
  mayHaveEntered = false;
  readonly left = new IdList();
  /** When the observer polled before. */
  since = 0;
  /** Whether the world was restored since, so that its stamps say nothing of what the observer saw. */
  isAfterRestore = false;
  /** The view's backlog as this poll found it. */
  backlogBefore: Backlog | undefined = undefined;

  /** Makes it this many rows long, and returns them for the caller to fill. */
  resize(count: number): Int32Array {
    this.length = count * DeltaRow.words;
    if (this.length > this.rows.length) this.rows = grown(this.rows, this.length);
    return this.rows;
  }
}
