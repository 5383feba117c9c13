// Which changes to a table's schema need no migration.

import { widensTo } from './field-types.js';
import { describeDifference, type FullSchema } from './schema.js';

/** A copy of `schema` with the first argument's values for the options that do not affect stored rows. */
export function withOptionsOf(
  { unique, index, replicate, tolerance, history }: FullSchema,
  schema: FullSchema,
): FullSchema {
  return { ...schema, unique, index, replicate, tolerance, history };
}

/** The first difference that is more than an added or widened field, or an option of `withOptionsOf`. */
export function describeObstacle(before: FullSchema, after: FullSchema): string | undefined {
  const fields = Object.entries(before.fields).map(([name, type]) => [
    name,
    Object.hasOwn(after.fields, name) && widensTo(type, after.fields[name]) ? after.fields[name] : type,
  ]);
  const upgraded = { ...withOptionsOf(after, before), fields: { ...after.fields, ...Object.fromEntries(fields) } };
  return describeDifference(upgraded, after);
}
