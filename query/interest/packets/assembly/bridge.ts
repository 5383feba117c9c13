// Copies from the arena to the encoder's memory. A WebAssembly module has only one memory, so this one has the arena,
// and passes each cache line to the encoder's kernels as arguments. That is several times faster than JavaScript's `set`.

declare function putLine(target: usize, first: v128, second: v128, third: v128, fourth: v128): void;

/** In bytes. It copies whole lines, so it may write up to 63 bytes before and after the target. */
export function copy(source: usize, target: usize, length: usize): void {
  for (let at = source & ~63; at < source + length; at += 64) {
    putLine(target + at - source, v128.load(at), v128.load(at, 16), v128.load(at, 32), v128.load(at, 48));
  }
}
