// Walks the grid's pyramid from the nodes that cover an aim down to the root blocks of its cells.

import { Global, MapHeader, SpaceRecord } from '../../../layout/globals';
import { GridNode, HashFactor, Level, MapEntry, REACH_CLASS_CELLS } from '../../../layout/grid';
import { AimFlag, Scratch } from '../../../layout/scratch';
import { aimedSpace, cellsPerUnit, get, pointer, put, scratch } from '../common/memory';
import { bitsOf, joinHalves, spreadWord } from '../common/vectors';
import { passesSummaries } from './entries';

/** Outweighs the f64 rounding of a centre less a vast radius. */
const RADIUS_MARGIN: f64 = 1 + 2 ** -40;
/** The walk pauses once it has this many cells, so that a cursor does little work ahead of its drain. */
const CELLS_PER_STEP: i32 = 40;

function loadCells(space: usize, at: i32): v128 {
  return f64x2.convert_low_i32x4_s(v128.load64_zero(space + pointer(at)));
}

/** Sets `Scratch.window` from the aim, the reach and the space's bounds. False if it is empty. */
export function findWindow(): bool {
  const space = aimedSpace();
  const scale = f64x2.splat(cellsPerUnit);
  const reach = <f64>load<i32>(pointer(Global.reachClass)) * REACH_CLASS_CELLS;
  const margin = f64x2.splat(get<f64>(scratch, Scratch.aimRadius) * cellsPerUnit * RADIUS_MARGIN + reach);
  // An infinite centre less an infinite radius is NaN, for which `pmax` and `pmin` take the world's bound.
  const low = f64x2.floor(f64x2.sub(f64x2.mul(get<v128>(scratch, Scratch.aimMin), scale), margin));
  const high = f64x2.floor(f64x2.add(f64x2.mul(get<v128>(scratch, Scratch.aimMax), scale), margin));
  const first = f64x2.pmax(loadCells(space, SpaceRecord.minCell), low);
  const last = f64x2.pmin(loadCells(space, SpaceRecord.maxCell), high);
  const window = joinHalves(i32x4.trunc_sat_f64x2_s_zero(first), i32x4.trunc_sat_f64x2_s_zero(last));
  put<v128>(scratch, Scratch.window, window);
  return !v128.any_true(f64x2.gt(first, last));
}

/** `KeyMap.get` for the map of nodes, which is not empty. */
function findNode(space: usize, x: i32, y: i32, level: i32): i32 {
  const entries = pointer(get<i32>(space, SpaceRecord.nodeMap + MapHeader.entries));
  const shift = get<u32>(space, SpaceRecord.nodeMap + MapHeader.shift);
  let index = <u32>(x * HashFactor.a + y * HashFactor.b + level * HashFactor.c) >> shift;
  while (true) {
    const entry = entries + pointer(index * MapEntry.words);
    const node = get<i32>(entry, MapEntry.value);
    const differs =
      (get<i32>(entry, MapEntry.a) ^ x) | (get<i32>(entry, MapEntry.b) ^ y) | (get<i32>(entry, MapEntry.c) ^ level);
    if (!differs || !node) return node;
    index = (index + 1) & (<u32>-1 >> shift);
  }
}

/**
 * Makes the pending nodes those of one level that cover `Scratch.window`, and returns the level: the lowest, from
 * `lowest` up, at which they are few and no cell over the window can lie above them.
 */
export function findStartNodes(lowest: i32): i32 {
  const space = aimedSpace();
  const minX = get<i32>(scratch, Scratch.window);
  const minY = get<i32>(scratch, Scratch.window + 1);
  const maxX = get<i32>(scratch, Scratch.window + 2);
  const maxY = get<i32>(scratch, Scratch.window + 3);
  // At this level the window is no wider than a node, and so lies on at most 2 x 2 of them.
  const fitting = (33 - clz((maxX - minX) | (maxY - minY))) >> 1;
  let level = min(max(max(fitting, lowest), get<i32>(space, SpaceRecord.lowestStartLevel)), Level.top);
  let count = 0;
  while (get<i32>(space, SpaceRecord.nodeMap + MapHeader.count)) {
    const shift = level * 2;
    let squares = 0;
    count = 0;
    for (let y = maxY >> shift; y >= minY >> shift; y--) {
      for (let x = maxX >> shift; x >= minX >> shift; x--) {
        const node = inline.always(findNode(space, x, y, level));
        put<i32>(scratch, Scratch.pendingNodes + count, node);
        count += <i32>(node !== 0);
        squares++;
      }
    }
    // Where there is no node, the land is empty or is part of a wider cell.
    if (count === squares || level > get<i32>(space, SpaceRecord.highestCellLevel)) break;
    level++;
  }
  put<i32>(scratch, Scratch.pendingNodeCount, count);
  return level;
}

/** A bit for each child of a square that `Scratch.window` reaches into. */
export function childrenInWindow(x: i32, y: i32, level: i32): i32 {
  const window = i32x4.shr_s(get<v128>(scratch, Scratch.window), level * 2 - 2);
  const columns = childrenBetween(x, spreadWord(window, 0), spreadWord(window, 2));
  const rows = childrenBetween(y, spreadWord(window, 1), spreadWord(window, 3));
  const inColumns = v128.shuffle<i8>(columns, columns, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12);
  return i8x16.bitmask(v128.and(inColumns, rows));
}

/** Along one axis: all ones for each of a square's four children that is from `first` to `last`. */
function childrenBetween(square: i32, first: v128, last: v128): v128 {
  const children = i32x4.add(i32x4.splat(square * 4), i32x4(0, 1, 2, 3));
  return v128.and(i32x4.ge_s(children, first), i32x4.le_s(children, last));
}

function fourPass(node: usize, first: i32): v128 {
  const categories = node + pointer(GridNode.categories + first);
  return passesSummaries(get<v128>(node, GridNode.tables + first), categories, get<i32>(scratch, Scratch.aimFlags));
}

/** A bit for each child of a node that may hold an entity that passes the filter. */
export function childrenPassing(address: i32): i32 {
  const node = pointer(address);
  return <i32>bitsOf(fourPass(node, 0), fourPass(node, 4), fourPass(node, 8), fourPass(node, 12));
}

/**
 * Takes pending nodes, and makes their cells the pending blocks, until there are enough for a step. Both stacks give
 * their items in the order of the walk, so the order of hits does not depend on where a cursor paused.
 */
export function walkNodes(aimFlags: i32): void {
  let nodes = get<i32>(scratch, Scratch.pendingNodeCount);
  let blocks = 0;
  while (nodes > 0 && blocks < CELLS_PER_STEP) {
    const address = get<i32>(scratch, Scratch.pendingNodes + --nodes);
    const node = pointer(address);
    let wanted = inline.always(
      childrenInWindow(get<i32>(node, GridNode.x), get<i32>(node, GridNode.y), get<i32>(node, GridNode.level)),
    );
    if (aimFlags & AimFlag.prunes) wanted &= childrenPassing(address);
    for (let rest = wanted & get<i32>(node, GridNode.cellBits); rest; rest &= rest - 1) {
      put<i32>(scratch, Scratch.pendingCells + blocks++, get<i32>(node, GridNode.roots + ctz(rest)));
    }
    for (let rest = wanted & get<i32>(node, GridNode.nodeBits); rest; rest ^= 1 << (31 - clz(rest))) {
      put<i32>(scratch, Scratch.pendingNodes + nodes++, get<i32>(node, GridNode.nodes + 31 - clz(rest)));
    }
  }
  put<i32>(scratch, Scratch.pendingNodeCount, nodes);
  put<i32>(scratch, Scratch.pendingBlockCount, blocks);
  // The cells are turned around four at a time, which may write a few words past the top of the stack.
  for (let done = 0; done < blocks; done += 4) {
    const cells = get<v128>(scratch, Scratch.pendingCells + blocks - done - 4);
    put<v128>(scratch, Scratch.pendingBlocks + done, v128.shuffle<i32>(cells, cells, 3, 2, 1, 0));
  }
}
