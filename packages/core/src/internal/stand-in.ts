// Apart from command.ts, so that it can be loaded on demand.
export { runAsAgent } from '../command/stand-in.js';
