// A lock between one worker and the world's own thread. The worker is inside while it may be reading the world, and the
// owner closes the gate while it loads. Each side raises its own flag and then reads the other's, so one always yields.

const enum Word {
  isClosed,
  isInside,
  isAnswered,
  /** The arena's length in i32 words, when the gate was last opened. */
  arenaWords,
  count,
}

export class Gate {
  readonly buffer: SharedArrayBuffer;
  private readonly words: Int32Array;

  constructor(buffer = new SharedArrayBuffer(Word.count * 4)) {
    this.buffer = buffer;
    this.words = new Int32Array(buffer);
  }

  get isClosed(): boolean {
    return Atomics.load(this.words, Word.isClosed) === 1;
  }

  /** For the worker. It waits until the gate is open, and returns the arena's length in bytes. */
  enter(): number {
    for (this.set(Word.isInside, 1); this.isClosed; this.set(Word.isInside, 1)) {
      this.leave();
      Atomics.wait(this.words, Word.isClosed, 1);
    }
    return Atomics.load(this.words, Word.arenaWords) * 4;
  }

  leave(): void {
    this.set(Word.isInside, 0);
  }

  /** For the worker, outside the gate. */
  waitForAnswer(): void {
    while (Atomics.exchange(this.words, Word.isAnswered, 0) === 0) Atomics.wait(this.words, Word.isAnswered, 0);
  }

  /** The rest are for the owner. */
  signalAnswer(): void {
    this.set(Word.isAnswered, 1);
  }

  close(): void {
    this.set(Word.isClosed, 1);
  }

  /** After `close`. False if the worker is still inside at the deadline, which is a time of `Date.now()`. */
  waitUntilEmpty(deadline: number): boolean {
    while (Atomics.load(this.words, Word.isInside) === 1)
      if (Atomics.wait(this.words, Word.isInside, 1, deadline - Date.now()) === 'timed-out') return false;
    return true;
  }

  open(arenaWords: number): void {
    Atomics.store(this.words, Word.arenaWords, arenaWords);
    this.set(Word.isClosed, 0);
  }

  private set(word: Word, value: number): void {
    Atomics.store(this.words, word, value);
    Atomics.notify(this.words, word);
  }
}
