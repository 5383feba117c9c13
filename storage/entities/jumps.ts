// Which entities have teleported. Packets and history each remember an entity's last mark, and see a jump where the
// mark has changed. The marks lie in the arena, so that workers and snapshots have them too.

import { Global } from '../layout/globals.js';
import type { Arena } from '../memory/arena.js';
import type { Heap } from '../memory/heap.js';
import { KeyMap } from '../memory/key-map.js';

/** Marks stay small enough for V8 to keep unboxed. */
const MARKS = 2 ** 30 - 1;

function highWord(id: number): number {
  return (id / 2 ** 32) | 0;
}

export class Jumps {
  private readonly marks: KeyMap;

  constructor(arena: Arena, heap: Heap) {
    this.marks = new KeyMap(arena, heap, Global.jumpMap);
  }

  get isEmpty(): boolean {
    return this.marks.size === 0;
  }

  /** 0 for an entity that has never teleported. */
  markOf(id: number): number {
    return this.marks.get(id | 0, highWord(id), 0);
  }

  /** Makes room for one `note`. Throws OUT_OF_MEMORY. */
  reserve(): void {
    this.marks.reserve(1);
  }

  /** `time` is the clock's. It advances between a read and the next write, so every reader sees a new mark. */
  note(id: number, time: number): void {
    this.marks.set(id | 0, highWord(id), 0, (time % MARKS) + 1);
  }

  /** Gives an entity the mark that it had. Throws OUT_OF_MEMORY. */
  restore(id: number, mark: number): void {
    this.forget(id);
    if (mark === 0) return;
    this.reserve();
    this.marks.set(id | 0, highWord(id), 0, mark);
  }

  forget(id: number): void {
    if (this.markOf(id) !== 0) this.marks.delete(id | 0, highWord(id), 0);
  }

  shrink(): void {
    if (this.isEmpty) this.clear();
    else this.marks.shrink();
  }

  clear(): void {
    this.marks.release();
  }
}
