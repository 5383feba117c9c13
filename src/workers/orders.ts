// Calls on an observer as plain data, which its worker replays before it next polls.

import type { Mail } from '../../query/interest/packets/mailbox.js';
import { copyOptions, type ObserverOptions } from '../observers/observer-options.js';
import type { FilterOptions } from '../tables/query-options.js';
import type { Table, TableHandle } from '../tables/table.js';

/** The first item is the observer's key. The first call for a key is always `configure`. */
export type Order =
  | readonly [key: number, call: 'configure', change: ObserverOptions]
  | readonly [key: number, call: 'moveTo', x: number, y: number, z: number | undefined]
  | readonly [key: number, call: 'mail', mail: Mail]
  | readonly [key: number, call: 'reset' | 'dispose'];

/** The calls to send with a thread's next poll. A call that a later one overrides is dropped. */
export class OrderBook {
  private readonly byKey = new Map<number, Order[]>();
  /** The keys of the observers that exist on the worker. */
  private readonly hosted = new Set<number>();

  add(order: Order): void {
    const [key, call] = order;
    const orders = this.byKey.get(key);
    const last = orders?.at(-1);
    if (call === 'dispose' && !this.hosted.delete(key)) this.byKey.delete(key);
    else if (call === 'dispose' || orders === undefined) this.byKey.set(key, [order]);
    else if (call === 'moveTo' && last?.[1] === 'moveTo') {
      const [, , x, y, z = last[4]] = order;
      orders[orders.length - 1] = [key, call, x, y, z];
    } else if (call !== 'reset' || !orders.some(([, earlier]) => earlier === 'reset')) orders.push(order);
  }

  take(): Order[] {
    const all: Order[] = [];
    for (const orders of this.byKey.values()) for (const order of orders) all.push(order);
    for (const [key, call] of all) if (call === 'configure') this.hosted.add(key);
    this.byKey.clear();
    return all;
  }
}

export function mapTables(options: ObserverOptions, map: (table: TableHandle) => TableHandle): ObserverOptions {
  const inFilter = <Filter extends FilterOptions>(filter: Filter): Filter => ({
    ...filter,
    ...(filter.tables && { tables: filter.tables.map(map) }),
  });
  return { ...inFilter(options), ...(options.ranges && { ranges: options.ranges.map(inFilter) }) };
}

/** A copy of checked options that can be sent. */
export function packOptions(options: ObserverOptions): ObserverOptions {
  return mapTables(copyOptions(options), (table) => ({
    name: table.name,
    schema: table.schema,
    ordinal: (table as Table).archetype.ordinal,
  }));
}

/** Tables are found by ordinal, since one may have been dropped by now. */
export function unpackOptions(options: ObserverOptions, tables: readonly Table[]): ObserverOptions {
  return mapTables(options, (table) => tables[(table as TableHandle & { ordinal: number }).ordinal]);
}
