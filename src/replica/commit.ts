// Applies a patch to a replica's entities, which cannot fail, and lists what its callbacks are to be told.

import { Motion } from '../../query/interest/wire/format.js';
import type { ChangeDetails, Mirror, Moment, Values } from './mirror.js';
import { type LeaveReason, type Patch, Staged } from './patch.js';
import { isSameTable } from './remote-table.js';

function hasKeys(object: object): boolean {
  for (const _ in object) return true;
  return false;
}

export class Commit {
  readonly left: { readonly mirror: Mirror; readonly reason: LeaveReason }[] = [];
  readonly entered: Mirror[] = [];
  /** Filled only for a replica that has `onChange`. */
  readonly changed: Mirror[] = [];
  readonly details: ChangeDetails<Values>[] = [];
  /** Those that the packet speaks of. A value that changed and changed back may be sent, and is no change. */
  private readonly touched: Mirror[] = [];
  private readonly mirrors: Map<number, Mirror>;
  private readonly moment: Moment;
  private readonly reportsChanges: boolean;

  constructor(mirrors: Map<number, Mirror>, moment: Moment, reportsChanges: boolean) {
    this.mirrors = mirrors;
    this.moment = moment;
    this.reportsChanges = reportsChanges;
  }

  apply(patch: Patch): void {
    const { mirrors, moment } = this;
    for (const [id, reason] of patch.left) this.remove(id, reason);
    if (moment.tick < moment.tickBefore) for (const mirror of mirrors.values()) mirror.markPosition(moment.tick);
    for (const [mirror, space] of patch.jumps) mirror.space = space;
    this.applyChanges(patch);
    for (const { table, mirrors: members } of patch.rosters.values()) if (table.drifts) this.extrapolate(members);
    this.applyPrivateValues(patch);
    for (const [id, { mirror, ordinal }] of patch.entered) {
      const before = mirrors.get(id);
      if (before !== undefined && isSameTable(before.table, mirror.table)) this.takeOver(mirror, before);
      else {
        this.remove(id, 'unseen');
        this.entered.push(mirror);
      }
      mirrors.set(id, mirror);
      patch.rosters.get(ordinal)?.mirrors.push(mirror);
    }
    for (const mirror of this.touched) {
      const previous = mirror.previous as Partial<Values>;
      if (hasKeys(previous) || mirror.isTeleported || patch.entered.has(mirror.values.id)) {
        this.changed.push(mirror);
        this.details.push({ previous, teleported: mirror.isTeleported });
      }
      mirror.previous = undefined;
      mirror.isTeleported = false;
    }
  }

  private remove(id: number, reason: LeaveReason): void {
    const mirror = this.mirrors.get(id);
    if (mirror === undefined) return;
    this.left.push({ mirror, reason });
    this.mirrors.delete(id);
  }

  private noteChanged(mirror: Mirror): void {
    if (!this.reportsChanges || mirror.previous !== undefined) return;
    mirror.previous = {};
    this.touched.push(mirror);
  }

  private applyChanges({ changed, numbers, fields }: Patch): void {
    const { moment } = this;
    let record = 0;
    let field = 0;
    for (const mirror of changed) {
      const { pairs, table } = mirror;
      const motion: Motion = numbers[record + Staged.motion];
      this.noteChanged(mirror);
      for (let at = 0; at < pairs.length; at++) pairs[at] = numbers[record + Staged.pairs + at];
      if (motion !== Motion.none) {
        mirror.span = Math.max(moment.time - mirror.correctedAt, 1);
        mirror.correctedAt = moment.time;
        mirror.isTeleported = motion === Motion.teleport;
        const delay = numbers[record + Staged.delay];
        mirror.move(moment, delay === 0 ? moment.timeBefore - mirror.sentAt : delay - 1);
        mirror.isTeleported &&= this.reportsChanges;
      }
      for (let column = table.coordinateCount; column < table.steppedCount; column++) {
        if (numbers[record + Staged.hasFields] !== 0)
          mirror.set(table.columns[column].name, mirror.valueOfPair(column));
      }
      for (; field < numbers[record + Staged.fieldsEnd]; field++) mirror.set(fields[field].name, fields[field].value);
      mirror.sentAt = moment.time;
      record += Staged.pairs + pairs.length;
    }
  }

  private extrapolate(mirrors: readonly Mirror[]): void {
    for (const mirror of mirrors) {
      if (!mirror.hasDrifted(this.moment.time)) continue;
      this.noteChanged(mirror);
      mirror.move(this.moment, 0);
    }
  }

  private applyPrivateValues({ privateUpdates, entered }: Patch): void {
    for (const { mirror, columns, values } of privateUpdates) {
      if (!entered.has(mirror.values.id)) this.noteChanged(mirror);
      for (const { name } of mirror.privateColumns.slice(columns.length)) mirror.set(name, undefined);
      mirror.privateColumns = columns;
      values.forEach((value, index) => {
        if (value !== undefined) mirror.set(columns[index].name, value);
      });
    }
  }

  /** An entity that stays in view across a whole packet keeps its object. */
  private takeOver(mirror: Mirror, before: Mirror): void {
    const { values } = mirror;
    mirror.values = before.values;
    mirror.trail = before.trail;
    this.noteChanged(mirror);
    // A whole packet does not say whether the entity teleported, so `sample` must not cross its move.
    mirror.isTeleported = true;
    mirror.move(this.moment, 0);
    mirror.isTeleported = this.reportsChanges && mirror.space !== before.space;
    for (const { name } of before.privateColumns) if (!Object.hasOwn(values, name)) mirror.set(name, undefined);
    for (const [name, value] of Object.entries(values)) mirror.set(name, value);
  }
}
