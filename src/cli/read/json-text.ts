// Parses JSON text, and checks beforehand that Node can hold the result.

import { losesDigits } from './cells.js';
import { exceeds, MAX_JSON_CONTAINERS, MAX_JSON_DEPTH, MAX_JSON_VALUES } from './limits.js';
import { refuseFile } from './source.js';

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');
const LONG_WHOLE_NUMBER = /[:,[]\s*-?\d{16}/;
const ESCAPE_QUOTE_OR_LONG_NUMBER = /\\.|"|(?<![\d.e+-])-?\d{16}\d*(?![\d.e])/gi;

/** Finds the brackets, braces and commas that lie outside strings, in text that may come in pieces. */
export class JsonScanner {
  /** How many arrays and objects are open. */
  depth = 0;
  private isInString = false;
  private isEscaped = false;

  /** The index of the next one at or after `from`, or -1. */
  next(text: string, from: number): number {
    for (let at = from; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.isEscaped) this.isEscaped = false;
      else if (code === QUOTE) this.isInString = !this.isInString;
      else if (this.isInString) this.isEscaped = code === BACKSLASH;
      else if (code === COMMA) return at;
      else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
        this.depth++;
        return at;
      } else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) {
        this.depth--;
        return at;
      }
    }
    return -1;
  }
}

function findExceededLimit(text: string): string | undefined {
  if (text.length <= 2 * MAX_JSON_DEPTH) return undefined;
  const scanner = new JsonScanner();
  let containers = 0;
  let commas = 0;
  for (let at = scanner.next(text, 0); at >= 0; at = scanner.next(text, at + 1)) {
    const code = text.charCodeAt(at);
    if (code === COMMA) commas++;
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) containers++;
    if (scanner.depth > MAX_JSON_DEPTH) return exceeds(MAX_JSON_DEPTH, 'levels of nesting');
    if (containers > MAX_JSON_CONTAINERS) return exceeds(MAX_JSON_CONTAINERS, 'arrays and objects');
    if (commas >= MAX_JSON_VALUES) return exceeds(MAX_JSON_VALUES, 'values');
  }
  return undefined;
}

function quoteLongNumbers(text: string): string {
  let quoted = '';
  let copied = 0;
  let isInString = false;
  for (const { 0: token, index } of text.matchAll(ESCAPE_QUOTE_OR_LONG_NUMBER)) {
    if (token === '"') isInString = !isInString;
    else if (!isInString && losesDigits(token)) {
      quoted += `${text.slice(copied, index)}"${token}"`;
      copied = index + token.length;
    }
  }
  return quoted + text.slice(copied);
}

/** A whole number that `JSON.parse` would round, such as a 64-bit account id, becomes a string of its digits. */
export function parseJson(text: string, path: string, where: string): unknown {
  const exceeded = findExceededLimit(text);
  if (exceeded !== undefined) refuseFile(path, `${where} ${exceeded}`);
  try {
    const value = JSON.parse(text);
    const quoted = LONG_WHOLE_NUMBER.test(text) ? quoteLongNumbers(text) : text;
    return quoted.length === text.length ? value : JSON.parse(quoted);
  } catch (error) {
    return refuseFile(path, `${where} is not valid JSON: ${(error as Error).message}`);
  }
}
