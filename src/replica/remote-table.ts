// A table as its packets describe it.

import { Order, WIRE_TYPE_BITS, WireType } from '../../query/interest/wire/format.js';
import { fromSteps } from '../../query/interest/wire/prediction.js';
import type { ReplicaValue } from './entity-types.js';
import { type Reader, refuse } from './reader.js';

export interface RemoteColumn {
  readonly name: string;
  readonly type: WireType;
  /** 0 unless the column is stepped. */
  readonly step: number;
}

export interface RemoteTable {
  readonly name: string;
  readonly axes: number;
  readonly isBox: boolean;
  /** Whether it has a tolerance, so that its entities go on moving between changes. */
  readonly drifts: boolean;
  /** The coordinates, then the other stepped columns, then the rest. */
  readonly columns: readonly RemoteColumn[];
  readonly coordinateCount: number;
  readonly steppedCount: number;
}

export function readColumns(reader: Reader): RemoteColumn[] {
  let step = 0;
  return Array.from({ length: reader.count(Order.small) }, () => {
    const name = reader.string();
    const type: WireType = reader.bits(WIRE_TYPE_BITS);
    if (type === WireType.stepped && reader.flag()) step = reader.f64();
    const hasBadStep = type === WireType.stepped && !(step > 0 && step < Infinity);
    if (hasBadStep || name === 'id' || name === '__proto__') refuse(`its description of '${name}' makes no sense`);
    return { name, type, step: type === WireType.stepped ? step : 0 };
  });
}

export function readTable(reader: Reader): RemoteTable {
  const name = reader.string();
  const [is3D, isBox, drifts, isPlaceless] = [reader.flag(), reader.flag(), reader.flag(), reader.flag()];
  const columns = readColumns(reader);
  const axes = is3D ? 3 : 2;
  const coordinateCount = isPlaceless ? 0 : isBox ? axes * 2 : axes;
  const steppedCount = columns.filter(({ step }) => step > 0).length;
  if (steppedCount < coordinateCount || columns.slice(steppedCount).some(({ step }) => step > 0)) {
    refuse(`its description of table '${name}' makes no sense`);
  }
  return { name, axes, isBox, drifts, columns, coordinateCount, steppedCount };
}

/** Whether an entity's object can go on being used under the second description. */
export function isSameTable(first: RemoteTable, second: RemoteTable): boolean {
  const { name, columns } = first;
  return (
    name === second.name &&
    columns.length === second.columns.length &&
    columns.every((column, index) => column.name === second.columns[index].name)
  );
}

/** Reads a value that was written whole, with no prediction. */
export function readValue(reader: Reader, { type, step }: RemoteColumn): ReplicaValue {
  switch (type) {
    case WireType.stepped: {
      const steps = reader.steps(0, Order.value);
      return Number.isNaN(steps) ? reader.unrounded : fromSteps(steps, step);
    }
    case WireType.unsigned:
      return reader.unsigned(Order.value);
    case WireType.signed:
      return reader.signed(Order.value);
    case WireType.f32:
      return reader.f32();
    case WireType.f64:
      return reader.f64();
    case WireType.bool:
      return reader.flag();
    case WireType.string:
      return reader.string();
    case WireType.bytes:
      return reader.blob();
  }
}
