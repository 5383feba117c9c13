import { setTimeout } from 'node:timers/promises';

const SWEEP_MS = 20;

/** Collects twice with a pause, because buffers are freed by a background thread. */
export async function collectGarbage(): Promise<void> {
  globalThis.gc?.();
  await setTimeout(SWEEP_MS);
  globalThis.gc?.();
}

/** What the process holds once its garbage is gone: JS objects with their buffers, and all resident memory. */
export async function heldBytes(): Promise<{ js: number; resident: number }> {
  await collectGarbage();
  const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
  return { js: heapUsed + arrayBuffers, resident: rss };
}
