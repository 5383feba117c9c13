import { fail } from '../../../storage/base/errors.js';
import { checkOption } from '../../../storage/base/option-checks.js';
import type { EventRouter } from '../../observers/event-router.js';
import type { Listener } from '../../observers/listener.js';
import type { Observer } from '../../observers/observer.js';
import { givenOptions, type ObserverOptions, type RangeOptions } from '../../observers/observer-options.js';
import type { World } from '../../world/world.js';
import type { Attachment, ObserverRecord, Packet } from '../realm/protocol.js';

/** The options of `shard.observe`: those of `world.observe`, with `follow` in place of a position. */
export interface TravellingOptions extends Omit<ObserverOptions, 'x' | 'y' | 'z' | 'box' | 'space'> {
  /** The entity that it follows from shard to shard. This shard must own it. */
  readonly follow: number;
}

/** A client whose stream goes on here from a tick at most this far ahead notices no jump. */
const MAX_TICK_GAP = 3;

/** @internal The stream of packets to one gateway. */
export interface Stream extends Attachment {
  readonly gateway: string;
  index: number;
}

/** @internal */
export function checkTravelling(world: World, options: Partial<TravellingOptions>): void {
  const { x, y, z, box, space, follow } = givenOptions(options);
  const fixed = x ?? y ?? z ?? box ?? space;
  checkOption('shard.observe: a position, box or space', fixed, fixed === undefined, 'left out');
  checkOption('shard.observe: follow', follow, follow !== undefined, 'an id');
  world.store.directory.require(follow as number);
  if (world.store.isGhost(follow as number))
    fail('NOT_OWNER', `entity ${follow} belongs to another shard, so only that shard can make an observer follow it`);
}

function widened<Range extends Partial<RangeOptions>>(range: Range): Range {
  return { ...range, radius: range.leaveRadius ?? range.radius };
}

/** An observer that goes with its entity from shard to shard. `shard.observe` makes it, and a gateway gets its packets. */
export class TravellingObserver {
  /** What a gateway attaches to. */
  readonly key: string;
  /** @internal `Date.now()` at `shard.observe`. Of two with one key, the later stays. */
  readonly madeAt: number;
  /** @internal */
  readonly observer: Observer;
  /** @internal */
  stream: Stream | undefined = undefined;
  /** @internal What the client saw on the shard before. */
  visibleBefore: readonly number[] = [];
  private readonly world: World;
  private readonly onChange: (isDisposed: boolean) => void;

  /** @internal */
  constructor(world: World, { key, madeAt, options }: ObserverRecord, onChange: (isDisposed: boolean) => void) {
    this.key = key;
    this.madeAt = madeAt;
    this.world = world;
    this.observer = world.observe(options);
    this.onChange = onChange;
  }

  /** The id of the entity that it follows. */
  get follow(): number {
    return this.observer.view.follow;
  }

  /** The client's `replica.tick` less `world.ticks`. Shards count their own ticks, so subtract it before `cursor.at`. */
  get tickOffset(): number {
    return this.observer.tickOffset;
  }

  /** Changes some options and keeps the others. It throws `NOT_OWNER` once the observer has gone to another shard. */
  configure(change: Partial<TravellingOptions>): void {
    const given = givenOptions(change);
    if ('follow' in given && given.follow !== this.follow) checkTravelling(this.world, change);
    else if (!this.world.store.owns(this.follow))
      fail('NOT_OWNER', `observer '${this.key}' follows no entity of this shard`);
    else checkTravelling(this.world, { ...given, follow: this.follow });
    this.observer.configure(change);
    this.onChange(false);
  }

  /** The ids that it saw at its last packet, ascending. */
  visible(): number[] {
    return this.observer.visible();
  }

  /** Makes the next packet replace the client's whole view. */
  reset(): void {
    this.observer.reset();
  }

  /** Ends it for good. After it has gone to another shard, this ends only what is left of it here. */
  dispose(): void {
    this.observer.dispose();
    this.onChange(true);
  }

  /** @internal For `world.emit({ to })`. */
  listenerFor(router: EventRouter): Listener | undefined {
    return this.observer.listenerFor(router);
  }

  /** @internal */
  encode(stream: Stream): Packet {
    const { key, serial, index } = stream;
    const bytes = index === 0 ? this.encodeFirst(stream) : this.observer.encode();
    stream.index++;
    return { key, serial, index, tick: this.world.ticks + this.tickOffset, follow: this.follow, bytes };
  }

  /** A whole packet that keeps what the client sees already: no margin or budget may make those entities leave. */
  private encodeFirst({ tick }: Stream): Uint8Array {
    const { observer, world } = this;
    const gap = tick === undefined ? 1 : world.ticks + observer.tickOffset - tick;
    if (gap < 1 || gap > MAX_TICK_GAP) observer.tickOffset += 1 - gap;
    const seen = new Set(tick === undefined ? [] : [...this.visibleBefore, ...observer.visible()]);
    this.visibleBefore = [];
    observer.reset();
    if (seen.size === 0 || world.spaceOf(this.follow) === undefined) return observer.encode();

    const options = observer.options;
    const wide = world.observe({ ...widened(options), ranges: options.ranges?.map(widened), maxEnters: undefined });
    const staying = wide.poll().entered.filter((id) => seen.has(id));
    wide.dispose();
    observer.configure({ always: [...(options.always ?? []), ...staying], maxBytes: undefined });
    try {
      return observer.encode();
    } finally {
      observer.configure({ always: options.always, maxBytes: options.maxBytes });
    }
  }
}
