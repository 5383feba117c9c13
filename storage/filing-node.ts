// Compiled twice, by TypeScript and into the kernels.

/** A link is the word that holds a child: 0, a cluster, or a node's address plus `tag`. Link 0 is the root's. */
export const enum Node {
  axis = 0,
  /** The bit of a spot that chooses the child. */
  bit = 1,
  children = 2,
  words = 4,
  tag = 1,
}
