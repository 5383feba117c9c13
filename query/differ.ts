// Works out a poll by cluster. A lane that was visible, is in range, and has not been refilled holds an entity that
// stayed; all else is mask arithmetic. Only entities that changed lane are matched by id, so that it is not an event.

import { Global } from '../storage/globals.js';
import { clusterAt, countLanes, highBit, laneAt, lowBit, nextLane, Run, RunList } from '../storage/lanes.js';
import { AimFlag, Lane, Limit, Scratch } from '../storage/layout.js';
import { idAt, wordColumn } from '../storage/page.js';
import type { Store } from '../storage/store.js';
import { Births } from './births.js';
import { ClusterMap } from './cluster-map.js';
import { Delta, DeltaRow } from './delta.js';
import { capEnters } from './enter-cap.js';
import { IdCopier } from './id-copier.js';
import { RunFlag, Scan } from './scan.js';
import { NO_CLUSTER, Seen, type View } from './view.js';

/** Up to this many, a list is searched faster than it is indexed. */
const SHORT_LIST = 24;

export class Differ {
  private readonly store: Store;
  private readonly delta = new Delta();
  private readonly scan: Scan;
  private readonly copier: IdCopier;
  private readonly runs = new RunList();
  private readonly byCluster = new ClusterMap();
  /** Where each id is in `delta.left`, once a long list has to be searched. */
  private leftPositions: Map<number, number> | undefined = undefined;
  /** After a restore, when each entity that the view saw was born. */
  private seenBirths: Map<number, number> | undefined = undefined;

  constructor(store: Store) {
    this.store = store;
    this.scan = new Scan(store);
    this.copier = IdCopier.of(store.arena);
  }

  /** Brings the view up to date. */
  poll(view: View): Delta {
    const { store, delta } = this;
    const now = store.clock.read();
    delta.length = delta.left.length = 0;
    delta.since = view.polledAt;
    view.version = (view.version + 1) | 0;
    delta.isAfterRestore = store.clock.restoredAt > view.polledAt || store.clock.stampOf(view.polledAt) < 0;
    // Loading and upgrading cold cells change what there is to see without a write.
    const writtenAt = store.pager === undefined ? store.arena.f64[Global.writtenAt / 2] : now;
    if (view.isSettled && writtenAt <= view.polledAt && !delta.isAfterRestore) {
      view.polledAt = now;
      return delta;
    }

    this.gather(view, view.isSettled && view.ranges.length === 1 && !delta.isAfterRestore);
    const hasNewcomers = this.compare(view);
    view.knowsLanes = true;
    const hasLeavers = delta.left.length > 0;
    this.seenBirths = delta.isAfterRestore ? view.births?.byId(store, view) : undefined;
    delta.mayHaveEntered = hasNewcomers;
    if (hasNewcomers) this.admitNewcomers(view);
    view.isSettled = !(hasNewcomers && view.maxEnters < Infinity && capEnters(store, view, delta));
    if (hasNewcomers || hasLeavers) view.remember(this.copier, delta);
    if (store.clock.mayRewind && (hasNewcomers || hasLeavers || view.births === undefined)) {
      view.births ??= new Births();
      view.births.record(store, view);
    }
    view.polledAt = now;
    return delta;
  }

  /** Makes a row for each cluster in range, with the lanes that may stay. If `isStill`, those are left untested. */
  private gather({ ranges, forcedIds }: View, isStill: boolean): void {
    const { delta, runs } = this;
    const isIndexed = ranges.length > 1 || forcedIds.length > 1;
    if (isIndexed) this.byCluster.reset(0);
    for (let index = 0; index < ranges.length; index++) {
      runs.length = 0;
      ranges[index].aim.hint = AimFlag.polls;
      this.scan.collect(ranges[index].aim, ranges[index].filter, runs, !isStill);
      const { words } = runs;
      for (let at = 0; at < runs.length; at += Run.words) {
        const cluster = words[at + Run.cluster] & ~RunFlag.all;
        if (isIndexed)
          this.addLanes(
            this.indexedRow(cluster, words[at + Run.cluster] & RunFlag.untested),
            DeltaRow.visible,
            words[at + Run.low],
            words[at + Run.high],
          );
        else delta.addRow(cluster, words[at + Run.cluster] & RunFlag.all, words[at + Run.low], words[at + Run.high]);
      }
    }
    for (let index = 0; index < forcedIds.length; index++) {
      const location = this.store.directory.find(forcedIds[index]);
      if (location === 0) continue;
      const row = isIndexed ? this.indexedRow(clusterAt(location), 0) : this.searchedRow(clusterAt(location));
      this.addLanes(row, DeltaRow.forced, lowBit(laneAt(location)), highBit(laneAt(location)));
    }
  }

  private indexedRow(cluster: number, flags: number): number {
    const known = this.byCluster.get(cluster);
    if (known >= 0) return known;
    this.byCluster.add(cluster, this.delta.length);
    return this.delta.addRow(cluster, flags, 0, 0);
  }

  private searchedRow(cluster: number): number {
    const { rows, length } = this.delta;
    for (let row = 0; row < length; row += DeltaRow.words) if (rows[row + DeltaRow.cluster] === cluster) return row;
    return this.delta.addRow(cluster, 0, 0, 0);
  }

  private addLanes(row: number, field: DeltaRow, low: number, high: number): void {
    this.delta.rows[row + field] |= low;
    this.delta.rows[row + field + 1] |= high;
  }

  /** Fills in who stayed and who left, and leaves all others in range under `entered`. True if there are any such. */
  private compare(view: View): boolean {
    const { delta } = this;
    const { arrivals, changes, clock, arena } = this.store;
    const { rows } = delta;
    const { entries } = view;
    const since = clock.stampOf(view.polledAt);
    const allChanged = delta.isAfterRestore ? -1 : 0;
    const allArrived = view.knowsLanes ? allChanged : -1;
    let newcomers = 0;
    let expected = 0;
    let isIndexed = false;
    for (let row = 0; row < delta.length; row += DeltaRow.words) {
      const cluster = rows[row + DeltaRow.cluster];
      // Clusters mostly come in the same order as last time.
      let entry = expected;
      if (entry >= view.entriesLength || entries[entry + Seen.cluster] !== cluster) {
        entry = this.findEntry(view, cluster, isIndexed);
        isIndexed = true;
      }
      const seenLow = entry < 0 ? 0 : entries[entry + Seen.low];
      const seenHigh = entry < 0 ? 0 : entries[entry + Seen.high];
      arrivals.findAfter(cluster, since);
      changes.findAfter(cluster, since);
      const arrivedLow = arrivals.low | allArrived;
      const arrivedHigh = arrivals.high | allArrived;
      let low = rows[row + DeltaRow.visible];
      let high = rows[row + DeltaRow.visible + 1];
      if (rows[row + DeltaRow.flags] & RunFlag.untested) {
        const writtenLow = low & (arrivedLow | changes.low);
        const writtenHigh = high & (arrivedHigh | changes.high);
        low &= seenLow & ~writtenLow;
        high &= seenHigh & ~writtenHigh;
        if ((writtenLow | writtenHigh) !== 0) {
          arena.kernels.match(cluster, writtenLow, writtenHigh, rows[row + DeltaRow.flags] & RunFlag.contained);
          low |= arena.scratchI32[Scratch.lanes];
          high |= arena.scratchI32[Scratch.lanes + 1];
        }
      }
      low |= rows[row + DeltaRow.forced];
      high |= rows[row + DeltaRow.forced + 1];
      const stayedLow = seenLow & low & ~arrivedLow;
      const stayedHigh = seenHigh & high & ~arrivedHigh;
      rows[row + DeltaRow.visible] = low;
      rows[row + DeltaRow.visible + 1] = high;
      rows[row + DeltaRow.entered] = low ^ stayedLow;
      rows[row + DeltaRow.entered + 1] = high ^ stayedHigh;
      rows[row + DeltaRow.changed] = (changes.low | allChanged) & low;
      rows[row + DeltaRow.changed + 1] = (changes.high | allChanged) & high;
      rows[row + DeltaRow.arrived] = arrivedLow;
      rows[row + DeltaRow.arrived + 1] = arrivedHigh;
      newcomers |= (low ^ stayedLow) | (high ^ stayedHigh);
      if (entry < 0) continue;
      if (stayedLow !== seenLow || stayedHigh !== seenHigh)
        this.addLeavers(view, entry, seenLow ^ stayedLow, seenHigh ^ stayedHigh);
      entries[entry + Seen.cluster] = ~cluster;
      expected = entry + Seen.words;
    }

    // The loop above marked each entry that it met by inverting its cluster.
    for (let entry = 0; entry < view.entriesLength; entry += Seen.words) {
      const cluster = entries[entry + Seen.cluster];
      if (cluster < 0) entries[entry + Seen.cluster] = ~cluster;
      else this.addLeavers(view, entry, entries[entry + Seen.low], entries[entry + Seen.high]);
    }
    return newcomers !== 0;
  }

  /** -1 if the cluster had no visible lane. */
  private findEntry({ entries, entriesLength }: View, cluster: number, isIndexed: boolean): number {
    if (entriesLength <= SHORT_LIST * Seen.words) {
      for (let entry = 0; entry < entriesLength; entry += Seen.words)
        if (entries[entry + Seen.cluster] === cluster) return entry;
      return -1;
    }
    if (!isIndexed) {
      this.byCluster.reset(entriesLength / Seen.words);
      for (let entry = 0; entry < entriesLength; entry += Seen.words) {
        if (entries[entry + Seen.cluster] > NO_CLUSTER) this.byCluster.add(entries[entry + Seen.cluster], entry);
      }
    }
    return this.byCluster.get(cluster);
  }

  private addLeavers({ entries, ids }: View, entry: number, low: number, high: number): void {
    const seenLow = entries[entry + Seen.low];
    const seenHigh = entries[entry + Seen.high];
    for (let lane = nextLane(low, high, 0); lane < Limit.lanes; lane = nextLane(low, high, lane + 1)) {
      const rank = countLanes(seenLow & ((lowBit(lane) - 1) | 0), lane < 32 ? 0 : seenHigh & ((highBit(lane) - 1) | 0));
      this.delta.left.push(ids[entries[entry + Seen.firstId] + rank]);
    }
  }

  /** Of the entities in a lane that was not visible, some only changed lane, and some are not near enough to enter. */
  private admitNewcomers(view: View): void {
    const { delta, store } = this;
    const { rows } = delta;
    const hasMargin = view.ranges.some((range) => range.enterRadius !== range.aim.core.radius);
    for (let row = 0; row < delta.length; row += DeltaRow.words) {
      const cluster = rows[row + DeltaRow.cluster];
      let low = rows[row + DeltaRow.entered];
      let high = rows[row + DeltaRow.entered + 1];
      if ((low | high) === 0) continue;
      const arrivedLow = delta.left.length === 0 ? 0 : low & rows[row + DeltaRow.arrived];
      const arrivedHigh = delta.left.length === 0 ? 0 : high & rows[row + DeltaRow.arrived + 1];
      for (
        let lane = nextLane(arrivedLow, arrivedHigh, 0);
        lane < Limit.lanes;
        lane = nextLane(arrivedLow, arrivedHigh, lane + 1)
      ) {
        if (!this.cancelLeave(cluster, lane)) continue;
        low &= ~lowBit(lane);
        high &= ~highBit(lane);
      }
      rows[row + DeltaRow.changed] &= ~low;
      rows[row + DeltaRow.changed + 1] &= ~high;

      let farLow = hasMargin ? low & ~rows[row + DeltaRow.forced] : 0;
      let farHigh = hasMargin ? high & ~rows[row + DeltaRow.forced + 1] : 0;
      for (let index = 0; index < view.ranges.length && (farLow | farHigh) !== 0; index++) {
        const { aim, filter, enterRadius } = view.ranges[index];
        if (!filter.hasTable(store.tableOf(cluster))) continue;
        aim.load(store.arena, filter);
        store.arena.scratchF64[Scratch.aimRadius / 2] = enterRadius;
        store.arena.kernels.match(cluster, farLow, farHigh, 0);
        farLow &= ~store.arena.scratchI32[Scratch.lanes];
        farHigh &= ~store.arena.scratchI32[Scratch.lanes + 1];
      }
      rows[row + DeltaRow.entered] = low & ~farLow;
      rows[row + DeltaRow.entered + 1] = high & ~farHigh;
      rows[row + DeltaRow.visible] &= ~farLow;
      rows[row + DeltaRow.visible + 1] &= ~farHigh;
    }
    this.leftPositions = undefined;
  }

  /** If the lane's entity was seen in another lane, takes it off the leavers. */
  private cancelLeave(cluster: number, lane: number): boolean {
    const { store, delta } = this;
    const { left } = delta;
    const { ids } = left;
    const id = idAt(store.arena, cluster, lane);
    let position = left.length - 1;
    if (this.leftPositions === undefined && left.length <= SHORT_LIST * 2) {
      while (position >= 0 && ids[position] !== id) position--;
    } else {
      this.leftPositions ??= new Map(Array.from(ids.subarray(0, left.length), (leaver, index) => [leaver, index]));
      position = this.leftPositions.get(id) ?? -1;
    }
    if (position < 0 || store.wasBornAfter(cluster, lane, delta.since)) return false;
    const { i32 } = store.arena;
    if (this.seenBirths && this.seenBirths.get(id) !== i32[wordColumn(i32, cluster, Lane.bornAt) + lane]) return false;
    ids[position] = ids[--left.length];
    this.leftPositions?.set(ids[position], position);
    return true;
  }
}
