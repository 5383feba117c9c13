import { isMask, show } from '../../storage/base/checks.js';
import { fail } from '../../storage/base/errors.js';
import { AimFlag, Scratch } from '../../storage/layout/scratch.js';
import type { Archetype } from '../../storage/schema/archetype.js';
import type { SummaryFilter } from '../../storage/space/cold-land.js';
import type { Space } from '../../storage/space/space.js';

/** Category masks. Each is unused when left out. */
export interface CategoryMasks {
  /** Matches an entity with at least one of these bits; 0 matches nothing. */
  readonly any?: number;
  /** Matches an entity with every one of these bits. */
  readonly all?: number;
  /** Matches an entity with none of these bits. */
  readonly none?: number;
}

export const TABLE_BITS = 32;

function checkMask(name: string, mask: number | undefined): number {
  if (mask === undefined) return 0;
  return isMask(mask) ? mask | 0 : fail('INVALID_OPTION', `${name} must be a 32-bit mask, got ${show(mask)}`);
}

/** Which entities a query is about, wherever it is aimed. */
export class Filter implements SummaryFilter {
  /** The space that it looks in. Observers share their filters, so each sets this before it looks. */
  space: Space;
  /** By ordinal, which outlasts a change of schema. Undefined for all tables, also those declared later. */
  readonly tables: readonly number[] | undefined;
  readonly centers: boolean;
  /** Whether cold cells are left out. */
  readonly resident: boolean;
  /** Whether ghosts are left out. */
  readonly owned: boolean;
  /** `AimFlag` bits. */
  readonly flags: number;
  private readonly any: number;
  private readonly all: number;
  private readonly none: number;
  private readonly tableBits: number;
  /** Set only if some ordinal is too high for `tableBits`. */
  private readonly ordinals: ReadonlySet<number> | undefined;

  constructor(
    space: Space,
    tables: readonly Archetype[] | undefined,
    { any, all, none, owned = false }: CategoryMasks & { readonly owned?: boolean },
    centers: boolean,
    resident = false,
  ) {
    this.space = space;
    this.resident = resident;
    this.owned = owned;
    this.tables = tables?.map(({ ordinal }) => ordinal);
    this.centers = centers;
    this.any = checkMask('any', any);
    this.all = checkMask('all', all);
    this.none = checkMask('none', none);
    this.tableBits = tables === undefined ? -1 : tables.reduce((bits, table) => bits | (1 << table.ordinal), 0);
    this.ordinals = this.tables?.some((ordinal) => ordinal >= TABLE_BITS) ? new Set(this.tables) : undefined;
    const usesCategories = any !== undefined || this.all !== 0 || this.none !== 0;
    this.flags =
      (centers ? AimFlag.centers : 0) |
      (usesCategories ? AimFlag.usesCategories : 0) |
      (usesCategories || tables !== undefined ? AimFlag.prunes : 0) |
      (any === undefined ? 0 : AimFlag.usesAny);
  }

  /** The same for two filters that pass the same entities by the same test. */
  get key(): string {
    return `${this.flags} ${this.any} ${this.all} ${this.none} ${this.tables?.join(' ')}`;
  }

  /** The exact test. The index records tables by their ordinal modulo 32, so with more tables it admits too many. */
  hasTable({ ordinal, isGhost }: Archetype): boolean {
    if (isGhost && this.owned) return false;
    if (this.ordinals !== undefined) return this.ordinals.has(ordinal);
    return this.tables === undefined || (ordinal < TABLE_BITS && (this.tableBits & (1 << ordinal)) !== 0);
  }

  /** The kernels' test of a category, for one entity. */
  hasCategory(category: number): boolean {
    const hasAny = (this.flags & AimFlag.usesAny) === 0 || (category & this.any) !== 0;
    return hasAny && (category & this.all) === this.all && (category & this.none) === 0;
  }

  mayPass(categoryUnion: number): boolean {
    return (this.all & ~categoryUnion) === 0 && (!(this.flags & AimFlag.usesAny) || (this.any & categoryUnion) !== 0);
  }

  load(scratch: Int32Array): void {
    scratch[Scratch.space] = this.space.grid.record;
    scratch[Scratch.tables] = this.tableBits;
    if (this.flags === 0) return;
    scratch[Scratch.any] = this.any;
    scratch[Scratch.all] = this.all;
    scratch[Scratch.none] = this.none;
  }
}
