// The loop that most of a packet goes through: it copies the codes that the tracks hold, for entry after entry.

import { type BitWriter, Chunk } from './bit-writer.js';
import type { Roster } from './roster.js';
import { Code, codeOfCount, lengthOf } from './short-code.js';
import { Head } from './tracks.js';

/** The most that the skip and the shared code of one entry take. */
const MOST_SHARED_BYTES = 24;

/**
 * Goes on with a list of changes whose last item is the entry before `from`, for a replica that has every change up to
 * the stamp `synced`. It stops at an entry that cannot use a shared code, and returns the index after its last item.
 */
export function copySharedCodes(
  out: BitWriter,
  { entries, length, tracks }: Roster,
  from: number,
  synced: number,
): number {
  const { heads, longCodes } = tracks;
  out.reserve((length - from) * MOST_SHARED_BYTES);
  const { words } = out;
  let at = out.length >> 2;
  let used = ((out.length & 3) << 3) | out.pendingBits;
  let word = words[at] & (((1 << used) - 1) | 0);
  let index = from | 0;
  let next = index;
  while (index < length) {
    // V8 takes its checks of the arrays out of a loop only if no other loop or call lies inside it.
    for (; index < length; index++) {
      const entry = entries[index];
      const head = Math.imul(entry >> 1, Head.words);
      if (heads[head | Head.changedAt] <= synced) continue;
      const code = heads[head | Head.code];
      if ((entry & 1) !== 0 || heads[head | Head.changedBefore] > synced || code <= 0) break;
      // The code follows the bit that says that nothing was skipped.
      let count = 32 - Math.clz32(code);
      let bits = ((code << 1) ^ (1 << count)) | 1;
      if (index !== next) {
        const skip = codeOfCount((index - next) | 0);
        const skipBits = lengthOf(skip);
        if (skip === 0 || count + skipBits > 31) break;
        bits = ((bits ^ 1) << skipBits) | ((skip ^ (1 << skipBits)) << 1);
        count += skipBits;
      }
      next = (index + 1) | 0;
      word |= bits << used;
      words[at] = word;
      used += count;
      // With no branch: once the word is full, go on with the bits that did not fit.
      word = (word & ((used >> 5) - 1)) | ((bits >> 1) >> (31 + count - used));
      at = (at + (used >> 5)) | 0;
      used &= 31;
    }
    if (index === length || index !== next || (entries[index] & 1) !== 0) break;
    const head = (entries[index] >> 1) * Head.words;
    const code = heads[head + Head.code];
    if (code >= 0 || heads[head + Head.changedBefore] > synced) break;
    let chunk = (entries[index++] >> 1) * Code.longChunks;
    next = index;
    for (let part = 1, count = 1, rest = -code | 0; ; ) {
      words[at] = word |= part << used;
      if (used + count >= 32) word = (part >> 1) >> (31 - used);
      at = (at + ((used + count) >> 5)) | 0;
      used = (used + count) & 31;
      if (rest === 0) break;
      part = longCodes[chunk++];
      count = Math.min(rest, Chunk.bits);
      rest -= count;
    }
  }
  words[at] = word;
  out.seek(at * 32 + used);
  return next;
}
