declare module 'box-intersect' {
  /** Visits each overlapping pair once, and stops early if `visit` returns a value. */
  export default function boxIntersect(boxes: number[][], visit: (a: number, b: number) => void): void;
}
