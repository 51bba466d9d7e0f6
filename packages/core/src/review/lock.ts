export * from '../host/lock.js';
