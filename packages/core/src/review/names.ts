export * from '../host/names.js';
