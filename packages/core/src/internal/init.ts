export { initProject } from '../command/init/init.js';
