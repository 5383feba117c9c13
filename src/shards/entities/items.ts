// What can be sent to an entity: a game's message, or a command that was queued for a ghost.

import { deserialize, serialize } from 'node:v8';
import { show } from '../../../storage/base/checks.js';
import { fail } from '../../../storage/base/errors.js';
import type { Values } from '../../../storage/entities/row.js';
import { copyPlainData } from '../../../storage/meta/plain-data.js';
import type { Command } from '../../../storage/writes/commands/command.js';
import type { Table } from '../../tables/table.js';
import type { World } from '../../world/world.js';

const MAX_MESSAGE_BYTES = 2 ** 20;

export type Item =
  | { readonly op: 'message'; readonly message: unknown }
  | { readonly op: 'set'; readonly values: Values }
  | {
      readonly op: 'move' | 'teleport';
      readonly x: number;
      readonly y: number;
      readonly z?: number;
      readonly space?: string;
    }
  | { readonly op: 'despawn' | 'park' | 'unpark' };

function pack(id: number, item: Item): Uint8Array {
  const bytes = serialize(item);
  if (bytes.length > MAX_MESSAGE_BYTES)
    fail('INVALID_VALUE', `a message or command for entity ${id} may have at most ${MAX_MESSAGE_BYTES} bytes`);
  return bytes;
}

export function packMessage(id: number, message: unknown): Uint8Array {
  if (!Number.isSafeInteger(id) || id < 1) fail('INVALID_ID', `send needs an entity's id, got ${show(id)}`);
  return pack(id, { op: 'message', message: copyPlainData(`the message for entity ${id}`, message) });
}

/** For any command but a spawn. */
export function packCommand({ store }: World, command: Command): Uint8Array {
  const { id, op } = command;
  if (op === 'move' || op === 'teleport') {
    const { x, y, z } = command;
    const space =
      op === 'teleport' && command.space !== undefined ? store.spaces.withId(command.space)?.name : undefined;
    return pack(id, { op, x, y, z, space });
  }
  return pack(id, op === 'set' || op === 'spawn' ? { op: 'set', values: command.values } : { op });
}

/** As many of the first items as fit the size of one message. */
export function firstParcelOf(items: readonly Uint8Array[]): Uint8Array[] {
  let count = 0;
  for (let bytes = 0; count < items.length && bytes + items[count].length <= MAX_MESSAGE_BYTES; count++)
    bytes += items[count].length;
  return items.slice(0, count);
}

/** Bytes in the item are views of a copy, so the game may keep and change them. */
export function unpack(bytes: Uint8Array): Item {
  return deserialize(new Uint8Array(bytes));
}

export function applyCommand(world: World, id: number, item: Exclude<Item, { op: 'message' }>): void {
  if (item.op === 'set') (world.tableOf(id) as Table).set(id, item.values as never);
  else if (!('x' in item)) world[item.op](id);
  else {
    const { op, x, y, z, space } = item;
    if (op === 'move') world.move(id, x, y, z);
    else world.teleport(id, { x, y, z, space: space === undefined ? undefined : world.space(space) });
  }
}
