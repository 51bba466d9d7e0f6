// Apart from preset.ts, so that it can be loaded on demand.
export { reviewPreset } from '../preset/validate.js';
