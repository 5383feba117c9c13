/** The compiled kernels. `build.js` writes this module. */
export declare const kernelsBase64: string;
