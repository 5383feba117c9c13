/**
 * The same function, but V8 will not inline it. A fast path that swallows its slow path grows too large to be inlined
 * in the caller's loop, and its numbers are then boxed on every call.
 */
export function outOfLine<Slow extends (...args: never[]) => unknown>(slow: Slow): Slow {
  return new Proxy(slow, {});
}
