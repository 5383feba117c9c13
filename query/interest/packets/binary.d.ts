/** The compiled kernels of assembly/. `storage/kernels/build.js` writes this module. */
export declare const kernelsBase64: string;
export declare const bridgeBase64: string;
