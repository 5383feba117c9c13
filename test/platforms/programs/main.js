import { play } from './game.js';
import { save, share, view } from './server.js';

// There is no top-level await, so that this can be bundled as CommonJS too.
Promise.all([play(), save(), share(), view()]).then((results) => console.log(JSON.stringify(results)));
