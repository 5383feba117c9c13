// Decides what one observer's packets say for an `entity` field: its id, or 0 while that entity is concealed.
//
// An entity is concealed by `hide`, or by a category that the masks of no range pass. Where it is makes no difference,
// so the field tells nothing of that.

import { AimFlag } from '../../../storage/layout/scratch.js';
import type { Traits } from '../../../storage/space/cold-land.js';
import type { Store } from '../../../storage/store.js';
import type { Range, View } from '../view.js';

/** A `Verdict` has a bit for each of this many lists of ranges. */
const MOST_MASK_SETS = 32;

const hasMasks = ({ filter }: Range): boolean => (filter.flags & AimFlag.usesCategories) !== 0;

export class Concealment {
  /** Those of the observer in hand. */
  hidden: ReadonlySet<number> | undefined = undefined;
  usesMasks = false;
  private readonly store: Store;
  /** Copied from the view. Holding that would keep an observer alive after the game has dropped it. */
  private follow = 0;
  private always: ReadonlySet<number> | undefined = undefined;
  private ranges: readonly Range[] = [];
  /** The lists of ranges that have been used at the clock's time `maskSetsAt`. Observers that are alike share one. */
  private readonly maskSets: (readonly Range[])[] = [];
  private maskSetsAt = 0;

  constructor(store: Store) {
    this.store = store;
  }

  /** The bit that stands for its masks in a `Verdict` of the present time, or 0 if there is none to spare. */
  takeMasksBit(): number {
    const { maskSets, ranges, store } = this;
    if (this.maskSetsAt !== store.clock.now) maskSets.length = 0;
    this.maskSetsAt = store.clock.now;
    const index = maskSets.indexOf(ranges);
    if (index >= 0) return 1 << index;
    return maskSets.length === MOST_MASK_SETS ? 0 : 1 << (maskSets.push(ranges) - 1);
  }

  /** Call it before each packet. */
  begin({ follow, alwaysSet, hidden, ranges }: View): void {
    this.follow = follow;
    this.always = alwaysSet;
    this.hidden = hidden;
    if (ranges !== this.ranges) this.usesMasks = ranges.some(hasMasks);
    this.ranges = ranges;
  }

  /** What to send for a field that holds `id`, to a replica that has `sent` in it. It may load a cold entity. */
  filter(id: number, sent: number): number {
    if (id === 0 || this.hidden?.has(id)) return 0;
    if (!this.usesMasks || this.isExempt(id)) return id;
    const { store } = this;
    const traits = store.traitsOf(id);
    // A shard cannot tell a dead entity from a concealed one beyond its border, so it gives away no such id.
    const passes = traits === undefined ? store.ghostTables.length === 0 || id === sent : this.passesMasks(traits);
    return passes ? id : 0;
  }

  /** Whether the observer sees it whatever its category. */
  isExempt(id: number): boolean {
    return id === this.follow || this.always?.has(id) === true;
  }

  /** The ranges that take the entity's table decide. If there are none, all do, since `tables` conceals nothing. */
  private passesMasks({ table: ordinal, category }: Traits): boolean {
    const { ranges } = this;
    const table = this.store.tables[ordinal];
    let isTaken = false;
    let passesAny = false;
    for (let at = 0; at < ranges.length; at++) {
      const { filter } = ranges[at];
      if (filter.hasTable(table) && filter.hasCategory(category)) return true;
      isTaken ||= filter.hasTable(table);
      passesAny ||= filter.hasCategory(category);
    }
    return passesAny && !isTaken;
  }
}
