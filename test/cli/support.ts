import { execFile, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { World } from 'hinterland';
import { openWorld, type PersistentWorld } from 'hinterland/lmdb';
import { expect, onTestFinished } from 'vitest';

const COMMAND = join(import.meta.dirname, '../../dist/src/cli/main.js');

export function entitiesOf(world: World) {
  return Object.fromEntries(world.tables.map((table) => [table.name, [...table].map((id) => table.get(id))]));
}

/** A directory of its own for one test, in which the command runs. */
export class Shell {
  readonly directory = mkdtempSync(join(tmpdir(), 'hinterland-cli-'));

  constructor() {
    onTestFinished(() => rmSync(this.directory, { recursive: true }));
  }

  path(name: string) {
    return join(this.directory, name);
  }

  write(name: string, content: string | Uint8Array) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  run(line: string) {
    return new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
      const options = { cwd: this.directory, maxBuffer: 2 ** 28 };
      execFile(process.execPath, [COMMAND, ...line.split(' ')], options, (error, stdout, stderr) =>
        resolve({ status: error === null ? 0 : (error.code ?? error.signal), stdout, stderr }),
      );
    });
  }

  start(line: string) {
    const child = spawn(process.execPath, [COMMAND, ...line.split(' ')], { cwd: this.directory });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  }

  async succeed(line: string) {
    const { status, stdout, stderr } = await this.run(line);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    return stdout;
  }

  async json(line: string) {
    return JSON.parse(await this.succeed(`${line} --json`));
  }

  /** Returns the message, which must be one line with no stack trace. */
  async fail(line: string) {
    const { status, stderr } = await this.run(line);
    expect(stderr).toMatch(/^error: .*\n$/);
    expect(status).toBe(1);
    return stderr;
  }

  async create(name: string, fill: (world: PersistentWorld) => unknown, cellSize?: number) {
    const world = await openWorld(this.path(name), { cellSize });
    fill(world);
    await world.close();
  }

  /** Everything in a world, which must be sound. */
  async read(name: string) {
    const world = await openWorld(this.path(name), { readOnly: true });
    world.validate();
    const schemas = Object.fromEntries(world.tables.map((table) => [table.name, table.schema]));
    const contents = {
      cellSize: world.cellSize,
      schemas,
      versions: Object.fromEntries(world.tables.map(({ name }) => [name, world.versionOf(name)])),
      entities: entitiesOf(world),
      meta: [...world.meta.entries()],
      nextId: world.nextId,
    };
    await world.close();
    return contents;
  }
}

/** Imports a file into a new world, and returns what that holds and what the command said. */
export async function importNew(name: string, content: string | Uint8Array, options = '') {
  const shell = new Shell();
  shell.write(name, content);
  const said = await shell.succeed(`import world ${name} ${options}`.trim());
  return { said, ...(await shell.read('world')) };
}

export const boxesOf = (entities: (Record<string, unknown> | undefined)[]) =>
  entities.map((entity) => [entity?.minX, entity?.minY, entity?.maxX, entity?.maxY]);

export const tiled = (objects: object[], map = {}) => JSON.stringify({ ...map, layers: [{ name: 'things', objects }] });

/** Writes the files, of which objects become JSON, and imports the first into a new world. */
export async function importFiles(files: Record<string, string | object>, options = '') {
  const shell = new Shell();
  for (const [name, file] of Object.entries(files))
    shell.write(name, typeof file === 'string' ? file : JSON.stringify(file));
  const said = await shell.succeed(`import world ${Object.keys(files)[0]} --table things ${options}`.trim());
  const { entities, schemas } = await shell.read('world');
  return { said, shell, things: entities.things, fields: schemas.things.fields };
}

/** The space of each entity of the table `things`, and its box's first corner. */
export async function placesIn(shell: Shell) {
  const world = await openWorld(shell.path('world'), { readOnly: true });
  const places = entitiesOf(world).things.map((thing) => [
    world.spaceOf(Number(thing?.id))?.name,
    thing?.minX,
    thing?.minY,
  ]);
  await world.close();
  return places;
}
