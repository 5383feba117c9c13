export { advance } from './bulk/advance';
export { refit, refitChanged } from './bulk/fit';
export { gather } from './bulk/gather';
export { packColumn, packContents, packIds, packLattice, packLengths, touchForPacking } from './bulk/pack';
export {
  copyRows,
  findSuspectBoxes,
  findSuspectCenters,
  findSuspectRadii,
  rowsAreWithin,
  rowsDiffer,
} from './bulk/row-checks';
export { scatter } from './bulk/scatter';
export { scatterRows, writeIds } from './bulk/scatter-rows';
export { findStrays } from './bulk/strays';
export { readNumber } from './common/decode';
export { writeId } from './common/ids';
export { attach } from './common/memory';
export { makeShuffles } from './reads/copy-ids';
export { copyIds, copyLaneIds, copyLaneValues, copyRunColumn } from './reads/copy-lanes';
export { childrenInWindow, childrenPassing, findStartNodes, findWindow } from './reads/grid-walk';
export { join } from './reads/join';
export { match } from './reads/match';
export { firstChild, nextChild } from './reads/probe-entries';
export { pickLanes, pickWaitingLanes } from './reads/probe-lanes';
export { scan } from './reads/scan';
export { compareBody, placeBody, placeSpawn } from './writes/body';
export { fillLanes, findStampedAfter, stampLanes } from './writes/columns';
export { boxChanged, enclose, reclassifyReach, widenAncestors } from './writes/index-boxes';
export { centerBody, planMove } from './writes/move';
export { fetchMoves, findAway, writeMoves } from './writes/move-records';
export { carryLane, copyPages } from './writes/page-copies';
