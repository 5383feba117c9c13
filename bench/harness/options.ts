import { accessSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { OPT_IN, SUITES } from '../suites.js';
import { WORLD_NAMES, type WorldName } from '../workload/crowd.js';

export interface Options {
  suites: string[];
  sizes: number[];
  worlds: WorldName[];
  data?: string;
  json?: string;
  quick: boolean;
  report: boolean;
  help: boolean;
}

export const USAGE = `Usage: npm run bench -- [suite ...] [options]

Suites: ${Object.keys(SUITES).join(', ')} (only when named: ${OPT_IN.join(', ')})

  --size LIST   entities, such as 1k,100k,1M (the default)
  --world LIST  ${WORLD_NAMES.join(', ')} (default: all that are available)
  --data FILE   a CSV of map,x,y,z, which is the real world
  --quick       short timings, by default on the uniform world at 100k
  --json FILE   also write the rows there
  --report      rewrite the table in docs/performance.md, and docs/performance.svg`;

const SUFFIXES: Record<string, number> = { '': 1, k: 1e3, m: 1e6 };
const MIN_SIZE = 1000;

function parseSize(text: string): number {
  const [, digits, suffix] = /^(\d+)([km]?)$/.exec(text.toLowerCase()) ?? [];
  const size = Number(digits) * SUFFIXES[suffix];
  if (!(size >= MIN_SIZE)) throw new Error(`"${text}" is not a size of ${MIN_SIZE} or more.`);
  return size;
}

function oneOf<T extends string>(kind: string, known: readonly T[], text: string): T {
  const found = known.find((name) => name === text);
  if (!found) throw new Error(`There is no ${kind} called "${text}".`);
  return found;
}

/** npm runs scripts in the package's root; paths are meant from where the command was typed. */
const fromCaller = (path?: string): string | undefined => path && resolve(process.env.INIT_CWD ?? '.', path);

export function parseOptions(args: string[]): Options {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      size: { type: 'string' },
      world: { type: 'string' },
      data: { type: 'string' },
      json: { type: 'string' },
      quick: { type: 'boolean' },
      report: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  const { quick = false, report = false, help = false } = values;
  const data = fromCaller(values.data);
  if (data) accessSync(data);

  const available = WORLD_NAMES.filter((name) => name !== 'real' || data);
  const worlds =
    values.world?.split(',').map((text) => oneOf('world', WORLD_NAMES, text)) ?? (quick ? ['uniform'] : available);
  if (worlds.includes('real') && !data) throw new Error('The real world needs --data FILE.');

  const names = Object.keys(SUITES);
  const named = positionals.map((text) => oneOf('suite', names, text));
  const suites = named.length > 0 ? named : names.filter((name) => !OPT_IN.includes(name));
  const sizes = (values.size ?? (quick ? '100k' : '1k,100k,1M')).split(',').map(parseSize);
  return { suites, sizes, worlds, data, json: fromCaller(values.json), quick, report, help };
}
