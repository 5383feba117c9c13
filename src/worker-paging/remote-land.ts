// A worker's `ColdLand`. It remembers the owner's answers until their region is evicted, so that reading land that is
// in memory takes no question.

import { isUnloaded } from '../../storage/entities/page.js';
import { Level } from '../../storage/layout/grid.js';
import { type Placed, PlaneMap } from '../../storage/lmdb/format/plane-map.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { type ColdLand, Need, type SummaryFilter, type Traits } from '../../storage/space/cold-land.js';
import { type Contents, SavedLand } from '../../storage/space/saved-land.js';
import type { Store } from '../../storage/store.js';
import { type OwnerLine, refuseWrite } from './owner-line.js';
import { hasEvictions, type LandState } from './protocol.js';

const MAX_REMEMBERED = 2 ** 17;

/** What the owner has said of a square. */
interface Square extends Placed<Square> {
  contents: Contents | undefined;
  /** For a region: how much of it is known to be in memory. */
  loaded: Need | undefined;
}

export class RemoteLand extends SavedLand implements ColdLand {
  isEmpty = true;
  readonly beforeFiling = refuseWrite;
  readonly coldCount = refuseWrite;
  readonly canFileAt = refuseWrite;
  readonly prepareDrop = refuseWrite;
  private readonly store: Store;
  private readonly owner: OwnerLine;
  private readonly byLevel = Array.from({ length: Level.top + 1 }, () => new PlaneMap<Square>());
  private readonly deadIds = new Set<number>();
  private readonly traitsById = new Map<number, Traits>();
  private traitsVersion = 0;
  private tableBits: readonly number[] = [];

  constructor(store: Store, owner: OwnerLine) {
    super();
    this.store = store;
    this.owner = owner;
  }

  beginJob(state: LandState): void {
    const { hasCold, tableBits, traitsVersion, evicted } = state;
    const { byLevel, deadIds } = this;
    this.isEmpty = !hasCold;
    this.tableBits = tableBits;
    if (traitsVersion !== this.traitsVersion) this.traitsById.clear();
    this.traitsVersion = traitsVersion;
    if (hasEvictions(state) || deadIds.size > MAX_REMEMBERED) deadIds.clear();
    if (evicted === 'any' || byLevel[Level.region].size > MAX_REMEMBERED)
      for (const squares of byLevel) squares.clear();
    for (const [space, x, y] of evicted === 'any' ? [] : evicted) {
      for (let level: number = Level.region, shift = 0; level <= Level.top; level++, shift += 2) {
        const square = byLevel[level].get(space, x >> shift, y >> shift);
        if (square !== undefined) byLevel[level].delete(square);
      }
    }
  }

  contentsAt(space: number, x: number, y: number, level: number): Contents {
    const square = this.squareAt(space, x, y, level);
    square.contents ??= this.owner.ask('contentsAt', space, x, y, level);
    return square.contents;
  }

  savedBitOf(ordinal: number): number {
    return this.tableBits[ordinal];
  }

  load(x: number, y: number, need: Need, filter: SummaryFilter): void {
    const { id, grid, isDropped } = filter.space;
    if (isDropped) return;
    const region = this.squareAt(id, x, y, Level.region);
    if (region.loaded === Need.pages || region.loaded === need) return;
    // A search is about to hold the index of whatever is in memory there, and another thread's load could move that.
    const isInGrid = grid.nodeAt(x, y, Level.region) !== 0 || grid.rootAt(x, y, Level.region) !== 0;
    if (isInGrid || this.mayMatch(x, y, Level.region, filter))
      region.loaded = this.owner.ask('loadRegion', id, x, y, need) ? Need.pages : need;
  }

  loadPage(cluster: number): void {
    this.owner.ask('loadPage', cluster);
  }

  loadEntity(id: number): number {
    if (this.isEmpty || this.deadIds.has(id)) return 0;
    const location = this.owner.ask('loadEntity', id);
    if (location === 0) this.deadIds.add(id);
    return location;
  }

  traitsOf(id: number): Traits | undefined {
    const known = this.traitsById.get(id);
    if (known !== undefined || this.isEmpty || this.deadIds.has(id)) return known;
    const traits = this.owner.ask('traitsOf', id);
    if (traits === undefined) this.deadIds.add(id);
    // The owner's `traitsVersion` covers only the entities that it answered for without a load.
    else if (this.store.directory.liveEntry(id) === 0) this.traitsById.set(id, traits);
    return traits;
  }

  forEachPart(table: Archetype, visit: (clusters: Int32Array) => void): void {
    const { store } = this;
    if (!this.isEmpty) this.owner.ask('loadTable', table.ordinal);
    visit(store.listClusters(table).filter((cluster) => !isUnloaded(store.arena.i32, cluster)));
  }

  private squareAt(space: number, x: number, y: number, level: number): Square {
    const squares = this.byLevel[level];
    return (
      squares.get(space, x, y) ??
      squares.add({ space, x, y, contents: undefined, loaded: undefined, sibling: undefined })
    );
  }
}
