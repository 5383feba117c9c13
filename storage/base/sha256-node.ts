// `#sha256` in Node, whose own SHA-256 is faster than the portable one. package.json chooses between the two.

// biome-ignore lint/correctness/noNodejsModules: browsers get sha256-portable.ts
import { hash } from 'node:crypto';

/** The digest of the text's UTF-8, in hexadecimal. */
export function sha256(text: string): string {
  return hash('sha256', text, 'hex');
}
