// Compiled twice, by TypeScript and into the kernels, so that single and bulk writes round alike.

/** The nearest multiple of `step`. A power-of-two step makes the result exact in any cluster's f32 frame. */
export function snapToLattice(value: number, step: number): number {
  return Math.floor(value / step + 0.5) * step;
}
