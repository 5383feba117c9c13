// The code that a worker starts with.

import { Buffer } from 'node:buffer';

async function urlOfThreadMain(): Promise<string> {
  // Loaded from the package's files, a worker and its tasks share one copy of each class, such as HinterlandError.
  if (import.meta.url?.endsWith('/workers/thread-entry.js')) return new URL('./thread-main.js', import.meta.url).href;
  // This module is in a bundle, which has no such file beside it.
  const { script } = await import('./thread-script.js');
  return `data:text/javascript;base64,${Buffer.from(script).toString('base64')}`;
}

/** It is evaluated, because a worker that starts from a file fails if its process was given `--input-type`. */
export async function loadThreadEntry(): Promise<string> {
  return `import(${JSON.stringify(await urlOfThreadMain())})`;
}
