// One entity of a replica: the object that the user sees, and what decoding its next change needs.

import { extrapolate, fromSteps, Pair } from '../../query/interest/wire/prediction.js';
import { middleOf } from '../../storage/base/intervals.js';
import type { ReplicaValue } from './entity-types.js';
import type { RemoteColumn, RemoteTable } from './remote-table.js';
import { type Position, Trail } from './trail.js';

export type Values = { id: number } & Record<string, ReplicaValue>;

/** What `onChange` is told. */
export interface ChangeDetails<Entity> {
  /** The old values of what changed. A private field that has just arrived has `undefined`. */
  readonly previous: Partial<Entity>;
  /** Whether the entity jumped to its position, and did not travel there. */
  readonly teleported: boolean;
}

/** When a packet was encoded. */
export interface Moment {
  /** `world.ticks`, at this packet and at the one before. */
  readonly tick: number;
  readonly tickBefore: number;
  /** Ticks since the last whole packet, which never go back, at the same two packets. */
  readonly time: number;
  readonly timeBefore: number;
}

const NO_COLUMNS: readonly RemoteColumn[] = [];
const position: Position = { x: 0.5, y: 0.5, z: 0.5 };
const coordinates = new Float64Array(6);

export class Mirror {
  readonly table: RemoteTable;
  values: Values;
  /** The name of its space, which is empty if it has no place. */
  space: string;
  readonly pairs: Float64Array;
  /** In a table with a tolerance: when the coordinates were last sent, and how many ticks after the time before. */
  correctedAt = 0;
  span = 1;
  /** When it entered, or its last change was sent. */
  sentAt = 0;
  /** The private fields that it has. */
  privateColumns = NO_COLUMNS;
  /** The last patch that read a change of it. */
  readBy: object | undefined = undefined;
  /** While a packet is applied to a replica with `onChange`, the old values of what has changed. */
  previous: Record<string, ReplicaValue | undefined> | undefined = undefined;
  isTeleported = false;
  /** Made when it first moves. */
  trail: Trail | undefined = undefined;

  constructor(table: RemoteTable, id: number, space: string) {
    this.space = space;
    this.table = table;
    this.values = { id };
    this.pairs = new Float64Array(table.steppedCount * Pair.length);
  }

  /** The value that a stepped column's pair stands for. */
  valueOfPair(column: number): number {
    const steps = this.pairs[column * Pair.length];
    return Number.isNaN(steps)
      ? this.pairs[column * Pair.length + 1]
      : fromSteps(steps, this.table.columns[column].step);
  }

  /** `undefined` removes a private field. */
  set(name: string, value: ReplicaValue | undefined): void {
    const { values, previous } = this;
    const old = Object.hasOwn(values, name) ? values[name] : undefined;
    if (Object.is(old, value)) return;
    if (previous !== undefined) previous[name] = old;
    if (value === undefined) delete values[name];
    else values[name] = value;
  }

  /** Whether extrapolation takes it anywhere new by `time`. */
  hasDrifted(time: number): boolean {
    const { columns, coordinateCount } = this.table;
    for (let column = 0; column < coordinateCount; column++) {
      const isMoving = this.pairs[column * Pair.length + 1] !== 0;
      if (isMoving && this.coordinateAt(column, time) !== this.values[columns[column].name]) return true;
    }
    return false;
  }

  /** Gives the object the coordinates of the pairs. The old ones held until `delay` ticks before the last packet. */
  move({ tick, tickBefore, time }: Moment, delay: number): void {
    const { values, previous } = this;
    const { columns, coordinateCount, isBox, axes } = this.table;
    if (coordinateCount === 0) return;
    this.trail ??= new Trail();
    // A second packet in one tick must not stretch the move back over the rest that came before it.
    const heldUntil = Math.min(tickBefore - delay, tick - 1);
    if (heldUntil > this.trail.lastTick) this.trail.add(heldUntil, this.center(position), false);
    for (let column = 0; column < coordinateCount; column++) coordinates[column] = this.coordinateAt(column, time);
    if (isBox || previous !== undefined) {
      for (let column = 0; column < coordinateCount; column++) this.set(columns[column].name, coordinates[column]);
    } else {
      // Several times faster than by a computed name.
      values.x = coordinates[0];
      values.y = coordinates[1];
      if (axes === 3) values.z = coordinates[2];
    }
    this.markPosition(tick);
  }

  markPosition(tick: number): void {
    this.trail?.add(tick, this.center(position), this.isTeleported);
  }

  center(out: Position): Position {
    const values = this.values as Record<string, number>;
    const { isBox, axes } = this.table;
    out.x = isBox ? middleOf(values.minX, values.maxX) : values.x;
    out.y = isBox ? middleOf(values.minY, values.maxY) : values.y;
    out.z = axes === 2 ? 0 : isBox ? middleOf(values.minZ, values.maxZ) : values.z;
    return out;
  }

  private coordinateAt(column: number, time: number): number {
    const { pairs, table } = this;
    if (!table.drifts || Number.isNaN(pairs[column * Pair.length])) return this.valueOfPair(column);
    return fromSteps(
      extrapolate(pairs, column * Pair.length, time - this.correctedAt, this.span),
      table.columns[column].step,
    );
  }
}
