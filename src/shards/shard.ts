import { checkOptions, isNumber, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { checkOption } from '../../storage/base/option-checks.js';
import type { PlainData } from '../../storage/meta/meta.js';
import type { SpaceHandle } from '../world/space.js';
import type { TravellingObserver, TravellingOptions } from './clients/travelling-observer.js';
import type { Engine } from './engine.js';
import { packMessage } from './entities/items.js';
import { roundToCells } from './land/moves.js';
import type { LandBox } from './realm/boxes.js';
import { findMember } from './realm/charter.js';
import type { Plot } from './realm/land.js';
import { type ShardStats, statsOf } from './stats.js';

/** The options of `claim`. */
export interface ClaimOptions {
  /** 'main' by default. */
  readonly space?: SpaceHandle | string;
}

/** One process's part of a realm. `joinRealm` makes it. */
export class Shard<Message = PlainData> {
  /** As it joined. */
  readonly name: string;
  /** How far beyond its land it sees. */
  readonly border: number;
  private readonly engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.name = engine.name;
    this.border = engine.border;
    this.engine = engine;
  }

  /** Whether this shard may write the entity. False for a ghost, and for an id that is not here. */
  owns(id: number): boolean {
    return this.engine.world.store.owns(id);
  }

  /** The name of the shard whose land a point is on. */
  ownerAt(x: number, y: number, space?: SpaceHandle | string): string {
    checkOption('ownerAt: the point', { x, y }, isNumber(x) && isNumber(y), 'two numbers');
    return this.engine.membership.land.ownerAt(this.nameOf(space), x, y);
  }

  /** Who owns what in a space, as rectangles that cover it and do not overlap. */
  plots(space?: SpaceHandle | string): Plot[] {
    return this.engine.membership.land.plotsIn(this.nameOf(space)).map((plot) => ({ ...plot }));
  }

  /** Takes over the cells that a box touches, with their entities. It resolves when those have arrived and are saved. */
  async claim(box: LandBox, options: ClaimOptions = {}): Promise<void> {
    const { engine } = this;
    checkOptions(options, ['space'], 'claim');
    const [cells, space] = [roundToCells(box, engine.world.cellSize), this.nameOf(options.space)];
    await engine.moveLand(() => engine.moves.claim(cells, engine.world.space(space).name));
  }

  /** Moves borders until the running shards have about equally many entities on their land. */
  rebalance(): Promise<void> {
    return this.engine.moveLand(() => this.engine.moves.rebalance());
  }

  /** Gives all of its land and entities to the running shards. It takes none again until it claims, rebalances or rejoins. */
  drain(): Promise<void> {
    return this.engine.moveLand(() => this.engine.moves.drain());
  }

  /** Saves, disconnects and removes the ghosts. Its land stays its own, and is frozen until it joins again. */
  leave(): Promise<void> {
    return this.engine.leave();
  }

  /** Sends a copy of some plain data to `onMessage` on whichever shard owns the entity: exactly once, and in order. */
  send(id: number, message: Message): void {
    this.engine.checkJoined();
    this.engine.mail.send(id, packMessage(id, message));
  }

  /** Hands an entity that has no place, a parked one or one of a table with no shape, to another shard. */
  transfer(id: number, name: string): void {
    const { engine } = this;
    const { world, membership, links } = engine;
    engine.checkJoined();
    world.store.checkNoTransaction('transfer');
    world.store.directory.require(id);
    world.store.checkOwned(id);
    if (world.spaceOf(id) !== undefined)
      fail('INVALID_OPTION', `entity ${id} has a place, so its land decides where it is; park it first`);
    // What goes with a departing entity must not be left behind, whatever the state of its new shard.
    const isFollowing = name === engine.handOffs.departingTo;
    if (!isFollowing && findMember(membership.charter, name)?.role !== 'active')
      fail('INVALID_OPTION', `transfer needs the name of a shard that takes entities, got ${show(name)}`);
    if (name === this.name) return;
    if (!isFollowing && links.to(name).isFull) fail('BACKLOG_FULL', `too much waits for shard '${name}'; is it down?`);
    engine.handOffs.depart(id, name);
  }

  /** Makes an observer that travels with the entity that it follows, in place of any with that key in the realm. */
  observe(key: string, options: TravellingOptions): TravellingObserver {
    this.engine.checkJoined();
    return this.engine.travellers.observe(key, options);
  }

  /** The travelling observer with that key, if it is on this shard now. */
  observer(key: string): TravellingObserver | undefined {
    return this.engine.travellers.get(key);
  }

  /** Its load and traffic, and the realm's members and land as it knows them. */
  stats(): ShardStats {
    return statsOf(this.engine);
  }

  private nameOf(space: SpaceHandle | string | undefined): string {
    return typeof space === 'string' ? space : this.engine.world.store.spaces.resolve(space, 'space').name;
  }
}
