import type { Poller } from '../../query/interest/poller.js';
import { checkOptions } from '../../storage/base/checks.js';
import type { FilterOptions } from '../tables/query-options.js';
import { Observer } from './observer.js';

/** The net difference in a whole world since a feed's last poll, in no promised order. */
export interface Changes {
  /** Entities that are in the feed now and were not then. */
  readonly spawned: number[];
  /** Entities that were there and still are, and that had a value change. */
  readonly changed: number[];
  /** An id that was despawned and spawned again is both here and in `spawned`. */
  readonly despawned: number[];
}

/** Tells a server that keeps its own copy of the entities what to patch. `world.changes` makes it. */
export class ChangeFeed {
  private readonly observer: Observer;

  /** @internal */
  constructor(poller: Poller, options: FilterOptions) {
    checkOptions(options, ['tables', 'any', 'all', 'none'], 'changes');
    this.observer = new Observer(poller, { ...options, box: [-Infinity, -Infinity, Infinity, Infinity] });
    this.observer.view.coversAllSpaces = true;
  }

  /** The first poll lists every entity as spawned. */
  poll(): Changes {
    const { entered, left, changed } = this.observer.poll();
    return { spawned: entered, changed, despawned: left };
  }

  /** Lets go of what it holds. */
  dispose(): void {
    this.observer.dispose();
  }
}
