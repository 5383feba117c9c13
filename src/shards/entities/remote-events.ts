// An event as neighbours send it. It has what was true of its source at the call, since the ghost may differ by then.

import type { Emitted } from '../../observers/listener.js';
import { PlacedBox } from '../../observers/listener.js';
import type { Table } from '../../tables/table.js';
import type { World } from '../../world/world.js';
import type { RemoteEvent } from '../realm/protocol.js';

/** Undefined for an event that can reach no observer on another shard. */
export function packEvent({ store }: World, id: number, event: Emitted): RemoteEvent | undefined {
  if (event.kind === 'to') return undefined;
  const { space: spaceId, ...body } = event.body;
  const space = store.spaces.withId(spaceId);
  if (space === undefined || space.isHidden) return undefined;
  const remote = { id, bytes: event.bytes, space: space.name, body };
  return event.kind === 'from' ? { ...remote, source: [event.id, event.table.name, event.category] } : remote;
}

export function unpackEvent(world: World, remote: RemoteEvent): Emitted {
  const body = Object.assign(new PlacedBox(world.space(remote.space).state.id), remote.body);
  // A view would keep the whole frame in memory for as long as the event waits in a mailbox.
  const bytes = new Uint8Array(remote.bytes);
  if (remote.source === undefined) return { kind: 'around', bytes, body };
  const [id, name, category] = remote.source;
  return { kind: 'from', bytes, body, id, table: (world.findTable(name) as Table).archetype, category };
}
