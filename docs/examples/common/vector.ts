// Only + - * / and sqrt, which give the same bits on every machine. Math.sin and Math.hypot need not.

export interface Vector {
  readonly x: number;
  readonly y: number;
}

export const add = (a: Vector, b: Vector): Vector => ({ x: a.x + b.x, y: a.y + b.y });
export const subtract = (a: Vector, b: Vector): Vector => ({ x: a.x - b.x, y: a.y - b.y });
export const scale = (v: Vector, factor: number): Vector => ({ x: v.x * factor, y: v.y * factor });
export const dot = (a: Vector, b: Vector): number => a.x * b.x + a.y * b.y;
export const lengthOf = (v: Vector): number => Math.sqrt(dot(v, v));

/** The same direction at another length. A zero vector has no direction, so it stays zero rather than become NaN. */
export function withLength(v: Vector, length: number): Vector {
  const present = lengthOf(v);
  return present === 0 ? { x: 0, y: 0 } : scale(v, length / present);
}

/** A vector of that length, pointing from one place to another. */
export function towards(from: Vector, to: Vector, length: number): Vector {
  return withLength(subtract(to, from), length);
}

/** A velocity after it bounces off a surface with that unit normal. */
export function reflect(velocity: Vector, normal: Vector): Vector {
  return subtract(velocity, scale(normal, 2 * dot(velocity, normal)));
}

/** The nearest value that is no further from 0 than `reach`. */
export const within = (reach: number, value: number): number => Math.max(-reach, Math.min(value, reach));
