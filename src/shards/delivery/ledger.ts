// A shard's own durable state: its identity, its links, and the messages and observers that it holds. It lives in the
// world's `meta`, under keys that `entries` does not list, and so is saved in the same checkpoint as the entities.

import type { Meta } from '../../../storage/meta/meta.js';
import type { World } from '../../world/world.js';

const ledgers = new WeakMap<World, Ledger>();

export class Ledger {
  private readonly meta: Meta;
  /** For each record that has changed, how to get its present value. */
  private readonly changed = new Map<string, () => unknown>();

  private constructor(meta: Meta) {
    this.meta = meta;
  }

  /** A world has one, however often it joins. */
  static of(world: World): Ledger {
    const ledger = ledgers.get(world) ?? new Ledger(world.meta);
    world.store.beforeSave = (isLogged): void => {
      world.store.realm?.beforeSave(isLogged);
      ledger.flush();
    };
    ledgers.set(world, ledger);
    ledger.flush();
    return ledger;
  }

  get<Value>(key: string): Value | undefined {
    return this.meta.getReserved<Value>(key);
  }

  /** The records whose keys start with `prefix`, by the rest of their keys. */
  entries<Value>(prefix: string): [string, Value][] {
    return this.meta.reservedEntries<Value>(prefix);
  }

  /** `read` runs when the world is next saved. If it gives `undefined`, the record is deleted. */
  note(key: string, read: () => unknown): void {
    this.changed.set(key, read);
  }

  /** Runs just before the world is saved. */
  flush(): void {
    for (const [key, read] of this.changed) this.meta.setReserved(key, read());
    this.changed.clear();
  }
}
