// The `unique` and `index` options of a schema: the fields by which entities can be found.

import { show } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { FIELD_TYPES, type FieldType, Kind } from './field-types.js';

interface LookupFields {
  readonly unique: readonly string[];
  readonly index: readonly string[];
}

export function lookupKindOf({ unique, index }: LookupFields, field: string): 'unique' | 'index' | 'absent' {
  return unique.includes(field) ? 'unique' : index.includes(field) ? 'index' : 'absent';
}

/** Frozen copies of both lists. */
export function checkLookupFields(
  table: string,
  given: Partial<LookupFields>,
  fields: Readonly<Record<string, FieldType>>,
): LookupFields {
  const [unique, index] = (['unique', 'index'] as const).map((option) => {
    const refuse = (problem: string): never => fail('INVALID_SCHEMA', `table '${table}': ${option} ${problem}`);
    const { [option]: names = [] } = given;
    if (!Array.isArray(names)) refuse(`must be an array of field names, got ${show(names)}`);
    for (const name of names) {
      if (typeof name !== 'string' || !Object.hasOwn(fields, name)) refuse(`lists ${show(name)}, which is no field`);
      const { kind } = FIELD_TYPES[fields[name]];
      if (kind !== Kind.integer && kind !== Kind.string)
        refuse(`lists '${name}', which is ${fields[name]}; a look-up needs an integer, entity or string field`);
      if (option === 'index' && given.unique?.includes(name)) refuse(`lists '${name}', which is unique already`);
    }
    return Object.freeze([...new Set(names)]);
  });
  return { unique, index };
}
