/**
 * The same function, but V8 will not inline it: every such function is called from the one place below, and through
 * an array, whose contents V8 takes for variable. A fast path that swallows its slow path grows too large to be inlined
 * in the caller's loop, and its numbers are then boxed on every call.
 */
export function outOfLine<Args extends unknown[], Result>(slow: (...args: Args) => Result): (...args: Args) => Result {
  const held = [slow];
  return (...args) => held[0](...args);
}
