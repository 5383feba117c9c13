// Gathers what rates and budgets need of each entry of a roster: when its entity last changed, and how far that is from
// the observer or its nearest eye.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { isYes, No, Yes } from '../../../../storage/kernels/assembly/common/vectors';
import { Copy, Desk, Eye, Group, Plan } from '../layout';
import { copyOf, given, groupsOf, stepsOf, trackOf } from './memory';
import { firstWords, fourthWords, secondWords, thirdWords } from './transpose';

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

/** Fills `Desk.stamps`. */
export function gatherStamps(): void {
  const entries = pointer(given(Desk.entries));
  const stamps = pointer(given(Desk.stamps));
  for (let at: usize = 0, end = pointer(given(Desk.length)); at < end; at += 4) {
    store<i32>(stamps + at, get<i32>(copyOf(trackOf(load<i32>(entries + at))), Copy.changedAt));
  }
}

/** The squares of four gaps to a point, of which `whole` has the whole steps and `rest` the fraction. */
function squaresOf(steps: v128, whole: v128, rest: v128): v128 {
  const gaps = f32x4.sub(f32x4.convert_i32x4_s(i32x4.sub(steps, whole)), rest);
  return f32x4.mul(gaps, gaps);
}

function sphereRadius(copy: usize): i32 {
  return get<i32>(copy, Copy.groups + 3);
}

function wholeOf(eye: usize, axis: i32): v128 {
  return i32x4.splat(<i32>get<f64>(eye, axis));
}

function restOf(eye: usize, axis: i32): v128 {
  return f32x4.splat(<f32>(get<f64>(eye, axis) - trunc(get<f64>(eye, axis))));
}

/** `measureOne` for circles or spheres, four at a time. Unless it is the first eye, it keeps any nearer result. */
function measureBalls<Is3D>(eye: usize, isFirst: bool): void {
  const entries = pointer(given(Desk.entries));
  const stamps = pointer(given(Desk.stamps));
  const target = pointer(given(Desk.distances));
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
    const low = load<u64>(entries + at);
    const high = load<u64>(entries + at + 8);
    const copyA = copyOf(trackOf(<i32>low));
    const copyB = copyOf(trackOf(<i32>(low >> 32)));
    const copyC = copyOf(trackOf(<i32>high));
    const copyD = copyOf(trackOf(<i32>(high >> 32)));
    // A copy's stamp lies just before its first three values.
    const a = get<v128>(copyA, Copy.changedAt);
    const b = get<v128>(copyB, Copy.changedAt);
    const c = get<v128>(copyC, Copy.changedAt);
    const d = get<v128>(copyD, Copy.changedAt);
    v128.store(stamps + at, firstWords(a, b, c, d));
    const x = secondWords(a, b, c, d);
    let squares = f32x4.add(squaresOf(x, wholeX, restX), squaresOf(thirdWords(a, b, c, d), wholeY, restY));
    let radii = fourthWords(a, b, c, d);
    if (isYes<Is3D>()) {
      squares = f32x4.add(squares, f32x4.mul(squaresOf(radii, wholeZ, restZ), weightOfZ));
      radii = i32x4(sphereRadius(copyA), sphereRadius(copyB), sphereRadius(copyC), sphereRadius(copyD));
    }
    let distances = f32x4.sub(f32x4.sqrt(squares), f32x4.convert_i32x4_s(radii));
    distances = v128.andnot(distances, i32x4.eq(x, i32x4.splat(Group.wide)));
    if (!isFirst) distances = f32x4.pmin(distances, v128.load(target + at));
    v128.store(target + at, distances);
    at += 16;
  } while (at < end);
}

/**
 * Gives each entry of the roster on the `Desk` its stamp, and an f32 in `Desk.distances`. That counts steps. It is less
 * than 0 inside a ball, and 0 for a track that is wide or has no place.
 */
export function measure(planAddress: i32): void {
  const plan = pointer(planAddress);
  const length = given(Desk.length);
  const entries = pointer(given(Desk.entries));
  const target = pointer(given(Desk.distances));
  const axes = get<i32>(plan, Plan.axes);
  const coordinateCount = get<i32>(plan, Plan.coordinateCount);
  if (coordinateCount === 0) {
    memory.fill(target, 0, pointer(length));
    gatherStamps();
    return;
  }
  // The last vector must hold tracks too.
  for (let index = length; index & 3; index++) put<i32>(entries, index, get<i32>(entries, 0));
  for (let eyeIndex = 0; eyeIndex < given(Desk.eyeCount); eyeIndex++) {
    const eye = eyeAt(eyeIndex);
    const most = max(max(abs(get<f64>(eye, Eye.x)), abs(get<f64>(eye, Eye.y))), abs(get<f64>(eye, Eye.z)));
    if (coordinateCount === axes && most < MOST_USUAL_STEPS) {
      if (axes === 3) measureBalls<Yes>(eye, eyeIndex === 0);
      else measureBalls<No>(eye, eyeIndex === 0);
      continue;
    }
    if (eyeIndex === 0) gatherStamps();
    for (let index = 0; index < length; index++) {
      const distance = measureOne(plan, groupsOf(trackOf(get<i32>(entries, index))), eye);
      put<f32>(target, index, eyeIndex === 0 ? distance : min(distance, get<f32>(target, index)));
    }
  }
}
