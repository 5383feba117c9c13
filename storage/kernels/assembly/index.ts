export { admit } from './admit';
export { admitEntries } from './block-scan';
export * from './bulk';
export { measure } from './exact';
export { copyAdmittedIds } from './ids';
export { join } from './join';
export { match } from './match';
export { attach } from './memory';
export * from './writes';
