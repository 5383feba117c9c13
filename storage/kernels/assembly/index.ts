export { refit, refitChanged } from './bulk/fit';
export { gather } from './bulk/gather';
export { locateRows } from './bulk/locate';
export { packColumn, packLattice, touchForPacking } from './bulk/pack';
export {
  copyRows,
  findSuspectBoxes,
  findSuspectCenters,
  findSuspectRadii,
  rowsAreWithin,
  rowsDiffer,
} from './bulk/row-checks';
export { scatter } from './bulk/scatter';
export { scatterRows } from './bulk/scatter-rows';
export { attach } from './common/memory';
export { admit } from './reads/admit';
export { copyRunColumn, copyRunIds } from './reads/copy-lanes';
export { join } from './reads/join';
export { match } from './reads/match';
export { firstChild, nextChild } from './reads/probe-entries';
export { pickLanes, pickWaitingLanes } from './reads/probe-lanes';
export { compareBody, placeBody } from './writes/body';
export { displaceStamp, fillLanes, lanesAfter } from './writes/columns';
export { centerBody, stageMove } from './writes/move';
export { fetchMoves, findAway, writeMoves } from './writes/move-records';
export { carryLane, copyPage } from './writes/page-copies';
export { fetchSpawns, writeSpawns } from './writes/spawn-records';
