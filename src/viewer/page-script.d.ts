/** Everything in page/, as one script. `node src/build.js` writes this module. */
export declare const script: string;
