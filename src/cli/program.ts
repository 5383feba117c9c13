// The commands and their options. Each command's code is loaded when it runs.

import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Argument, Command, Option, type ParseOptionsResult } from 'commander';
import { anyNumber, positiveNumber, spaceName, wholeNumber, withReadOptions } from './arguments.js';

/** How many numbers each aim takes, in 2D and in 3D. */
const AIMS = {
  box: { counts: [4, 6], usage: 'box MINX MINY [MINZ] MAXX MAXY [MAXZ]' },
  circle: { counts: [3, 4], usage: 'circle X Y [Z] RADIUS' },
  nearest: { counts: [2, 3], usage: 'nearest X Y [Z]' },
};

const OPTION = /^-(?![\d.]|Infinity)/;

/** Commander accepts `-5` as a number, but takes `-Infinity` and `-1,-1,5,5` for unknown options. */
class Subcommand extends Command {
  override parseOptions(args: string[]): ParseOptionsResult {
    const { operands, unknown } = super.parseOptions(args);
    const isOption = (arg: string): boolean => OPTION.test(arg);
    return { operands: [...operands, ...unknown.filter((arg) => !isOption(arg))], unknown: unknown.filter(isOption) };
  }
}

class Program extends Command {
  override createCommand(name?: string): Command {
    return new Subcommand(name);
  }
}

const anyCount = wholeNumber(0, Number.MAX_SAFE_INTEGER);
const tablesOption = (): Option =>
  new Option('--table <name>', 'only this table; may be repeated').argParser((name, names?: string[]) => [
    ...(names ?? []),
    name,
  ]);

function addWorldCommand(program: Command, name: string, description: string): Command {
  return program.command(name).description(description).argument('<world>', "the world's directory");
}

/** `npm start` runs in the package's root, so a path is resolved against the directory where it was typed. */
function fromCaller(path: string): string {
  const { npm_lifecycle_event: script, npm_package_name: name, INIT_CWD: directory } = process.env;
  return script === 'start' && name === 'hinterland' && directory !== undefined ? resolve(directory, path) : path;
}

function addImport(program: Command): void {
  const command = addWorldCommand(program, 'import', 'add all the rows of a file to a new or existing world, or none')
    .argument('<file>', 'CSV, TSV, JSON Lines, GeoJSON, a Tiled map or world, or an LDtk project')
    .option('--table <name>', "the table to add them to (default: the file's name)");
  withReadOptions(command)
    .option('--space <name>', 'the space to add them to (default: main)', spaceName)
    .addOption(new Option('--space-from <column>', "the column that names each row's space").conflicts('space'))
    .option('--new-ids', 'give the rows new ids, and keep an id column as the field source_id')
    .addOption(
      new Option('--keep-ids', "keep the file's ids even if the world has issued them before").conflicts('newIds'),
    )
    .option('--skip-bad-rows', 'import the good rows, and list each of the others')
    .option('--skip-meta', 'leave out the meta of an exported file')
    .option(
      '--cell-size <size>',
      "a new world's cell size (default: 256, unless that is far too large)",
      positiveNumber,
    )
    .option('--memory <MiB>', 'about how much memory the rows may take at a time', wholeNumber(1, 2048), 256)
    .action(async (world, file, options) => (await import('./import/import.js')).importFile(world, file, options));
}

function addExport(program: Command): void {
  addWorldCommand(program, 'export', 'write the tables and meta as CSV or JSON Lines, which import reads back')
    .argument('[file]', 'a .csv, .tsv or .jsonl file (default: standard output)')
    .addOption(tablesOption())
    .option('--space <name>', 'only this space')
    .addOption(
      new Option('--format <format>', 'the format (default: by the extension)').choices(['csv', 'tsv', 'jsonl']),
    )
    .option('--force', 'replace the file if it exists')
    .action(async (world, file, options) => (await import('./commands/export.js')).exportWorld(world, file, options));
}

function addQuery(program: Command): void {
  const parseNumbers = (text: string, numbers: number[] = []): number[] => [
    ...numbers,
    ...text.split(',').map(anyNumber),
  ];
  const usages = Object.values(AIMS).map(({ usage }) => `  hinterland query WORLD ${usage}`);
  addWorldCommand(program, 'query', 'list the entities in a box or a circle, or nearest to a point')
    .addArgument(new Argument('<aim>', 'the kind of query').choices(Object.keys(AIMS)))
    .argument('<numbers...>', 'its coordinates', parseNumbers)
    .addOption(tablesOption())
    .option('--space <name>', 'the space to look in', 'main')
    .option('-k <count>', 'how many nearest entities (default: 1)', anyCount)
    .option('--max-distance <distance>', 'how far the nearest may be', anyNumber)
    .option('--limit <count>', 'list at most this many (default: 100, or all with --json)', anyCount)
    .option('--count', 'print only how many there are')
    .addHelpText('after', `\nAims:\n${usages.join('\n')}`)
    .action(async (world, aim: keyof typeof AIMS, numbers, options, command: Command) => {
      if (!AIMS[aim].counts.includes(numbers.length)) command.error(`error: expected ${AIMS[aim].usage}`);
      if (aim !== 'nearest' && (options.k ?? options.maxDistance) !== undefined) {
        command.error('error: -k and --max-distance go only with nearest');
      }
      await (await import('./commands/query.js')).query(world, aim, numbers, options);
    });
}

function addInspection(program: Command): void {
  addWorldCommand(program, 'get', 'print the entity with an id or a key')
    .argument('<key>', 'an id, the value of a unique field, or FIELD=VALUE')
    .addOption(tablesOption())
    .action(async (world, key, options) => (await import('./commands/get.js')).get(world, key, options));
  addWorldCommand(program, 'stats', 'describe the tables, cells and clusters, and suggest a cell size').action(
    async (world, options) => (await import('./commands/stats.js')).stats(world, options),
  );
  addWorldCommand(program, 'verify', 'check every checksum and invariant; exits with 1 on damage').action(
    async (world, options) => (await import('./commands/maintenance.js')).verify(world, options),
  );
  addWorldCommand(program, 'backup', 'copy the last checkpoint, also while a server is writing')
    .argument('<destination>', 'a new directory')
    .action(async (world, destination, options) =>
      (await import('./commands/maintenance.js')).backup(world, destination, options),
    );
  addWorldCommand(program, 'compact', 'shrink a world that has no writer to the size of its data').action(
    async (world, options) => (await import('./commands/maintenance.js')).compact(world, options),
  );
  addWorldCommand(program, 'view', 'serve a read-only map of the world on loopback')
    .option('--port <port>', 'the port (default: any that is free)', wholeNumber(0, 65535))
    .action(async (world, options) => (await import('./commands/view.js')).view(world, options));
}

function addRealm(program: Command): void {
  program
    .command('realm')
    .description('show the members, land, load and backlog of a realm of shards')
    .argument('<name>', "the realm's name")
    .option('--servers <addresses>', 'NATS servers, separated by commas', '127.0.0.1:4222')
    .option('--nats <file>', 'a JSON file of options for the NATS client, such as token or tls', fromCaller)
    .action(async (name, options) => (await import('./commands/realm.js')).realm(name, options));
}

function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('run a few seconds of a busy game in memory, and print how fast it went')
    .argument('[file]', 'spawn points: x and y, and optionally map and wander (default: generated)', fromCaller)
    .option('--entities <count>', 'how many NPCs to generate', wholeNumber(1, 20e6), 1e6)
    .option('--players <count>', 'how many players observe', wholeNumber(1, 1e6), 5000)
    .option('--seconds <seconds>', 'how long to run', positiveNumber, 4);
  withReadOptions(command).action(async (file, options) => (await import('./demo/demo.js')).demo(file, options));
}

export function createProgram(): Command {
  const program = new Program('hinterland')
    .description('Import, inspect and look at hinterland worlds.')
    .version(createRequire(import.meta.url)('hinterland/package.json').version)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  for (const add of [addImport, addExport, addQuery, addInspection, addRealm, addDemo]) add(program);
  for (const command of program.commands) command.option('--json', 'print the result as JSON');
  return program;
}
