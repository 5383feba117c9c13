// Bodies and aims reach the 16-bit filter through this one rounding. It is monotone and off by half a step, so only
// a lane that nearly ties needs the f64 test.

import { Cluster } from '../../../layout/clusters';
import { cellsPerUnit, get } from './memory';

/** A cluster keeps its filter while its bodies lie within this many steps of its origin. */
export const BODY_RANGE: i32 = 9500;
/** Up to this radius, a clamped aim is still too far from every such body to touch it. */
export const RADIUS_RANGE: f64 = 23000;

export function stepsPerUnit(cluster: usize): f64 {
  return <f64>get<f32>(cluster, Cluster.stepsPerCell) * cellsPerUnit;
}

/** Adding this leaves a small f64, rounded to the nearest whole number, in its low 48 bits. */
export const ROUNDER: f64 = 1.5 * 2 ** 52;
export const MAX_STEPS: f64 = 32767;

function round(low: v128, high: v128): v128 {
  const rounder = f64x2.splat(ROUNDER);
  return v128.shuffle<i32>(f64x2.add(low, rounder), f64x2.add(high, rounder), 0, 2, 4, 6);
}

function clamp(steps: v128): v128 {
  return f64x2.max(f64x2.min(steps, f64x2.splat(MAX_STEPS)), f64x2.splat(-MAX_STEPS));
}

/** Four f64, already relative to the origin, as four i32 steps. */
export function quantize(low: v128, high: v128, scale: v128): v128 {
  return round(clamp(f64x2.mul(low, scale)), clamp(f64x2.mul(high, scale)));
}

/** `quantize` for values within a few cells, which cannot overflow 32 bits. */
export function quantizeNearby(low: v128, high: v128, scale: v128): v128 {
  return round(f64x2.mul(low, scale), f64x2.mul(high, scale));
}

/** `quantize` for two values, which it leaves in the first and the third i32. */
export function quantizePair(values: v128, scale: v128): v128 {
  return f64x2.add(clamp(f64x2.mul(values, scale)), f64x2.splat(ROUNDER));
}
