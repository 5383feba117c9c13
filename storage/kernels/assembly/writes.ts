export { compareBody, placeBody } from './body';
export { copyColumn, fillLanes, lanesAfter } from './columns';
export { centerBody, stageMove } from './move';
export { fetchMoves, findAway, writeMoves } from './move-records';
