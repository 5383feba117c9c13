import type { DerivedColumn, FillTarget } from './fill-columns.js';

/** The columns of `Row` that hold numbers, and so can be lent by `update`. */
export type NumericColumn<Row> = string extends keyof Row
  ? string
  : { [K in keyof Row & string]: Row[K] extends number | boolean ? K : never }[keyof Row & string];

/** What `update` lends its callback: `count` rows of each column, dense from 0, for that call only. */
export type UpdateBatch<Column extends string> = { readonly count: number; readonly id: Float64Array } & {
  readonly [K in Column]: Float64Array;
};

/** Arrays that `fill` writes alongside the ids. */
export type FillColumns<Row> = { readonly [K in (keyof Row & string) | DerivedColumn]?: FillTarget };
