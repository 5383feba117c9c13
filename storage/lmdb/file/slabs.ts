// Memory for values that wait for a commit. Fresh buffers for each checkpoint would cost page faults and a full garbage
// collection, so they are cut from slabs that later checkpoints reuse. Idle slabs are freed after a while.

import { Buffer } from 'node:buffer';

const SLAB_BYTES = 2 ** 20;
/** A smaller value could keep a whole slab alive for little. */
const MIN_VALUE_BYTES = 1024;
const MAX_VALUE_BYTES = SLAB_BYTES / 8;
/** A copy from shared memory goes byte by byte unless both ends are aligned. */
const ALIGNMENT = 8;

/** A slab is freed once it has been idle for between one and two of these. */
const IDLE_MS = 5000;

/** Weak, so that a slab whose values have all been overwritten is not kept until the next commit. */
export type Slab = WeakRef<ArrayBuffer>;

export class Slabs {
  private free: ArrayBuffer[] = [];
  /** How many of `free`, from its start, have not been needed since the timer was set. */
  private idleCount = 0;
  private idleTimer: NodeJS.Timeout | undefined = undefined;
  private used: Slab[] = [];
  private current: ArrayBuffer | undefined = undefined;
  private offset = 0;

  readonly allocate = (length: number): Buffer => {
    if (length < MIN_VALUE_BYTES || length > MAX_VALUE_BYTES) return Buffer.allocUnsafe(length);
    if (this.current === undefined || this.offset + length > SLAB_BYTES) {
      this.current = this.free.pop() ?? new ArrayBuffer(SLAB_BYTES);
      this.idleCount = Math.min(this.idleCount, this.free.length);
      this.used.push(new WeakRef(this.current));
      this.offset = 0;
    }
    const value = Buffer.from(this.current, this.offset, length);
    this.offset += Math.ceil(length / ALIGNMENT) * ALIGNMENT;
    return value;
  };

  /** The slabs of everything allocated since the last call, for `release` once none of it is needed. */
  takeUsed(): Slab[] {
    const { used } = this;
    this.used = [];
    this.current = undefined;
    return used;
  }

  release(slabs: readonly Slab[]): void {
    for (const slab of slabs.flatMap((used) => used.deref() ?? [])) this.free.push(slab);
    if (this.idleTimer === undefined) this.watchForIdle();
  }

  clear(): void {
    clearTimeout(this.idleTimer);
    this.free = [];
    this.watchForIdle();
  }

  private watchForIdle(): void {
    this.idleCount = this.free.length;
    this.idleTimer = this.idleCount === 0 ? undefined : setTimeout(() => this.freeIdle(), IDLE_MS).unref();
  }

  private freeIdle(): void {
    this.free.splice(0, this.idleCount);
    this.watchForIdle();
  }
}
