export { findDue } from './due';
export { copyWords, findEntry, putLine } from './memory';
export { rankMoves, sortRanks } from './ranks';
export { findReference } from './references';
export { refresh } from './refresh';
export { isReserved, keepReserved, reserveOthers, tryToReserve } from './reserve';
export { sendMoves } from './send';
export { findShared, writeShared } from './write';
