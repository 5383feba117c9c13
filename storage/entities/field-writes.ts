// When one of a cluster's `isPublicField` columns was last written. Without such a write, the encoder of packets compares
// only coordinates.
//
// The header has room for 16 bits of that stamp. An old write may therefore look new, but never a new one old.

import { ClusterByte } from '../layout/clusters.js';
import type { Arena } from '../memory/arena.js';
import type { Clock } from './clock.js';

function stampAddressOf(cluster: number): number {
  return cluster * 2 + ClusterByte.fieldWrittenAt / 2;
}

export function noteFieldWrite({ u16 }: Arena, clock: Clock, cluster: number): void {
  u16[stampAddressOf(cluster)] = clock.stamp;
}

export function mayHaveFieldWriteAfter({ u16 }: Arena, clock: Clock, cluster: number, stamp: number): boolean {
  return ((clock.stamp - u16[stampAddressOf(cluster)]) & 0xffff) < clock.stamp - stamp;
}
