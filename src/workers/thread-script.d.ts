/** thread-main.ts with all that it imports, as one script. `node src/build.js` writes this module. */
export declare const script: string;
