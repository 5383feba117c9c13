// Parsers for the values of options.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { GEOMETRY_COLUMNS } from '../index.js';
import { isSpaceName, SPACE_NAME_RULE } from '../world/space.js';
import { FIELD_TYPES, toNumber } from './read/cells.js';
import { FORMATS } from './read/options.js';

type Parser<T> = (text: string) => T;

function numberParser(isValid: (value: number) => boolean, expected: string): Parser<number> {
  return (text) => {
    const value = toNumber(text, 'point');
    if (value === undefined || !isValid(value)) throw new InvalidArgumentError(`It must be ${expected}.`);
    return value;
  };
}

export const anyNumber = numberParser((value) => !Number.isNaN(value), 'a number');
export const positiveNumber = numberParser((value) => value > 0 && value < Infinity, 'a number above 0');
export const wholeNumber = (min: number, max: number): Parser<number> =>
  numberParser(
    (value) => Number.isInteger(value) && value >= min && value <= max,
    `a whole number from ${min} to ${max}`,
  );

export function spaceName(text: string): string {
  if (!isSpaceName(text)) throw new InvalidArgumentError(`It must be ${SPACE_NAME_RULE}.`);
  return text;
}

/** Reads `a=b,c=d`. An option that is repeated adds to its earlier pairs. */
function pairs(
  example: string,
  isValid: (key: string, value: string) => boolean,
  allowed: string,
): (text: string, earlier?: object) => object {
  return (text, earlier) => {
    const entries = text.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
    if (entries.every((entry) => entry.length === 2 && isValid(entry[0], entry[1])))
      return { ...earlier, ...Object.fromEntries(entries) };
    throw new InvalidArgumentError(`Write it as ${example}, with any of ${allowed}.`);
  };
}

function encodingName(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new InvalidArgumentError('It must be an encoding such as utf-8, windows-1252 or shift_jis.');
  }
}

/** Adds the options of `ReadOptions` that say how to understand a file. */
export function withReadOptions(command: Command): Command {
  const geometry: string[] = [...new Set(Object.values(GEOMETRY_COLUMNS).flat())];
  const columns = pairs('x=east,y=north', (column) => geometry.includes(column), geometry.join(', '));
  const types = pairs('hp=u16,zip=string', (_, type) => FIELD_TYPES.includes(type), FIELD_TYPES.join(', '));
  return command
    .option('--columns <pairs>', 'the geometry columns, such as x=east,y=north,radius=size', columns)
    .addOption(new Option('--up <axis>', "the file's vertical axis; y swaps y and z").choices(['y', 'z']))
    .option('--types <pairs>', 'types of fields, such as hp=u16,zip=string', types)
    .addOption(new Option('--format <format>', "the file's format (default: by its extension)").choices(FORMATS))
    .option('--delimiter <text>', 'what separates cells (default: detected)', (text) => text.replace('\\t', '\t'))
    .addOption(new Option('--decimal <mark>', 'the decimal mark (default: detected)').choices(['point', 'comma']))
    .option(
      '--encoding <name>',
      "the file's encoding (default: UTF-8, or UTF-16 by its byte-order mark)",
      encodingName,
    );
}
