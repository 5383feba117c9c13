import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { marked, type Token } from 'marked';

export const checkout = join(import.meta.dirname, '..', '..');

/** Every Markdown file of the manual, by its path in the checkout. */
export const pages = [
  ...readdirSync(checkout),
  ...readdirSync(join(checkout, 'docs'), { recursive: true, encoding: 'utf8' }).map((path) => join('docs', path)),
].filter((path) => path.endsWith('.md'));

export const read = (path: string) => readFileSync(join(checkout, path), 'utf8');

/** A page's tokens at every depth, in reading order. */
export function tokensOf(page: string): Token[] {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(read(page)), (token) => void tokens.push(token));
  return tokens;
}
