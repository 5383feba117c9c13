// The loop that most of a packet goes through: it copies the codes that the tracks hold, for entry after entry.

import { type BitWriter, Chunk } from './bit-writer.js';
import type { Roster } from './roster.js';
import { Code, codeOfSkip, lengthOf } from './short-code.js';
import { Head } from './tracks.js';

/** The most that the skip and the shared code of one entry take. */
const MOST_SHARED_BYTES = 16;

/**
 * Goes on with a list of changes whose last item is the entry before `from`, for a replica that has every change up to
 * the stamp `synced`. It stops at a change that has no shared code to use, and returns the index after its last item.
 */
export function copySharedCodes(out: BitWriter, roster: Roster, from: number, synced: number): number {
  const { entries } = roster;
  const { heads, longCodes } = roster.tracks;
  const length = roster.length | 0;
  const known = synced | 0;
  out.reserve((length - from) * MOST_SHARED_BYTES);
  const { words } = out;
  let at = out.length >> 2;
  let used = ((out.length & 3) << 3) | out.pendingBits;
  let word = words[at] & (((1 << used) - 1) | 0);
  let index = from | 0;
  while (index < length) {
    // The usual case has a loop of its own, in which V8 checks each array only once.
    for (; index < length; index = (index + 1) | 0) {
      const entry = entries[index];
      const head = Math.imul(entry >> 1, Head.words);
      const code = heads[head | Head.code];
      const isStale = (entry & 1) !== 0 || heads[head | Head.changedBefore] > known;
      if (isStale || code <= 0 || heads[head | Head.changedAt] <= known) break;
      // The code follows the bit that says that nothing was skipped.
      const count = 32 - Math.clz32(code);
      const bits = ((code << 1) ^ (1 << count)) | 1;
      const overflow = (bits >> 1) >> (31 - used);
      words[at] = word |= bits << used;
      used = (used + count) | 0;
      // With no branch: once the word is full, go on with the bits that did not fit.
      word = (word & ((used >> 5) - 1)) | overflow;
      at = (at + (used >> 5)) | 0;
      used &= 31;
    }
    // The next change follows a skip, or has a long code. It is written in parts.
    let found = index;
    while (found < length && heads[(entries[found] >> 1) * Head.words + Head.changedAt] <= known) found++;
    if (found === length || (entries[found] & 1) !== 0) break;
    const slot = entries[found] >> 1;
    const code = heads[slot * Head.words + Head.code];
    const skip = codeOfSkip(found - index);
    if (code === 0 || skip === 0 || heads[slot * Head.words + Head.changedBefore] > known) break;
    index = found + 1;
    let count = lengthOf(skip);
    let part = skip ^ (1 << count);
    for (let chunk = slot * Code.longChunks, rest = code > 0 ? lengthOf(code) : -code | 0; ; ) {
      words[at] = word |= part << used;
      if (used + count >= 32) word = (part >> 1) >> (31 - used);
      at = (at + ((used + count) >> 5)) | 0;
      used = (used + count) & 31;
      if (rest === 0) break;
      count = code > 0 ? rest : Math.min(rest, Chunk.bits);
      part = code > 0 ? code ^ (1 << count) : longCodes[chunk++];
      rest -= count;
    }
  }
  words[at] = word;
  out.seek(at * 32 + used);
  return index;
}
