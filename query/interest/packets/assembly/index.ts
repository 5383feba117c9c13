export { commitMoves, findDue } from './due';
export { copyWords, findEntry, putLine } from './memory';
export { refresh } from './refresh';
export { writeMoves, writeShared } from './write';
