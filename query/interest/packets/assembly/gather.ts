// Copies what the other passes need of each entry of a roster into lists. The loop does nothing else, so that its cache
// misses overlap.

import { get, pointer, put } from '../../../../storage/kernels/assembly/common/memory';
import { Copy, Desk, Gathered, Track } from '../layout';
import { gathered, given, trackOf } from './memory';
import { firstWords, fourthWords, secondWords, thirdWords } from './transpose';

function copyAddressOf(entry: i32): i32 {
  return get<i32>(trackOf(entry), Track.copy);
}

/** For the roster on the `Desk`, which is not empty. */
export function gather(): void {
  const entries = pointer(given(Desk.entries));
  const end = pointer(given(Desk.length));
  const copies = gathered(Gathered.copy);
  const stamps = gathered(Gathered.changedAt);
  const firsts = gathered(Gathered.values);
  const seconds = gathered(Gathered.values + 1);
  const thirds = gathered(Gathered.values + 2);
  // The last vector must hold tracks too.
  for (let index = given(Desk.length); index & 3; index++) put<i32>(entries, index, get<i32>(entries, 0));
  let at: usize = 0;
  do {
    const low = load<u64>(entries + at);
    const high = load<u64>(entries + at + 8);
    const copyA = copyAddressOf(<i32>low);
    const copyB = copyAddressOf(<i32>(low >> 32));
    const copyC = copyAddressOf(<i32>high);
    const copyD = copyAddressOf(<i32>(high >> 32));
    // A copy's stamp lies just before its values.
    const a = get<v128>(pointer(copyA), Copy.changedAt);
    const b = get<v128>(pointer(copyB), Copy.changedAt);
    const c = get<v128>(pointer(copyC), Copy.changedAt);
    const d = get<v128>(pointer(copyD), Copy.changedAt);
    v128.store(copies + at, i32x4(copyA, copyB, copyC, copyD));
    v128.store(stamps + at, firstWords(a, b, c, d));
    v128.store(firsts + at, secondWords(a, b, c, d));
    v128.store(seconds + at, thirdWords(a, b, c, d));
    v128.store(thirds + at, fourthWords(a, b, c, d));
    at += 16;
  } while (at < end);
}
