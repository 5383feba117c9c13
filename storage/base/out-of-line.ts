/**
 * Wraps a slow path so that V8 does not inline it. Inlined, it would make its fast path too large to be inlined in
 * turn, and the fast path's numbers would then be boxed on every call. The call goes through an array, whose contents
 * V8 cannot treat as constant.
 */
export function outOfLine<Args extends unknown[], Result>(slow: (...args: Args) => Result): (...args: Args) => Result {
  const held = [slow];
  return (...args) => held[0](...args);
}
