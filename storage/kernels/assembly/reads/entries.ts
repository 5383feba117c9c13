// What the scans of an index block share.

import { Block, BlockColumn, EntryGroup } from '../../../layout/grid';
import { AimFlag, Scratch } from '../../../layout/scratch';
import { cellSize, cellsPerUnit, get, loadGroup, pointer, scratch } from '../common/memory';
import { passesAnyAndAll } from './match';

/** Two coordinates of a point in the scratch area, from `axis` on, as f32 cells from the block's own. */
export function pointInBlock(block: usize, point: i32, axis: i32): v128 {
  const origin = f64x2.mul(f64x2.convert_low_i32x4_s(get<v128>(block, Block.cell + axis)), f64x2.splat(cellSize));
  const relative = f64x2.sub(get<v128>(scratch, point + axis * 2), origin);
  return f32x4.demote_f64x2_zero(f64x2.mul(relative, f64x2.splat(cellsPerUnit)));
}

/** All ones for each of the four entries of a group that the filter lets through. Vacant ones may be among them. */
export function passesFilter(group: usize, aimFlags: i32): v128 {
  return passesSummaries(
    loadGroup(group, BlockColumn.tables),
    group + pointer(BlockColumn.categories * EntryGroup.entries),
    aimFlags,
  );
}

/** The same for any four unions of tables, whose unions of categories lie at `categories`. */
export function passesSummaries(tables: v128, categories: usize, aimFlags: i32): v128 {
  const passes = i32x4.ne(v128.and(tables, i32x4.splat(get<i32>(scratch, Scratch.tables))), i32x4.splat(0));
  return aimFlags & AimFlag.usesCategories ? v128.and(passes, passesAnyAndAll(v128.load(categories))) : passes;
}
