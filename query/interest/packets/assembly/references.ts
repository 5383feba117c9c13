// Passes over the entries whose references a replica surely has as they should be.

import { get, pointer } from '../../../../storage/kernels/assembly/common/memory';
import { Plan, Verdict } from '../layout';
import { copyOf, trackOf } from './memory';

/**
 * The first entry from `from` on in which some reference differs from the replica's, or `length`. If the observer
 * `mayConceal`, it also stops at any id, unless the entry's `Verdict` is of this time and has `masksBit`.
 */
export function findReference(
  plan: i32,
  entries: i32,
  sent: i32,
  from: i32,
  length: i32,
  mayConceal: bool,
  masksBit: i32,
  time: i32,
): i32 {
  const count = get<i32>(pointer(plan), Plan.referenceCount);
  const offsets = pointer(get<i32>(pointer(plan), Plan.references));
  const toVerdict = pointer(get<i32>(pointer(plan), Plan.copyWords) - Verdict.words);
  for (let index = from, at = pointer(sent + from * count * 2); index < length; index++) {
    const copy = copyOf(trackOf(get<i32>(pointer(entries), index)));
    let concealable: u64 = 0;
    if (mayConceal) {
      const isCurrent = get<i32>(copy + toVerdict, Verdict.time) === time;
      const isCleared = isCurrent && (get<i32>(copy + toVerdict, Verdict.maskBits) & masksBit) !== 0;
      concealable = isCleared ? 0 : u64.MAX_VALUE;
    }
    let reference = 0;
    do {
      const id = get<u64>(copy, get<i32>(offsets, reference));
      if ((id ^ load<u64>(at)) | (id & concealable)) return index;
      at += 8;
    } while (++reference < count);
  }
  return length;
}
