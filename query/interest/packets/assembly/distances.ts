// Measures how far each entry of a roster is from the observer or its nearest eye, for rates and budgets.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { isYes, No, Yes } from '../../../../storage/kernels/assembly/common/vectors';
import { Copy, Desk, Eye, Gathered, Group, Plan } from '../layout';
import { gathered, given, stepsOf } from './memory';

/** While an eye is within this many steps of the origin, a difference of two i32 that wraps is still over 2^30. */
const MOST_USUAL_STEPS: f64 = 2 ** 29;

function eyeAt(index: i32): usize {
  return pointer(given(Desk.eyes) + index * Eye.words);
}

function gapAlong(groups: usize, axis: i32, maxima: i32, point: f64): f64 {
  return point - min(max(point, <f64>stepsOf(groups, axis)), <f64>stepsOf(groups, maxima + axis));
}

/** For any body and any eye. */
function measureOne(plan: usize, groups: usize, eye: usize): f32 {
  if (stepsOf(groups, 0) === Group.wide) return 0;
  const axes = get<i32>(plan, Plan.axes);
  const isBox = get<i32>(plan, Plan.coordinateCount) > axes;
  const maxima = isBox ? axes : 0;
  const x = gapAlong(groups, 0, maxima, get<f64>(eye, Eye.x));
  const y = gapAlong(groups, 1, maxima, get<f64>(eye, Eye.y));
  const z = get<f64>(eye, Eye.weightOfZ) > 0 ? gapAlong(groups, 2, maxima, get<f64>(eye, Eye.z)) : 0;
  return <f32>(sqrt(x * x + y * y + z * z) - (isBox ? 0 : <f64>stepsOf(groups, axes)));
}

function groupsAt(copies: usize, index: i32): usize {
  return pointer(get<i32>(copies, index) + Copy.groups);
}

/** The squares of four gaps to a point, of which `whole` has the whole steps and `rest` the fraction. */
function squaresOf(steps: v128, whole: v128, rest: v128): v128 {
  const gaps = f32x4.sub(f32x4.convert_i32x4_s(i32x4.sub(steps, whole)), rest);
  return f32x4.mul(gaps, gaps);
}

function sphereRadius(copies: usize, index: i32): i32 {
  return get<i32>(groupsAt(copies, index), 3);
}

function wholeOf(eye: usize, axis: i32): v128 {
  return i32x4.splat(<i32>get<f64>(eye, axis));
}

function restOf(eye: usize, axis: i32): v128 {
  return f32x4.splat(<f32>(get<f64>(eye, axis) - trunc(get<f64>(eye, axis))));
}

/** `measureOne` for circles or spheres, four at a time. Unless it is the first eye, it keeps any nearer result. */
function measureBalls<Is3D>(eye: usize, isFirst: bool): void {
  const copies = gathered(Gathered.copy);
  const xs = gathered(Gathered.values);
  const ys = gathered(Gathered.values + 1);
  const thirds = gathered(Gathered.values + 2);
  const target = gathered(Gathered.distance);
  const end = pointer(given(Desk.length));
  const wholeX = wholeOf(eye, Eye.x);
  const wholeY = wholeOf(eye, Eye.y);
  const wholeZ = wholeOf(eye, Eye.z);
  const restX = restOf(eye, Eye.x);
  const restY = restOf(eye, Eye.y);
  const restZ = restOf(eye, Eye.z);
  const weightOfZ = f32x4.splat(<f32>get<f64>(eye, Eye.weightOfZ));
  let at: usize = 0;
  do {
    const x = v128.load(xs + at);
    let squares = f32x4.add(squaresOf(x, wholeX, restX), squaresOf(v128.load(ys + at), wholeY, restY));
    let radii = v128.load(thirds + at);
    if (isYes<Is3D>()) {
      squares = f32x4.add(squares, f32x4.mul(squaresOf(radii, wholeZ, restZ), weightOfZ));
      radii = i32x4(
        sphereRadius(copies + at, 0),
        sphereRadius(copies + at, 1),
        sphereRadius(copies + at, 2),
        sphereRadius(copies + at, 3),
      );
    }
    let distances = f32x4.sub(f32x4.sqrt(squares), f32x4.convert_i32x4_s(radii));
    distances = v128.andnot(distances, i32x4.eq(x, i32x4.splat(Group.wide)));
    if (!isFirst) distances = f32x4.pmin(distances, v128.load(target + at));
    v128.store(target + at, distances);
    at += 16;
  } while (at < end);
}

/** Fills `Gathered.distance`, after `gather`. */
export function measure(plan: usize): void {
  const length = given(Desk.length);
  const target = gathered(Gathered.distance);
  const axes = get<i32>(plan, Plan.axes);
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  if (coordinateCount === 0) {
    memory.fill(target, 0, pointer(length));
    return;
  }
  for (let eyeIndex = 0; eyeIndex < given(Desk.eyeCount); eyeIndex++) {
    const eye = eyeAt(eyeIndex);
    const most = max(max(abs(get<f64>(eye, Eye.x)), abs(get<f64>(eye, Eye.y))), abs(get<f64>(eye, Eye.z)));
    if (coordinateCount === axes && most < MOST_USUAL_STEPS) {
      if (axes === 3) measureBalls<Yes>(eye, eyeIndex === 0);
      else measureBalls<No>(eye, eyeIndex === 0);
      continue;
    }
    for (let index = 0; index < length; index++) {
      const distance = measureOne(plan, groupsAt(gathered(Gathered.copy), index), eye);
      put<f32>(target, index, eyeIndex === 0 ? distance : min(distance, get<f32>(target, index)));
    }
  }
}
