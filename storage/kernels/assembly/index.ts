export { admit } from './admit';
export { admitEntries } from './block-scan';
export * from './bulk';
export { copyAdmittedIds } from './ids';
export { match } from './match';
export { attach } from './memory';
export * from './searches';
export * from './writes';
