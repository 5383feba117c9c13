// What a file may hold. docs/import-formats.md lists the same numbers.

import { formatCount } from '../terminal/output.js';

/** As many as a spreadsheet has. Empty columns count, and so do those of all the tables in an export. */
export const MAX_COLUMNS = 16_384;
/** The most that `world.table` accepts. */
export const MAX_FIELDS = 240;
/** The fields, the six bounds of a `box3`, `id`, `category`, `$table` and `$schema`. */
export const MAX_FILLED_COLUMNS = MAX_FIELDS + 10;

/** The header, and any title above it, must end within this many characters. */
export const HEAD_LENGTH = 1_000_000;
/** Without a limit, a quote that is never closed would draw the rest of a CSV file into memory. */
export const MAX_ROW_LENGTH = 32_000_000;
/** Just under Node's longest string, and enough for the largest field that `export` can write. */
export const MAX_TEXT_LENGTH = 500_000_000;

/** `JSON.stringify` runs out of stack at a few thousand levels. */
export const MAX_JSON_DEPTH = 1000;
/** Past these, a single call of `JSON.parse` can exhaust Node's heap, which ends the process. */
export const MAX_JSON_CONTAINERS = 10_000_000;
export const MAX_JSON_VALUES = 100_000_000;
/** Past this, the XML parser can exhaust the heap. */
export const MAX_XML_TAGS = 5_000_000;

/** Skipped rows are listed at the end, so they are kept in memory. */
export const MAX_SKIPPED_ROWS = 100_000;

export function exceeds(limit: number, things: string): string {
  return `has more than ${formatCount(limit)} ${things}, which is the limit`;
}
