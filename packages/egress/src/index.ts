export type { Egress, EgressOptions, Secret } from './options.js';
export * from './rules/index.js';
