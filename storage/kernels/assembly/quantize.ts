// Bodies and aims reach the 16-bit filter through this one rounding. It is monotone and off by little more than half
// a step, so only a lane that nearly ties needs the f64 test.

import { Cluster } from '../../layout';
import { cellsPerUnit, get } from './memory';

/** A cluster keeps its filter while its bodies lie within this many steps of its origin. */
export const BODY_RANGE: i32 = 9500;
/** Up to this radius, a clamped aim is still too far from every such body to touch it. */
export const RADIUS_RANGE: i32 = 23000;

export function stepsPerUnit(cluster: usize): f64 {
  return <f64>get<f32>(cluster, Cluster.stepsPerCell) * cellsPerUnit;
}

/** Four f64, already relative to the origin, as four i32 steps. */
export function quantize(low: v128, high: v128, scale: v128): v128 {
  const first = f32x4.demote_f64x2_zero(f64x2.mul(low, scale));
  const second = f32x4.demote_f64x2_zero(f64x2.mul(high, scale));
  return i32x4.trunc_sat_f32x4_s(f32x4.nearest(v128.shuffle<i64>(first, second, 0, 2)));
}
