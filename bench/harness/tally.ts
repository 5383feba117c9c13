/** Spreads the bits of a 32-bit value, so that two wrong ids cannot cancel out in a sum. */
function scramble(value: number): number {
  const mixed = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
}

/** The entity at index i of a crowd has this id. Peers answer with indices, and hinterland with ids. */
export const idOf = (index: number): number => index + 1;

/** A count and an order-independent checksum of an answer. `key` identifies the query that found an id. */
export class Tally {
  count = 0;
  /** Undefined for a side that only counts. */
  checksum: number | undefined = 0;

  add(key: number, id: number): void {
    this.count++;
    this.checksum = ((this.checksum ?? 0) + scramble(scramble(key) + id)) >>> 0;
  }

  addIds(key: number, ids: ArrayLike<number>, count = ids.length): void {
    for (let i = 0; i < count; i++) this.add(key, ids[i]);
  }

  addIndices(key: number, indices: ArrayLike<number>, count = indices.length): void {
    for (let i = 0; i < count; i++) this.add(key, idOf(indices[i]));
  }

  addCount(count: number): void {
    this.count += count;
    this.checksum = undefined;
  }

  agreesWith(other: Tally): boolean {
    const countsOnly = this.checksum === undefined || other.checksum === undefined;
    return this.count === other.count && (countsOnly || this.checksum === other.checksum);
  }

  toString(): string {
    return `${this.count} results, checksum ${this.checksum?.toString(16) ?? 'not taken'}`;
  }
}
