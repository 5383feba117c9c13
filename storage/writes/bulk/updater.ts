// Runs `update` over a whole table or over a cursor's matches.

import { checkFunction, show } from '../../base/checks.js';
import { fail } from '../../base/errors.js';
import { Cluster, Run } from '../../layout/clusters.js';
import { RunList } from '../../layout/lanes.js';
import type { Archetype } from '../../schema/archetype.js';
import type { Store } from '../../store.js';
import type { CommandQueue } from '../commands/commands.js';
import { Advance, type VelocityNames } from './advance.js';
import type { Batch } from './batch.js';
import type { LentBatch } from './lent-batch.js';
import { Update } from './update.js';

type Callback = (batch: never) => unknown;
type Shortcut = (batch: Batch) => boolean;

/** A game has a few dozen column lists at most; a program that makes up new ones must not fill memory with them. */
const MAX_KEPT_UPDATES = 256;

export class Updater {
  private readonly store: Store;
  private readonly commands: CommandQueue;
  private readonly kept = new Map<string, Update>();
  /** Updates cannot nest, so they all reuse these lists. `runsByTable` is by ordinal. */
  private readonly runs = new RunList();
  private readonly runsByTable: RunList[] = [];

  constructor(store: Store, commands: CommandQueue) {
    this.store = store;
    this.commands = commands;
    store.arena.onRelease.add(() => this.kept.clear());
  }

  advance(table: Archetype, velocities: VelocityNames, time: number): void {
    const { columns, callback, inPlace } = new Advance(this.store, table, velocities, time);
    const write = (): void => this.updateTable(table, columns, callback, inPlace);
    this.store.commits.runAdvance({ table, velocities, time }, write);
  }

  updateTable(table: Archetype, names: readonly string[], callback: Callback, shortcut?: Shortcut): void {
    const { store } = this;
    this.begin([table], names, callback);
    const startedAt = store.clock.read();
    const updatePart = (clusters: Int32Array): void => {
      this.listUnvisited(clusters, startedAt);
      store.withoutEviction(() => this.runInOrder(this.runs, names, callback, shortcut));
    };
    store.forEachPart(table, updatePart, false);
  }

  /**
   * The runs are fixed before the first batch, and a batch moves only its own entities, so each entity is visited
   * once. Unless the order matters, they are grouped by table to fill the batches.
   */
  updateRuns(
    tables: readonly Archetype[] | undefined,
    names: readonly string[],
    callback: Callback,
    takeRuns: (runs: RunList) => void,
    keepsOrder: boolean,
  ): void {
    this.begin(tables ?? [], names, callback);
    this.store.withoutEviction(() => {
      this.runs.length = 0;
      takeRuns(this.runs);
      if (this.store.realm !== undefined) this.dropGhosts();
      const groups = this.groupByTable(names);
      for (const runs of keepsOrder ? [this.runs] : groups) this.runInOrder(runs, names, callback);
    });
  }

  private dropGhosts(): void {
    const { runs, store } = this;
    const { words, length } = runs;
    runs.length = 0;
    for (let at = 0; at < length; at += Run.words) {
      const cluster = words[at + Run.cluster];
      if (!store.tableOf(cluster).isGhost) runs.push(cluster, words[at + Run.low], words[at + Run.high]);
    }
  }

  /** Leaves out the entities that an earlier part moved into these clusters, since they have been updated already. */
  private listUnvisited(clusters: Int32Array, startedAt: number): void {
    const { runs } = this;
    const { arrivals, arena, clock, spaces } = this.store;
    const { i32 } = arena;
    const isFirstPart = clock.now === startedAt;
    runs.length = 0;
    for (let index = 0; index < clusters.length; index++) {
      const cluster = clusters[index];
      if (spaces.of(cluster).parkedFrom !== undefined) continue;
      let low = i32[cluster + Cluster.occupancyLow];
      let high = i32[cluster + Cluster.occupancyHigh];
      if (!isFirstPart && arrivals.findAfter(cluster, clock.stampOf(startedAt))) {
        low &= ~arrivals.low;
        high &= ~arrivals.high;
      }
      if ((low | high) !== 0) runs.push(cluster, low, high);
    }
  }

  /** In order of appearance. It refuses a table that lacks a column, before any batch is written. */
  private groupByTable(names: readonly string[]): RunList[] {
    const { runsByTable, store } = this;
    const { words, length } = this.runs;
    const groups = new Set<RunList>();
    for (let at = 0; at < length; at += Run.words) {
      const table = store.tableOf(words[at + Run.cluster]);
      runsByTable[table.ordinal] ??= new RunList();
      const group = runsByTable[table.ordinal];
      if (!groups.has(group)) {
        this.updateFor(table, names);
        group.length = 0;
        groups.add(group);
      }
      group.push(words[at + Run.cluster], words[at + Run.low], words[at + Run.high]);
    }
    return [...groups];
  }

  private begin(tables: readonly Archetype[], names: readonly string[], callback: Callback): void {
    this.store.beginWrite();
    checkFunction(callback, 'update');
    if (!Array.isArray(names)) fail('INVALID_VALUE', `update needs an array of column names, got ${show(names)}`);
    for (const table of tables) this.updateFor(table, names);
  }

  private runInOrder(
    { words: runs, length }: RunList,
    names: readonly string[],
    callback: Callback,
    shortcut?: Shortcut,
  ): void {
    const { store } = this;
    for (let start = 0, end = 0; start < length; start = end) {
      const table = store.tableOf(runs[start + Run.cluster]);
      while (end < length && store.tableOf(runs[end + Run.cluster]) === table) end += Run.words;
      const update = this.updateFor(table, names);
      store.workspace.use('update', () =>
        update.run(runs, start, end, callback as (batch: LentBatch) => unknown, this.commands, shortcut),
      );
    }
  }

  private updateFor(table: Archetype, names: readonly string[]): Update {
    const key = `${table.ordinal}\0${names.join('\0')}`;
    let update = this.kept.get(key);
    if (update?.table !== table) {
      if (this.kept.size === MAX_KEPT_UPDATES) this.kept.clear();
      update = new Update(this.store, table, names);
      this.kept.set(key, update);
    }
    return update;
  }
}
