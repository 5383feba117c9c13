// Which changes to a table's schema need no migration.

import { widensTo } from './field-types.js';
import { describeDifference, type FullSchema } from './schema.js';

/** The first difference that is more than an added or widened field, or a new `replicate`, `tolerance` or `history`. */
export function describeObstacle(before: FullSchema, after: FullSchema): string | undefined {
  const fields = Object.entries(before.fields).map(([name, type]) => [
    name,
    Object.hasOwn(after.fields, name) && widensTo(type, after.fields[name]) ? after.fields[name] : type,
  ]);
  const upgraded = {
    ...before,
    fields: { ...after.fields, ...Object.fromEntries(fields) },
    replicate: after.replicate,
    tolerance: after.tolerance,
    history: after.history,
  };
  return describeDifference(upgraded, after);
}
