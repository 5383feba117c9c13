// How each table's columns lie on disk. A table gets a new layout when it is upgraded, and keeps its old ones for the
// clusters that have not been written since.

import type { Archetype, Column } from '../../schema/archetype.js';
import type { FieldType } from '../../schema/field-types.js';
import { FIELD_TYPES } from '../../schema/field-types.js';
import type { Store } from '../../store.js';
import type { Head, SavedLayout, SavedTable } from './head.js';

export const ID_BYTES = 8;

/** Strings and bytes have their length in the column, and their content after the last column. */
export interface SavedColumn {
  readonly type: FieldType;
  readonly bytes: number;
  /** Where its values go now. */
  readonly column: Column;
}

export interface Layout {
  readonly id: number;
  readonly table: Archetype;
  /** What follows the ids. Widest first, so that each is aligned. */
  readonly columns: readonly SavedColumn[];
  readonly rowBytes: number;
  /** The clock's time when this process last upgraded the table past this layout, or 0. */
  readonly outdatedAt: number;
}

function resolve(table: Archetype, { id, fields }: SavedLayout, outdatedAt: number): Layout {
  const geometry = table.geometry.map((column) => [column, 'f64'] as const);
  const others = [['category', 'u32'] as const, ...fields].map(([name, type]) => [table.column(name), type] as const);
  const columns = [...geometry, ...others]
    .map(([column, type]) => ({ type, bytes: FIELD_TYPES[type].bytes, column }))
    .sort((a, b) => b.bytes - a.bytes);
  return { id, table, columns, outdatedAt, rowBytes: columns.reduce((sum, { bytes }) => sum + bytes, ID_BYTES) };
}

export class Layouts {
  /** Each table's `SavedTable.version`, by ordinal. */
  readonly versions: (number | undefined)[] = [];
  private readonly head: Head;
  /** By ordinal. */
  private readonly histories: (readonly SavedLayout[] | undefined)[] = [];
  private readonly present: Layout[] = [];
  private readonly byId = new Map<number, Layout>();

  constructor(head: Head) {
    this.head = head;
  }

  get(id: number): Layout {
    return this.byId.get(id) as Layout;
  }

  /** The bit that stands for a table in the atlas, or 0 if it is not saved. Unlike its ordinal, it outlasts reopening. */
  savedBitOf(ordinal: number): number {
    const history = this.histories[ordinal];
    return history === undefined ? 0 : 1 << history[0].id;
  }

  presentOf(table: Archetype): Layout {
    return this.present[table.ordinal];
  }

  adopt(table: Archetype, history: readonly SavedLayout[], now = 0): void {
    this.histories[table.ordinal] = history;
    for (const saved of history) {
      this.present[table.ordinal] = resolve(table, saved, saved === history.at(-1) ? 0 : now);
      this.byId.set(saved.id, this.present[table.ordinal]);
    }
  }

  /** For a table that is new, or whose fields have been added to or widened. */
  extend(table: Archetype, now = 0): void {
    const layout = { id: this.head.nextLayout++, fields: Object.entries(table.schema.fields) };
    this.adopt(table, [...(this.histories[table.ordinal] ?? []), layout], now);
  }

  /** For a table that has no cluster left. */
  drop(table: Archetype): void {
    for (const { id } of this.histories[table.ordinal] ?? []) this.byId.delete(id);
    this.histories[table.ordinal] = undefined;
  }

  describe(store: Store): SavedTable[] {
    return store.tables.flatMap((table) => {
      const layouts = this.histories[table.ordinal];
      const version = this.versions[table.ordinal];
      return layouts ? [{ name: table.name, schema: table.schema, version, size: store.sizeOf(table), layouts }] : [];
    });
  }
}
