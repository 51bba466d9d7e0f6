export * from '../host/tree.js';
