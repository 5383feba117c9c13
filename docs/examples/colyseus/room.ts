import { type Client, ClientState, Room } from '@colyseus/core';
import { StateView } from '@colyseus/schema';
import type { Observer } from 'hinterland';
import { TICK_MS } from '../common/rules.js';
import { isHeading } from './heading.js';
import { Meadow } from './meadow.js';
import { Body, MeadowState } from './state.js';

/** Colyseus keeps an object for each entity, so this meadow is smaller than the ws server's. */
const NPC_COUNT = 2_000;

interface Seat {
  readonly id: number;
  readonly observer: Observer;
  readonly view: StateView;
}

/** The world is the truth, and the state is a copy of it that is brought up to date before each patch. */
export class MeadowRoom extends Room<{ state: MeadowState }> {
  override state = new MeadowState();
  readonly meadow = new Meadow(NPC_COUNT);
  private readonly changes = this.meadow.world.changes();
  private readonly seats = new Map<Client, Seat>();

  override onCreate(): void {
    this.setTimestep(() => this.meadow.step(), TICK_MS);
    this.onMessage('steer', (client, heading: unknown) => {
      const seat = this.seats.get(client);
      if (seat !== undefined && isHeading(heading)) this.meadow.steer(seat.id, heading);
    });
  }

  override onJoin(client: Client): void {
    const seat = { ...this.meadow.join(), view: new StateView() };
    client.view = seat.view;
    this.seats.set(client, seat);
    this.state.avatars.set(client.sessionId, seat.id);
  }

  override onLeave(client: Client): void {
    const seat = this.seats.get(client);
    if (seat === undefined) return;
    seat.observer.dispose();
    this.meadow.world.despawn(seat.id);
    this.seats.delete(client);
    this.state.avatars.delete(client.sessionId);
  }

  /** A poll is the net difference since the last one, so any number of ticks may pass between patches. */
  override onBeforePatch(): void {
    // Once for the whole world: what to write into the state.
    const { spawned, changed, despawned } = this.changes.poll();
    for (const id of spawned) this.state.bodies.set(String(id), new Body(this.read(id)));
    for (const id of changed) this.bodyOf(id).assign(this.read(id));

    // Once for each client: which part of the state it gets. One that is still joining gets no patches, so it waits.
    for (const [client, { observer, view }] of this.seats) {
      if (client.state !== ClientState.JOINED) continue;
      observer.poll(({ entered, left }) => {
        for (const id of left) view.remove(this.bodyOf(id));
        for (const id of entered) view.add(this.bodyOf(id));
      });
    }

    // The dead go last, since the views needed their bodies.
    for (const id of despawned) this.state.bodies.delete(String(id));
  }

  private read(id: number): Pick<Body, 'category' | 'x' | 'y' | 'radius'> {
    const { players } = this.meadow;
    const { npcs, trees } = this.meadow.wildlife;
    const { category, x, y, radius } = npcs.get(id) ?? players.get(id) ?? trees.get(id) ?? missing(id);
    return { category, x, y, radius };
  }

  private bodyOf(id: number): Body {
    return this.state.bodies.get(String(id)) ?? missing(id);
  }
}

function missing(id: number): never {
  throw new Error(`The state and the world disagree about entity ${id}.`);
}
