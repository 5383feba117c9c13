// Colyseus's state synchronisation, as a room uses it: one shared encode, and then one for each client's `StateView`.
import { Encoder, type Schema, StateView } from '@colyseus/schema';
import type { ViewDifference } from './views.js';

/** Its buffer would otherwise grow, with a warning, in the middle of a run. */
Encoder.BUFFER_SIZE = 2 ** 24;

export class StateViews<Entity extends Schema> {
  private readonly encoder: Encoder;
  private readonly views: StateView[];

  /** `entities` are in a collection of `state` that is marked with `view()`. */
  constructor(
    state: Schema,
    private readonly entities: readonly Entity[],
    viewCount: number,
  ) {
    this.encoder = new Encoder(state);
    this.views = Array.from({ length: viewCount }, () => new StateView());
  }

  update(observer: number, { entered, enteredCount, left, leftCount }: ViewDifference): void {
    const view = this.views[observer];
    for (let n = 0; n < leftCount; n++) view.remove(this.entities[left[n]]);
    for (let n = 0; n < enteredCount; n++) view.add(this.entities[entered[n]]);
  }

  encode(): Uint8Array[] {
    const { encoder } = this;
    const shared = { offset: 0 };
    encoder.encode(shared);
    const packets = this.views.map((view) => encoder.encodeView(view, shared.offset, { ...shared }));
    encoder.discardChanges();
    return packets;
  }
}
