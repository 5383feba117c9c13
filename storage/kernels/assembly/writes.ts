export { compareBody, placeBody } from './body';
export { displaceStamp, fillLanes, lanesAfter } from './columns';
export { claimNearby } from './leaves';
export { centerBody, stageMove } from './move';
export { fetchMoves, findAway, writeMoves } from './move-records';
export { carryLane, copyPage } from './page-copies';
export { fetchSpawns, findLeaves, placeSpawn, stageSpawn, writeSpawns } from './spawn-records';
