export { compareBody, placeBody } from './body';
export { displaceStamp, fillLanes, lanesAfter } from './columns';
export { centerBody, stageMove } from './move';
export { fetchMoves, findAway, writeMoves } from './move-records';
export { carryLane, copyPage } from './page-copies';
export { fetchSpawns, writeSpawns } from './spawn-records';
