// How each type of column is read. Single reads, `fill` and `update` all come through here.

import { ColumnType } from '../../../layout/clusters';
import { column, originOf, pointer } from './memory';

/** One lane's value as it is stored. With a constant `type`, the compiler leaves only the load. */
export function decode(type: i32, values: usize, lane: usize): f64 {
  if (type === ColumnType.f64) return load<f64>(values + lane * 8);
  if (type <= ColumnType.lattice) return <f64>load<f32>(values + lane * 4);
  if (type === ColumnType.i32) return <f64>load<i32>(values + lane * 4);
  if (type === ColumnType.u32) return <f64>load<u32>(values + lane * 4);
  if (type === ColumnType.i16) return <f64>load<i16>(values + lane * 2);
  if (type === ColumnType.u16) return <f64>load<u16>(values + lane * 2);
  return type === ColumnType.i8 ? <f64>load<i8>(values + lane) : <f64>load<u8>(values + lane);
}

/** One lane's value in world units. `axis` is that of a coordinate, or -1. */
export function readNumber(cluster: i32, lane: i32, type: i32, offset: i32, axis: i32): f64 {
  const value = decode(type, column(pointer(cluster), offset), <usize>lane);
  return type === ColumnType.lattice && axis >= 0 ? value + originOf(pointer(cluster), axis) : value;
}
