import { execFile, spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
