// Writes a change for a replica whose pairs the encoder no longer has. They are the bits that `Change.writeAbsolute` writes.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Motion, Order } from '../../wire/format';
import { Copy, Desk, Entry, Group, Plan, Start } from '../layout';
import { append, appendSigned } from './bits';
import { GROUP_BYTES, stepsOf } from './memory';

/** Whether only stepped columns have changed since `synced`, and all of them fit the copy. */
export function canBeAbsolute(copy: usize, synced: i32): bool {
  return get<i32>(copy, Copy.fieldsChangedAt) <= synced && get<i32>(copy, Copy.groups) !== Group.wide;
}

/** Returns the position after the change. */
export function appendAbsolute(plan: usize, copy: usize, synced: i32, target: usize, start: u32): u32 {
  const groups = copy + pointer(Copy.groups);
  const axes = get<i32>(plan, Plan.axes);
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  const steppedCount = get<i32>(plan, Plan.steppedCount);
  const motion = get<i32>(copy, Copy.movedAt) > synced ? Motion.move : Motion.none;
  let position = append(target, start, <u64>(Start.absolute | (motion << 3)), Start.longBits);
  for (let column = 0; column < coordinateCount && motion === Motion.move; column++) {
    const anchor = Desk.anchor + 2 * (column < axes ? column : column - axes);
    const steps = stepsOf(groups, column);
    position = appendSigned(target, position, <i64>steps - <i64>get<f64>(0, anchor), Order.coordinate);
    put<f64>(0, anchor, <f64>steps);
  }
  for (let column = coordinateCount; column < get<i32>(plan, Plan.columnCount); column++) {
    position = append(target, position, <u64>(column < steppedCount), 1);
    if (column < steppedCount) position = appendSigned(target, position, <i64>stepsOf(groups, column), Order.value);
  }
  return position;
}

/** An absolute change leaves the replica's pairs at rest, which is in step if the copy's are too. */
export function stateAfterAbsolute(plan: usize, copy: usize): i32 {
  let lasts: u64 = 0;
  for (let group: usize = 0; group < get<usize>(plan, Plan.groupCount); group++) {
    lasts |= get<u64>(copy + group * GROUP_BYTES, Copy.groups + Group.lasts);
  }
  return lasts === 0 ? Entry.inStep : Entry.atRest;
}
