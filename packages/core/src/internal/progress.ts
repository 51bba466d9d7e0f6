export { setProgress, showProgressWith, withProgress } from '../host/progress.js';
