/** The centre of a box along one axis. The kernels' `middleOf` rounds in the same way. */
export function middleOf(min: number, max: number): number {
  return (min + max) / 2;
}
