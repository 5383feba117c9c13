import type { FieldType } from '../../index.js';
import type { SkippedRows } from './skipped-rows.js';

export const FORMATS = ['csv', 'tsv', 'jsonl', 'tiled', 'ldtk', 'geojson'] as const;

/** The options that say how to read a file. Everything else is detected. */
export interface ReadOptions {
  readonly format?: (typeof FORMATS)[number];
  readonly encoding?: string;
  readonly delimiter?: string;
  readonly decimal?: 'point' | 'comma';
  readonly table?: string;
  /** The space of every row. */
  readonly space?: string;
  /** The column that names each row's space. */
  readonly spaceFrom?: string;
  /** For a geometry column, the name that it has in the file. */
  readonly columns?: Readonly<Record<string, string>>;
  readonly types?: Readonly<Record<string, FieldType>>;
  readonly up?: 'y' | 'z';
  readonly newIds?: boolean;
  /** Set if bad rows are to be skipped and listed here. */
  readonly skipped?: SkippedRows;
}
