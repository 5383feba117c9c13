// Overlapping pairs when there are too many to list, as when thousands of bodies stand on one point.
//
// The bodies are copied to a private store, which the handler's writes cannot reach. Each body then queries that copy
// in order of id. So the pairs and their order are those of pairs.ts, and memory grows only with the number of bodies.

import { idAt, readBody } from '../../storage/entities/page.js';
import { Cluster, Limit, Run, RunFlag } from '../../storage/layout/clusters.js';
import { clusterAt, hasLane, laneAt, nextLane, RunList } from '../../storage/layout/lanes.js';
import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import { Arena, MAX_BYTES } from '../../storage/memory/arena.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import { checkSchema } from '../../storage/schema/schema.js';
import { Store } from '../../storage/store.js';
import { despawnAll, spawn } from '../../storage/writes/lifecycle.js';
import { IdList } from '../results/id-list.js';
import { everyRun } from '../scan/everywhere.js';
import { Scan } from '../scan/scan.js';
import { Aim } from '../shapes/aim.js';
import { Filter } from '../shapes/filter.js';

/** The categories in the copy: which of the two filters an entity passed. */
const enum Side {
  first = 1,
  second = 2,
}

/** A WebAssembly memory is slow to make and slow to be collected, so the next call reuses the last one's copy. */
const spareCopies = new WeakMap<Store, WeakRef<Store>>();
const geometry = new Float64Array(Limit.geometryColumns);

class DensePairs {
  private readonly store: Store;
  private readonly copy: Store;
  private readonly scan: Scan;
  private readonly aim = new Aim();
  private readonly runs = new RunList();
  private readonly firstIds = new IdList();

  constructor(store: Store, copy: Store) {
    this.store = store;
    this.copy = copy;
    this.scan = new Scan(copy);
  }

  forEach(own: Filter, other: Filter | undefined, visit: (a: number, b: number) => void): void {
    const { firstIds } = this;
    this.copyBodies(own, Side.first, other ?? own);
    if (other !== undefined) this.copyBodies(other, Side.second, other);
    firstIds.sort();

    const firsts = new Filter(this.copy.spaces.main, undefined, { any: Side.first }, own.centers);
    const seconds = new Filter(this.copy.spaces.main, undefined, { any: Side.second }, (other ?? own).centers);
    const partners = new IdList();
    const reversed = new IdList();
    for (const id of firstIds.ids.subarray(0, firstIds.length)) {
      this.findPartners(id, firsts, seconds, partners);
      if (other !== undefined) this.findPartners(id, seconds, firsts, reversed);
      // A pair that passes both ways round has come already, with its lower id first.
      const earlier = other === undefined ? partners : reversed;
      for (let index = 0, at = 0; index < partners.length; index++) {
        const partner = partners.ids[index];
        while (at < earlier.length && earlier.ids[at] < partner) at++;
        const isBothWays = at < earlier.length && earlier.ids[at] === partner;
        if (partner > id || (partner < id && !isBothWays)) visit(id, partner);
      }
    }
  }

  /** Lists, ascending, the entities on side `to` that overlap this one. It has none unless it is on side `from`. */
  private findPartners(id: number, from: Filter, to: Filter, partners: IdList): void {
    const { copy, aim, runs } = this;
    const location = copy.directory.find(id);
    const cluster = clusterAt(location);
    partners.length = runs.length = 0;
    if (!hasLane(...this.lanesPassing(copy, cluster, from), laneAt(location))) return;
    aim.box.readMatched(copy.arena, copy.tableOf(cluster), cluster, laneAt(location), from.centers);
    aim.kind = aim.box.isBall ? AimFlag.round : 0;
    this.scan.collect(aim, to, runs, true);
    const { words } = runs;
    for (let run = 0; run < runs.length; run += Run.words)
      partners.pushLanes(
        copy.arena,
        words[run + Run.cluster] & ~RunFlag.all,
        words[run + Run.low],
        words[run + Run.high],
      );
    partners.sort();
  }

  /** Copies the entities that pass `filter` and are not in the copy yet. */
  private copyBodies(filter: Filter, side: Side, second: Filter): void {
    const { store, copy } = this;
    everyRun(store, filter, (cluster, low, high) => {
      const [secondLow, secondHigh] = this.lanesPassing(store, cluster, second);
      for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
        const id = idAt(store.arena, cluster, lane);
        if (side === Side.first) this.firstIds.push(id);
        else if (copy.directory.find(id) !== 0) continue;
        this.copyBody(id, cluster, lane, side | (hasLane(secondLow, secondHigh, lane) ? Side.second : 0));
      }
      return true;
    });
    copy.clock.flushWrites();
  }

  private copyBody(id: number, cluster: number, lane: number, category: number): void {
    const { store, copy } = this;
    const source = store.tableOf(cluster);
    const target = this.tableLike(source);
    readBody(store.arena, source, cluster, lane, geometry);
    const values: Record<string, number> = { id, category };
    for (const { name, index } of target.geometry) values[name] = geometry[index];
    copy.row.putAll(target, values);
    spawn(copy, target);
  }

  /** The copy has one f64 table for each shape, which holds f32 geometry exactly too. */
  private tableLike({ schema: { shape } }: Archetype): Archetype {
    const { copy } = this;
    return copy.tables.find(({ name }) => name === shape) ?? copy.addTable(shape, checkSchema(shape, { shape }));
  }

  private lanesPassing(store: Store, cluster: number, filter: Filter): [low: number, high: number] {
    if (!filter.hasTable(store.tableOf(cluster))) return [0, 0];
    const { i32, scratchI32, kernels } = store.arena;
    this.aim.load(store.arena, filter);
    kernels.match(cluster, i32[cluster + Cluster.occupancyLow], i32[cluster + Cluster.occupancyHigh], 1);
    return [scratchI32[Scratch.lanes], scratchI32[Scratch.lanes + 1]];
  }
}

export function forEachDensePair(
  store: Store,
  own: Filter,
  other: Filter | undefined,
  visit: (a: number, b: number) => void,
): void {
  const copy = spareCopies.get(store)?.deref() ?? new Store(new Arena(store.arena.cellSize, MAX_BYTES));
  // A handler may call `pairs` again, which then needs a copy of its own.
  spareCopies.delete(store);
  new DensePairs(store, copy).forEach(own, other, visit);
  despawnAll(copy);
  spareCopies.set(store, new WeakRef(copy));
}
