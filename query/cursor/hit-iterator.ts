interface Stepper {
  moveNext(): boolean;
  readonly current: { readonly id: number };
}

/** Written out because V8 can remove its result objects, and cannot remove a generator's. */
export class HitIterator implements IterableIterator<number> {
  private readonly cursor: Stepper;

  constructor(cursor: Stepper) {
    this.cursor = cursor;
  }

  next(): IteratorResult<number> {
    const done = !this.cursor.moveNext();
    return { value: this.cursor.current.id, done } as IteratorResult<number>;
  }

  [Symbol.iterator](): this {
    return this;
  }
}
