import { show } from './checks.js';
import { fail } from './errors.js';

export function checkOption(name: string, value: unknown, isValid: boolean, expected: string): void {
  if (!isValid) fail('INVALID_OPTION', `${name} must be ${expected}, got ${show(value)}`);
}

export function checkSwitch(name: string, value: unknown): void {
  checkOption(name, value, typeof value === 'boolean', 'true or false');
}
