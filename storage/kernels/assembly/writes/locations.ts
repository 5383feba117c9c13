// A location, seen from a kernel, is the pointer to a cluster's header with the lane in its low bits.

import { Limit } from '../../../layout/clusters';

export function clusterAt(location: i32): usize {
  return <usize>(location & -Limit.lanes);
}

export function laneAt(location: i32): i32 {
  return location & (Limit.lanes - 1);
}
