export { commitMoves, findDue } from './due';
export { copyWords, putLine } from './memory';
export { refresh } from './refresh';
export { writeMoves, writeShared } from './write';
