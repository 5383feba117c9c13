import { checkOptions, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import type { Space } from '../../storage/space/space.js';
import type { Store } from '../../storage/store.js';
import { dropSpace } from '../../storage/writes/space-changes.js';

const MAX_NAME_LENGTH = 200;
/** @internal */
export const SPACE_NAME_RULE = `a name of 1 to ${MAX_NAME_LENGTH} printable characters with no blank at either end`;

const handles = new WeakMap<Space, SpaceHandle>();

/** A map or an instance: its own coordinates, with the world's tables and ids. `world.space` makes it. */
export class SpaceHandle {
  /** As it was declared. */
  readonly name: string;
  /** @internal */
  readonly state: Space;
  private readonly store: Store;

  private constructor(store: Store, state: Space) {
    this.name = state.name;
    this.state = state;
    this.store = store;
  }

  /** @internal A space has one handle, so users can compare them. */
  static of(store: Store, space: Space): SpaceHandle {
    if (!handles.has(space)) handles.set(space, new SpaceHandle(store, space));
    return handles.get(space) as SpaceHandle;
  }

  /** How many entities are in it; 0 once it has been dropped. */
  get size(): number {
    this.store.eviction?.checkOpen();
    return this.store.spaces.sizeOf(this.state) - this.state.ghostCount;
  }

  /** Whether it has been dropped. A space that is declared under its name afterwards is another one. */
  get isDropped(): boolean {
    return this.state.isDropped;
  }

  /** Despawns what is there, and removes the space. A second call does nothing. */
  drop(): void {
    if (!this.state.isDropped) dropSpace(this.store, this.state);
  }
}

/** Where `world.teleport` sends an entity's centre. */
export interface TeleportTarget {
  /** The entity's present space by default. */
  readonly space?: SpaceHandle;
  readonly x: number;
  readonly y: number;
  /** It stays as it was by default. */
  readonly z?: number;
}

/** @internal */
export function isSpaceName(name: string): boolean {
  return (
    typeof name === 'string' &&
    name.length <= MAX_NAME_LENGTH &&
    name === name.trim() &&
    /^[^\p{Cc}\p{Cs}]+$/u.test(name)
  );
}

/** @internal */
export function checkSpaceName(name: string): void {
  if (!isSpaceName(name)) fail('INVALID_OPTION', `a space needs ${SPACE_NAME_RULE}, got ${show(name)}`);
}

/** @internal Returns the target's space, if it names one. */
export function checkTeleportTarget(store: Store, target: TeleportTarget, call: string): Space | undefined {
  checkOptions(target, ['space', 'x', 'y', 'z'], `the target of ${call}`);
  return target.space === undefined ? undefined : store.spaces.resolve(target.space, call);
}
