// One cluster against the aim and the category filter in the scratch area.

import { Cluster, Lane } from '../../../layout/clusters';
import { AimFlag, Scratch } from '../../../layout/scratch';
import { answer, column, get, joinLanes, laneEnd, pointer, put, scratch } from '../common/memory';
import { bitsOf } from '../common/vectors';
import { overlap } from './overlap';
import { insidePlanes } from './planes';

/** All ones in each of four categories, or unions of them, that `any` and `all` let through. */
export function passesAnyAndAll(categories: v128): v128 {
  const all = i32x4.splat(get<i32>(scratch, Scratch.all));
  const hasAll = i32x4.eq(v128.and(categories, all), all);
  if (!(get<i32>(scratch, Scratch.aimFlags) & AimFlag.usesAny)) return hasAll;
  const any = v128.and(categories, i32x4.splat(get<i32>(scratch, Scratch.any)));
  return v128.andnot(hasAll, i32x4.eq(any, i32x4.splat(0)));
}

function passesAt(categories: usize): v128 {
  const values = v128.load(categories);
  const forbidden = v128.and(values, i32x4.splat(get<i32>(scratch, Scratch.none)));
  return v128.and(passesAnyAndAll(values), i32x4.eq(forbidden, i32x4.splat(0)));
}

export function matchCategories(cluster: usize, lanes: u64): u64 {
  const shared = i32x4.splat(get<i32>(cluster, Cluster.categoryIntersection));
  const forbidden = get<i32>(cluster, Cluster.categoryUnion) & get<i32>(scratch, Scratch.none);
  if (!forbidden && i32x4.extract_lane(passesAnyAndAll(shared), 0)) return lanes;
  const categories = column(cluster, Lane.category);
  let passed: u64 = 0;
  for (let lane = 0; lane < laneEnd(lanes); lane += 16) {
    const at = categories + <usize>lane * 4;
    passed |= bitsOf(passesAt(at), passesAt(at + 16), passesAt(at + 32), passesAt(at + 48)) << (<u64>lane);
  }
  return passed & lanes;
}

/** How many lanes two sets have, each spread over four i16. */
export function countPair(candidates: u64, hits: u64): v128 {
  return i16x8.extadd_pairwise_i8x16_u(i8x16.popcnt(i64x2(candidates, hits)));
}

/** Adds a sum of `countPair`s to `Scratch.candidates` and `Scratch.hits`, and returns its hits. */
export function tally(counts: v128): i32 {
  const quarters = i32x4.extadd_pairwise_i16x8_u(counts);
  const halves = i32x4.add(
    v128.shuffle<i32>(quarters, quarters, 0, 2, 4, 6),
    v128.shuffle<i32>(quarters, quarters, 1, 3, 5, 7),
  );
  const sums = f64x2.add(get<v128>(scratch, Scratch.candidates), f64x2.convert_low_i32x4_s(halves));
  put<v128>(scratch, Scratch.candidates, sums);
  return i32x4.extract_lane(halves, 1);
}

export function matchLanes(cluster: usize, lanes: u64, contained: bool, aimFlags: i32): u64 {
  const hits = aimFlags & AimFlag.usesCategories ? matchCategories(cluster, lanes) : lanes;
  if (contained || !hits) return hits;
  return aimFlags & AimFlag.convex ? insidePlanes(cluster, hits) : overlap(cluster, hits);
}

export function match(cluster: i32, low: u32, high: u32, contained: bool): void {
  const lanes = joinLanes(low, high);
  const hits = matchLanes(pointer(cluster), lanes, contained, get<i32>(scratch, Scratch.aimFlags));
  tally(countPair(lanes, hits));
  answer(hits);
}
