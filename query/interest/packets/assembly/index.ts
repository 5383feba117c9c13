export { commitMoves, findDue, measureMoves } from './due';
export { copyWords, findEntry, putLine } from './memory';
export { refresh } from './refresh';
export { findShared, writeMoves, writeShared } from './write';
