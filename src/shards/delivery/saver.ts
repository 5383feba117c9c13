// Decides when a shard asks for a checkpoint. Nothing that a shard promises leaves it before a checkpoint holds it.

import type { World } from '../../world/world.js';
import type { Ledger } from './ledger.js';

/** Notes what it has now, and returns what to do once that is on disk. */
export type Participant = () => () => void;

type Saveable = World & { checkpoint?(): Promise<void> };

export class Saver {
  /** How many saves have begun, and the last that has ended. A directory from an old backup has too few. */
  version: number;
  savedVersion: number;
  readonly participants: Participant[] = [];
  private readonly world: Saveable;
  private readonly ledger: Ledger;
  private running = 0;

  constructor(world: Saveable, ledger: Ledger) {
    this.world = world;
    this.ledger = ledger;
    this.version = this.savedVersion = ledger.get<number>('version') ?? 0;
  }

  get isSaving(): boolean {
    return this.running > 0;
  }

  nextVersion(): number {
    this.ledger.note('version', () => this.version);
    return ++this.version;
  }

  async save(): Promise<void> {
    const version = this.nextVersion();
    const followUps = this.participants.map((participant) => participant());
    this.running++;
    try {
      if (!this.world.store.isPersistent) this.ledger.flush();
      await this.world.checkpoint?.();
    } finally {
      this.running--;
    }
    this.savedVersion = Math.max(this.savedVersion, version);
    for (const followUp of followUps) followUp();
  }
}
