// Where an entity was at its last few updates.

/** A position that `sample` gives. The z of a 2D entity is 0. */
export interface Position {
  x: number;
  y: number;
  z: number;
}

const enum Point {
  tick = 0,
  x = 1,
  y = 2,
  z = 3,
  /** 1 if the entity did not travel here from the point before. */
  isTeleport = 4,
  length = 5,
}

const CAPACITY = 64;

export class Trail {
  /** A ring. Ticks ascend. */
  private readonly points = new Float64Array(CAPACITY * Point.length);
  private newest = 0;
  private size = 0;

  get lastTick(): number {
    return this.size === 0 ? -Infinity : this.points[this.offsetOf(0) + Point.tick];
  }

  /** The points at that tick or later are replaced, since a restore can take time back. */
  add(tick: number, { x, y, z }: Position, isTeleport: boolean): void {
    const { points } = this;
    let jumps = isTeleport;
    for (; this.lastTick >= tick; this.size--) {
      jumps ||= this.lastTick === tick && points[this.offsetOf(0) + Point.isTeleport] === 1;
      this.newest = (this.newest - 1) & (CAPACITY - 1);
    }
    this.newest = (this.newest + 1) & (CAPACITY - 1);
    this.size = Math.min(this.size + 1, CAPACITY);
    const at = this.offsetOf(0);
    points[at + Point.tick] = tick;
    points[at + Point.x] = x;
    points[at + Point.y] = y;
    points[at + Point.z] = z;
    points[at + Point.isTeleport] = jumps ? 1 : 0;
  }

  /** Before the first point and after the last, the entity stands there. */
  sample(tick: number, out: Position): void {
    const { points } = this;
    let age = 0;
    while (age < this.size - 1 && points[this.offsetOf(age) + Point.tick] > tick) age++;
    const from = this.offsetOf(age);
    const to = this.offsetOf(Math.max(age - 1, 0));
    const start = points[from + Point.tick];
    const isBetween = age > 0 && tick > start && points[to + Point.isTeleport] === 0;
    const share = isBetween ? (tick - start) / (points[to + Point.tick] - start) : 0;
    out.x = points[from + Point.x] + (points[to + Point.x] - points[from + Point.x]) * share;
    out.y = points[from + Point.y] + (points[to + Point.y] - points[from + Point.y]) * share;
    out.z = points[from + Point.z] + (points[to + Point.z] - points[from + Point.z]) * share;
  }

  private offsetOf(age: number): number {
    return ((this.newest - age) & (CAPACITY - 1)) * Point.length;
  }
}
