// When rows get new ids in place of those in the file, the `entity` fields that refer to them must change too.
// The file's ids are kept in one sorted list, and a row's new id follows from its position there.

import type { Batch, Values } from '../read/batch.js';
import { refuseCell } from '../read/source.js';
import type { TablePlan } from '../read/table-reader.js';
import type { CheckedFile } from './check.js';
import { rank } from './rank.js';

const keepsIds = ({ columns }: TablePlan): boolean => columns.has('id');
const getsNewIds = (table: TablePlan): boolean => !keepsIds(table) && [...table.columns.values()].includes('id');

/** The table's `entity` fields, each with its name in the file. */
function referencesOf({ columns, schema }: TablePlan): [field: string, name: string][] {
  return [...columns].filter(([field, name]) => name !== 'id' && schema.fields?.[field] === 'entity');
}

/** A cell that holds no number becomes 0, which is no entity's id. */
function idsOf({ columns, places }: Batch): Float64Array {
  const cells: ArrayLike<unknown> = columns.get('id') ?? new Float64Array(places.length);
  return Float64Array.from(cells, (cell) => Number(cell) || 0);
}

function listIds(file: CheckedFile, tables: readonly TablePlan[]): Float64Array {
  const ids = new Float64Array(tables.reduce((sum, { rows }) => sum + rows, 0));
  let at = 0;
  for (const batch of ids.length === 0 ? [] : file.rows.read()) {
    if (!tables.some(({ name }) => name === batch.table)) continue;
    ids.set(idsOf(batch), at);
    at += batch.places.length;
  }
  return ids.sort();
}

export class Renumbering {
  /** How many references of an exported table named an entity that is not in the file, and were set to 0. */
  clearedCount = 0;
  /** The id after the last new one. */
  readonly nextId: number;
  private readonly replacedIds: Float64Array;
  private readonly keptIds: Float64Array;

  static isNeeded({ tables }: CheckedFile): boolean {
    return tables.some(getsNewIds) && tables.some((table) => referencesOf(table).length > 0);
  }

  constructor(
    private readonly file: CheckedFile,
    private readonly firstId: number,
  ) {
    this.replacedIds = listIds(file, file.tables.filter(getsNewIds));
    this.keptIds = listIds(file, file.tables.filter(keepsIds));
    this.nextId = firstId + this.replacedIds.length;
  }

  /** The columns of a batch that change, under their names in the table. An `id` of 0 is yet to be issued. */
  columnsOf(table: TablePlan, batch: Batch): Record<string, Values> {
    const changed = referencesOf(table).flatMap(([field, name]): [string, Values][] => {
      const ids = batch.columns.get(name) as Float64Array | undefined;
      return ids ? [[field, ids.map((id, row) => this.mapReference(id, table, name, batch.places[row]))]] : [];
    });
    if (getsNewIds(table)) changed.push(['id', idsOf(batch).map((id) => this.newIdOf(id) ?? 0)]);
    return Object.fromEntries(changed);
  }

  /** `undefined` if no row has the id, and 0 if several do. */
  private newIdOf(id: number): number | undefined {
    const last = rank(this.replacedIds, id) - 1;
    if (this.replacedIds[last] !== id) return undefined;
    return this.replacedIds[last - 1] === id ? 0 : this.firstId + last;
  }

  private mapReference(id: number, table: TablePlan, column: string, place: number): number {
    if (id === 0) return 0;
    const newId = this.newIdOf(id);
    const isKept = this.keptIds[rank(this.keptIds, id) - 1] === id;
    if (newId === 0 || (newId !== undefined && isKept))
      refuseCell(this.file.source, place, column, `it refers to the id ${id}, which several rows have`);
    if (newId !== undefined) return newId;
    // An exported id belongs to the world that the file came from. In this world it may be a different entity.
    if (isKept || !table.isDeclared) return id;
    this.clearedCount++;
    return 0;
  }
}
