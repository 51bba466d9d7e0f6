// Apart from preset.ts, so that it can be loaded on demand.
export { validatePreset } from '../preset/validate.js';
