// A spreadsheet runs a cell that looks like a formula, and rewrites one that looks like a number, a date or a boolean.
// An apostrophe in front keeps it text. Text that starts with an apostrophe gets one too, so import removes exactly
// one.

const MONTH = '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*';
const NOT_PLAIN_TEXT = new RegExp(`^(\\P{L}|(true|false)\\s*$|${MONTH}[-/. ]*\\d)`, 'iu');

export function escapeForSpreadsheet(text: string): string {
  return NOT_PLAIN_TEXT.test(text) ? `'${text}` : text;
}

export function unescapeFromSpreadsheet(text: string): string {
  return text.startsWith("'") ? text.slice(1) : text;
}
