// What a world calls when it is a shard of a realm. Any other world has no hooks, and pays one comparison for each.

import type { Space } from './space/space.js';

export interface RealmHooks {
  /** How far beyond the shard's land it has ghosts, and so how far an observer may look. */
  readonly border: number;
  /** In a tick, once the commands have been applied. */
  exchange(): void;
  afterTick(): void;
  /** True if the command has gone to another shard, and must not be applied here. */
  forward(command: { readonly id: number }): boolean;
  /** Follows `world.emit`, or the end of its transaction, with the event as observers are offered it. */
  emitted(event: object): void;
  /** For an id that the world lacks: whether its entity has lately left for another shard's land, alive. */
  isAliveElsewhere(id: number): boolean;
  /** All such ids, for workers. */
  listAliveElsewhere(): number[];
  /** `columns` has the `Column.bit` of each. See writes/write-notes.ts. */
  columnsWritten(cluster: number, columns: number): void;
  /** The entities of one space, or of all, are about to be removed. */
  beforeClear(space?: Space): void;
  beforeSave(isLogged: boolean): void;
  /** The world is being closed. */
  close(): void;
}
