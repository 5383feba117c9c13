/**
 * Wraps a slow path so that V8 does not inline it: the wrappers share one call site, which calls through an array that
 * V8 cannot treat as constant. With its slow path inlined, a fast path grows too large to be inlined in its caller's
 * loop, and its numbers are then boxed on every call.
 */
export function outOfLine<Args extends unknown[], Result>(slow: (...args: Args) => Result): (...args: Args) => Result {
  const held = [slow];
  return (...args) => held[0](...args);
}
