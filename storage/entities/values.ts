// An entity's values as a user reads them.

import { clusterAt, laneAt } from '../layout/lanes.js';
import type { Arena } from '../memory/arena.js';
import type { Blobs } from '../memory/blobs.js';
import type { Archetype, Column } from '../schema/archetype.js';
import { Kind } from '../schema/field-types.js';
import { readNumber } from './page.js';

/** What a column of any type reads as. */
export type FieldValue = number | boolean | string | Uint8Array;

interface Memory {
  readonly arena: Arena;
  readonly blobs: Blobs;
}

export function readField(store: Memory, cluster: number, lane: number, column: Column): FieldValue {
  const value = readNumber(store.arena, cluster, lane, column);
  if (column.kind < Kind.bool) return value;
  if (column.kind === Kind.bool) return value !== 0;
  return column.kind === Kind.string ? store.blobs.readString(value) : store.blobs.readBytes(value);
}

export function readEntity(store: Memory, table: Archetype, id: number, location: number): Record<string, FieldValue> {
  const cluster = clusterAt(location);
  const entity: Record<string, FieldValue> = { ...table.blankEntity };
  entity.id = id;
  for (const column of table.namedColumns) {
    entity[column.name] = readField(store, cluster, laneAt(location), column);
  }
  return entity;
}
