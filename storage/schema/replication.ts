// The `replicate` option of a schema: which fields packets carry, to whom, and how exactly.

import { checkOptions, show } from '../base/checks.js';
import { fail } from '../base/errors.js';

const AUDIENCES = ['all', 'group', 'owner'] as const;
const STEPPED_TYPES = ['i8', 'u8', 'i16', 'u16', 'i32', 'u32', 'f32', 'f64'];

/** Who gets a field: every observer that sees the entity, those with it in `group` or `owns`, or only the latter. */
export type Audience = (typeof AUDIENCES)[number];

/** A field's audience, with a `step` for a number that is rounded to a multiple of it. */
export type FieldReplication = Audience | { readonly to: Audience; readonly step?: number };

/** A list of fields for everyone, or an audience for each field. */
export type Replicate<Name extends string = string> = readonly Name[] | { readonly [N in Name]?: FieldReplication };

interface ReplicatedField {
  readonly name: string;
  readonly to: Audience;
  /** 0 for a field that arrives exactly. */
  readonly step: number;
}

/** Either form of a checked option, as one list. */
export function replicatedFields(replicate: Replicate): ReplicatedField[] {
  if (Array.isArray(replicate)) return replicate.map((name) => ({ name, to: 'all', step: 0 }));
  return Object.entries(replicate as Record<string, FieldReplication>).map(([name, rule]) =>
    typeof rule === 'string' ? { name, to: rule, step: 0 } : { name, to: rule.to, step: rule.step ?? 0 },
  );
}

/** How a field is replicated, in a form that two schemas can be compared by. */
export function replicationOf(replicate: Replicate, name: string): FieldReplication | false {
  const field = replicatedFields(replicate).find((candidate) => candidate.name === name);
  return field !== undefined && (field.step === 0 ? field.to : { to: field.to, step: field.step });
}

/** A frozen copy, in the form in which it was given. */
export function checkReplicate(
  table: string,
  replicate: Replicate,
  fields: Readonly<Record<string, string>>,
): Replicate {
  const refuse = (problem: string): never => fail('INVALID_SCHEMA', `table '${table}': replicate ${problem}`);
  const checkName = (name: string): string =>
    name === 'category' || Object.hasOwn(fields, name) ? name : refuse(`lists ${show(name)}, which is no field`);
  const checkAudience = (name: string, to: Audience): Audience =>
    AUDIENCES.includes(to) ? to : refuse(`sends '${name}' to ${show(to)}; use ${AUDIENCES.map(show).join(', ')}`);

  function checkRule(name: string, rule: FieldReplication): FieldReplication {
    if (typeof rule !== 'object') return checkAudience(name, rule);
    checkOptions(rule, ['to', 'step'], `table '${table}': replicate.${name}`, 'INVALID_SCHEMA');
    const { to, step } = rule;
    if (step === undefined) return checkAudience(name, to);
    if (!(Number.isFinite(step) && step > 0)) refuse(`needs a positive, finite step for '${name}', got ${show(step)}`);
    if (!STEPPED_TYPES.includes(fields[name])) refuse(`has a step for '${name}', which is not a number to round`);
    return Object.freeze({ to: checkAudience(name, to), step });
  }

  if (Array.isArray(replicate)) return Object.freeze([...new Set(replicate)].map(checkName));
  if (Object.prototype.toString.call(replicate) !== '[object Object]') {
    refuse(`must be an array of field names, or an object with an audience for each, got ${show(replicate)}`);
  }
  const rules = Object.entries(replicate as Record<string, FieldReplication>);
  return Object.freeze(Object.fromEntries(rules.map(([name, rule]) => [checkName(name), checkRule(name, rule)])));
}
