import { accessSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { OPT_IN, SUITES, WITH_FLOORS } from '../suites.js';
import { WORLD_NAMES, type WorldName } from '../workload/crowd.js';
import { STATES, type State } from '../workload/states.js';

export interface Options {
  suites: string[];
  sizes: number[];
  worlds: WorldName[];
  states: State[];
  data?: string;
  traces: string[];
  from: string[];
  floors: boolean;
  json?: string;
  quick: boolean;
  report: boolean;
  help: boolean;
}

export const USAGE = `Usage: npm run bench -- [suite ...] [options]

Suites: ${Object.keys(SUITES).join(', ')} (only when named: ${OPT_IN.join(', ')})

  --size LIST   entities, such as 1k,100k,1M (the default)
  --world LIST  ${WORLD_NAMES.join(', ')} (default: all that are available)
  --state LIST  ${STATES.join(', ')} (default: fresh)
  --data FILE   a CSV of map,x,y,z, which is the real world
  --trace FILE  a CSV of tick,id,x,y and maybe z, at 20 Hz, for the paths suite; may be repeated
  --floors      only the query and tick cases that have a floor, and only the final table
  --quick       short timings, by default on the uniform world at 100k
  --json FILE   add the rows to that file, replacing older rows of the same case
  --from FILE   start from the rows in that file, and run only suites that are named; may be repeated
  --report      rewrite the figures in README.md and docs/performance.md, and the chart`;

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
const fromCaller = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);

export function parseOptions(args: string[]): Options {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      size: { type: 'string' },
      world: { type: 'string' },
      state: { type: 'string', default: 'fresh' },
      from: { type: 'string', multiple: true, default: [] },
      floors: { type: 'boolean' },
      data: { type: 'string' },
      trace: { type: 'string', multiple: true, default: [] },
      json: { type: 'string' },
      quick: { type: 'boolean' },
      report: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  });
  const { floors = false, quick = false, report = false, help = false } = values;
  const [data, json] = [values.data, values.json].map((path) => path && fromCaller(path));
  const from = values.from.map(fromCaller);
  const traces = values.trace.map(fromCaller);
  for (const path of [...(data ? [data] : []), ...from, ...traces]) accessSync(path);

  const available = WORLD_NAMES.filter((name) => name !== 'real' || data);
  const worlds =
    values.world?.split(',').map((text) => oneOf('world', WORLD_NAMES, text)) ?? (quick ? ['uniform'] : available);
  if (worlds.includes('real') && !data) throw new Error('The real world needs --data FILE.');

  const names = Object.keys(SUITES);
  const named = positionals.map((text) => oneOf('suite', names, text));
  const usual = floors ? [...WITH_FLOORS] : names.filter((name) => !OPT_IN.includes(name));
  const suites = named.length > 0 || from.length > 0 ? named : usual;
  const states = values.state.split(',').map((text) => oneOf('state', STATES, text));
  const sizes = (values.size ?? (quick ? '100k' : '1k,100k,1M')).split(',').map(parseSize);
  return { suites, sizes, worlds, states, data, traces, json, from, floors, quick, report, help };
}
