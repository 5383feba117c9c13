// A worker's view of a persistent world's look-ups. It gets their nodes from the owner, and keeps them until a write.

import type { Clock } from '../../storage/entities/clock.js';
import type { NodeStore } from '../../storage/lookups/nodes.js';
import { type OwnerLine, refuseWrite } from './owner-line.js';

const MAX_KEPT_NODES = 1024;

export class RemoteNodes implements NodeStore {
  readonly edit = refuseWrite;
  readonly create = refuseWrite;
  readonly free = refuseWrite;
  readonly clear = refuseWrite;
  private readonly owner: OwnerLine;
  private readonly clock: Clock;
  private readonly names: readonly [table: string, field: string];
  private readonly nodes = new Map<number, Float64Array>();
  private knownRoot = 0;
  private knownAt = -1;

  constructor(owner: OwnerLine, clock: Clock, table: string, field: string) {
    this.owner = owner;
    this.clock = clock;
    this.names = [table, field];
  }

  /** Every search starts here. */
  get root(): number {
    const now = this.clock.read();
    if (now !== this.knownAt || this.nodes.size > MAX_KEPT_NODES) {
      this.nodes.clear();
      this.knownRoot = this.owner.ask('rootOfLookup', ...this.names);
      this.knownAt = now;
    }
    return this.knownRoot;
  }

  read(node: number): Float64Array {
    const numbers = this.nodes.get(node) ?? this.owner.ask('nodeOfLookup', ...this.names, node);
    this.nodes.set(node, numbers);
    return numbers;
  }
}
