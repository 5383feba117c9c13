// The arithmetic that the encoder and the replica must do alike.
//
// Both keep a pair of numbers for each coordinate and stepped field: its value in steps, and how far its last change
// took it. A value that cannot be counted in steps has NaN and then the value itself.

export const enum Pair {
  length = 2,
  /** Up to here, steps and the errors of their predictions are exact in an f64. */
  maxSteps = 2 ** 49,
}

/** NaN if the value is too large, or not finite. */
export function toSteps(value: number, stepsPerUnit: number): number {
  const steps = Math.floor(value * stepsPerUnit + 0.5);
  return Math.abs(steps) <= Pair.maxSteps ? steps : Number.NaN;
}

/** Dividing by 100 gives the f64 nearest to a decimal, which multiplying by 0.01 does not. */
export function fromSteps(steps: number, step: number): number {
  return step >= 1 ? steps * step : steps / (1 / step);
}

/** The pair's value if it changes again as it did last time. */
export function predict(pairs: Float64Array, at: number): number {
  return pairs[at] + pairs[at + 1] || 0;
}

/** The pair's value `elapsed` ticks after its last change, which was spread over `span` ticks. */
export function extrapolate(pairs: Float64Array, at: number, elapsed: number, span: number): number {
  const steps = pairs[at] + Math.round((pairs[at + 1] * elapsed) / span);
  return Math.abs(steps) <= Pair.maxSteps ? steps : pairs[at] || 0;
}

/** Gives a pair a new value: `steps`, or `unrounded` if that is NaN. Unless it `continues`, it is at rest there. */
export function advance(pairs: Float64Array, at: number, steps: number, unrounded: number, continues: boolean): void {
  if (Number.isNaN(steps)) pairs[at + 1] = unrounded;
  else pairs[at + 1] = continues ? steps - pairs[at] || 0 : 0;
  pairs[at] = steps;
}

/** The ticks that two packets lie apart. A restore can take `world.ticks` back, which counts as one. */
export function ticksBetween(earlier: number, later: number): number {
  return later < earlier ? 1 : later - earlier;
}
