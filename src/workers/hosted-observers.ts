// The worker's end of each `WorkerObserver`.

import type { Events } from '../../query/poller.js';
import { grown } from '../../storage/lanes.js';
import { Observer } from '../observer.js';
import { type Order, unpackOptions } from './orders.js';
import type { Packed } from './protocol.js';
import type { SharedWorld } from './shared-world.js';

/** Most packets fit in this, which spares them an allocation. */
const PACKET_BYTES = 2 ** 16;

/** The owner checked the entity to follow when it gave the order, and it may have died since. */
class HostedObserver extends Observer {
  override checkFollowed(): void {}
}

/** Gathers lists in a buffer that it keeps, and hands over a copy of just their length. */
class Packer<List extends Uint8Array | Float64Array> {
  private items: List;
  private ends: number[] = [];
  private length = 0;

  constructor(items: List) {
    this.items = items;
  }

  start(): void {
    this.ends = [];
    this.length = 0;
  }

  add(list: List): void {
    if (this.length + list.length > this.items.length) this.items = grown(this.items, this.length + list.length);
    this.items.set(list, this.length);
    this.length += list.length;
    this.ends.push(this.length);
  }

  finish(): Packed<List> {
    return { items: this.items.slice(0, this.length) as List, ends: Float64Array.from(this.ends) };
  }
}

export class HostedObservers {
  private readonly world: SharedWorld;
  private readonly byKey = new Map<number, Observer>();
  private readonly ids = new Packer<Float64Array>(new Float64Array(0));
  private readonly bytes = new Packer<Uint8Array>(new Uint8Array(0));
  private readonly packet = new Uint8Array(PACKET_BYTES);

  constructor(world: SharedWorld) {
    this.world = world;
  }

  obey(orders: readonly Order[]): void {
    const { world, byKey } = this;
    for (const order of orders) {
      const observer = byKey.get(order[0]);
      if (order[1] === 'moveTo') observer?.moveTo(order[2], order[3], order[4]);
      else if (order[1] === 'configure') {
        const options = unpackOptions(order[2], (name) => world.table(name));
        if (observer === undefined) byKey.set(order[0], new HostedObserver(world.poller, options));
        else observer.configure(options);
      } else if (order[1] === 'reset') observer?.reset();
      else byKey.delete(order[0]);
    }
  }

  /** Three lists for each observer: entered, left and changed. */
  poll(keys: Float64Array): Packed<Float64Array> {
    const { ids } = this;
    const add = ({ entered, left, changed }: Events<Float64Array>): void => {
      ids.add(entered);
      ids.add(left);
      ids.add(changed);
    };
    ids.start();
    for (let index = 0; index < keys.length; index++) (this.byKey.get(keys[index]) as Observer).poll(add);
    return ids.finish();
  }

  encode(keys: Float64Array): Packed<Uint8Array> {
    const { bytes, packet } = this;
    bytes.start();
    for (let index = 0; index < keys.length; index++)
      bytes.add((this.byKey.get(keys[index]) as Observer).encode(packet));
    return bytes.finish();
  }
}
