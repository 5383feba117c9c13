// Tells every open writer when the process is ending. They share one pair of listeners.

export interface ExitListener {
  /** The event loop is empty, so there is still time for a commit. */
  beforeExit(): void;
  /** Only synchronous work is possible. */
  onExit(): void;
}

const listeners = new Set<ExitListener>();

/** The program's own listeners may still write, so this waits for them and for the promises that they resolve. */
function beforeExit(): void {
  queueMicrotask(() =>
    process.nextTick(() => {
      for (const listener of listeners) listener.beforeExit();
    }),
  );
}

function onExit(): void {
  for (const listener of listeners) listener.onExit();
}

export function listenForExit(listener: ExitListener): void {
  if (listeners.size === 0) process.on('beforeExit', beforeExit).on('exit', onExit);
  listeners.add(listener);
}

export function stopListening(listener: ExitListener): void {
  if (listeners.delete(listener) && listeners.size === 0) process.off('beforeExit', beforeExit).off('exit', onExit);
}
