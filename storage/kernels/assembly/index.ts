export { admit } from './admit';
export * from './bulk';
export { copyRunColumn, copyRunIds } from './copy-lanes';
export { match } from './match';
export { attach } from './memory';
export * from './pack';
export * from './searches';
export * from './writes';
