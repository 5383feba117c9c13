// Overlapping pairs. One scan lists the clusters that pass the filter. Each cluster's box finds its neighbours, and the
// kernel joins the lanes that reach into each.
// All pairs are found and sorted before the first is reported, so a handler may write freely.
// When there are too many to list, dense-pairs.ts takes over.

import { firstIdOf, idAt } from '../../storage/entities/page.js';
import { Limit, Run, RunFlag } from '../../storage/layout/clusters.js';
import { countLanes, nextLane, RunList } from '../../storage/layout/lanes.js';
import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { Space } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import { IdList } from '../results/id-list.js';
import { sortByKey } from '../results/sort.js';
import { everyRun } from '../scan/everywhere.js';
import { Scan } from '../scan/scan.js';
import { Aim } from '../shapes/aim.js';
import type { Filter } from '../shapes/filter.js';
import { RoundedBox } from '../shapes/rounded-box.js';
import { forEachDensePair } from './dense-pairs.js';

/** With this few lanes, testing them all is quicker than first dropping those outside the other cluster's box. */
const FEW_LANES = 3;
/** The most pairs that are listed: this many, and some more for each entity in the world. */
const LISTED_PAIRS = 2 ** 20;
const LISTED_PAIRS_PER_ENTITY = 32;
const body = new RoundedBox();

/** How many entities a table has in a space. For a small table in the main space, it may be too many. */
function sizeIn(store: Store, space: Space, table: Archetype): number {
  const { spaces } = store;
  if (space !== spaces.main) return spaces.tableSizeIn(space, table);
  let size = store.sizeOf(table);
  // The main space keeps no count of its own, and reading the others should not cost more than the table.
  if (size > spaces.others.size) for (const other of spaces.others.values()) size -= spaces.tableSizeIn(other, table);
  return size;
}

/** How many entities a filter's tables have in its space. */
function countIn(store: Store, { tables, space }: Filter): number {
  if (tables === undefined) return store.spaces.sizeOf(space);
  return tables.reduce((sum, ordinal) => sum + sizeIn(store, space, store.tables[ordinal]), 0);
}

/** Nothing counts categories, so a filter that has any may pass very few. */
function passesMore(store: Store, first: Filter, second: Filter): boolean {
  return !(first.flags & AimFlag.usesCategories) && countIn(store, first) > countIn(store, second);
}

class PairFinder {
  readonly firsts = new IdList();
  readonly seconds = new IdList();
  private readonly store: Store;
  /** Whether `own` is the second filter. It is listed whole, so they swap if the second passes fewer. */
  private readonly isReversed: boolean;
  private readonly own: Filter;
  /** Undefined when both sides share a filter, so that each two clusters need to meet only once. */
  private readonly other: Filter | undefined;
  private readonly aim = new Aim();
  private readonly scan: Scan;
  private readonly neighbours = new RunList();
  private readonly maxPairs: number;

  constructor(store: Store, first: Filter, second: Filter | undefined) {
    this.store = store;
    this.isReversed = second?.resident === first.resident && passesMore(store, first, second);
    this.own = this.isReversed ? (second as Filter) : first;
    this.other = this.isReversed ? first : second;
    this.scan = new Scan(store);
    this.maxPairs = LISTED_PAIRS + LISTED_PAIRS_PER_ENTITY * store.size;
  }

  private get isFull(): boolean {
    return this.firsts.length > this.maxPairs;
  }

  /** False if there are too many to list. */
  findAll(): boolean {
    const { store, firsts, seconds } = this;
    if (!everyRun(store, this.own, (cluster, low, high) => this.joinNeighbours(cluster, low, high))) return false;
    sortByKey(seconds.ids, firsts.ids, firsts.length);
    sortByKey(firsts.ids, seconds.ids, firsts.length);
    return true;
  }

  has(first: number, second: number): boolean {
    const { firsts, seconds } = this;
    let start = 0;
    for (let end = firsts.length; start < end; ) {
      const middle = (start + end) >>> 1;
      if ((firsts.ids[middle] - first || seconds.ids[middle] - second) < 0) start = middle + 1;
      else end = middle;
    }
    return start < firsts.length && firsts.ids[start] === first && seconds.ids[start] === second;
  }

  /** Finds the partners of some lanes. False once there are too many to list. */
  private joinNeighbours(cluster: number, low: number, high: number): boolean {
    const { arena } = this.store;
    const { scratchI32 } = arena;
    const { aim, neighbours, own } = this;
    if (own.centers) this.aimAtCenters(cluster, low, high);
    else aim.box.readCluster(arena, cluster);
    neighbours.length = 0;
    this.scan.collect(aim, this.other ?? own, neighbours, true);

    const isFew = countLanes(low, high) <= FEW_LANES;
    for (let run = 0; run < neighbours.length && !this.isFull; run += Run.words) {
      const { words } = neighbours;
      const neighbour = words[run + Run.cluster] & ~RunFlag.all;
      if ((words[run + Run.low] | words[run + Run.high]) === 0 || this.hasMet(neighbour, cluster)) continue;
      if (isFew || neighbour === cluster || countLanes(words[run + Run.low], words[run + Run.high]) <= FEW_LANES) {
        this.join(cluster, low, high, run);
        continue;
      }
      aim.box.readCluster(arena, neighbour);
      aim.load(arena, own);
      arena.kernels.match(cluster, low, high, 0);
      this.join(cluster, scratchI32[Scratch.lanes], scratchI32[Scratch.lanes + 1], run);
    }
    return !this.isFull;
  }

  /** A cluster's box holds whole bodies, which may be far wider than their centres lie apart. */
  private aimAtCenters(cluster: number, low: number, high: number): void {
    const { store } = this;
    const { box } = this.aim;
    const table = store.tableOf(cluster);
    box.setBox(Infinity, Infinity, Infinity, -Infinity, -Infinity, -Infinity, table.axes === 3);
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      body.readMatched(store.arena, table, cluster, lane, true);
      box.include(body);
    }
  }

  /**
   * Whether this pair of clusters is joined in the other order. A persistent world compares ids, as addresses change.
   */
  private hasMet(neighbour: number, cluster: number): boolean {
    const { arena, isPersistent } = this.store;
    if (this.other !== undefined) return false;
    return isPersistent ? firstIdOf(arena, neighbour) < firstIdOf(arena, cluster) : neighbour < cluster;
  }

  /** Joins some lanes of a cluster with one of the `neighbours`. The kernel takes the shorter side lane by lane. */
  private join(cluster: number, low: number, high: number, run: number): void {
    const { kernels } = this.store.arena;
    const { words } = this.neighbours;
    const neighbour = words[run + Run.cluster] & ~RunFlag.all;
    const theirLow = words[run + Run.low];
    const theirHigh = words[run + Run.high];
    const centers = +this.own.centers;
    const theirCenters = +(this.other ?? this.own).centers;
    const laterOnly = +(this.other === undefined && neighbour === cluster);
    if (countLanes(low, high) <= countLanes(theirLow, theirHigh)) {
      kernels.join(cluster, low, high, centers, neighbour, theirLow, theirHigh, theirCenters, laterOnly);
      this.addJoined(cluster, neighbour, false);
    } else {
      kernels.join(neighbour, theirLow, theirHigh, theirCenters, cluster, low, high, centers, laterOnly);
      this.addJoined(neighbour, cluster, true);
    }
  }

  private addJoined(cluster: number, neighbour: number, isSwapped: boolean): void {
    const { arena } = this.store;
    const { scratchI32 } = arena;
    const pairedLow = scratchI32[Scratch.lanes];
    const pairedHigh = scratchI32[Scratch.lanes + 1];
    for (
      let lane = nextLane(pairedLow, pairedHigh, 0);
      lane < Limit.lanes;
      lane = nextLane(pairedLow, pairedHigh, lane + 1)
    ) {
      const id = idAt(arena, cluster, lane);
      const low = scratchI32[Scratch.partners + lane * 2];
      const high = scratchI32[Scratch.partners + lane * 2 + 1];
      for (let partner = nextLane(low, high, 0); partner < Limit.lanes; partner = nextLane(low, high, partner + 1)) {
        const partnerId = idAt(arena, neighbour, partner);
        if (partnerId === id) continue;
        const swaps = this.other === undefined ? partnerId < id : isSwapped !== this.isReversed;
        this.firsts.push(swaps ? partnerId : id);
        this.seconds.push(swaps ? id : partnerId);
      }
    }
  }
}

export function forEachPair(
  store: Store,
  own: Filter,
  other: Filter | undefined,
  handler: (a: number, b: number) => void,
): void {
  const foundAt = store.clock.read();
  const finder = new PairFinder(store, own, other);
  const isAlive = (id: number): boolean => store.findSurvivor(id, foundAt) !== 0;
  if (!finder.findAll()) {
    forEachDensePair(store, own, other, (first, second) => {
      if (store.clock.now === foundAt || (isAlive(first) && isAlive(second))) handler(first, second);
    });
    return;
  }
  const { firsts, seconds } = finder;
  for (let index = 0; index < firsts.length; index++) {
    const first = firsts.ids[index];
    const second = seconds.ids[index];
    // Two entities that each pass both filters were found both ways round.
    if (first > second && finder.has(second, first)) continue;
    if (store.clock.now === foundAt || (isAlive(first) && isAlive(second))) handler(first, second);
  }
}
