export { argumentsAsVariables } from '../host/arguments.js';
export { digest } from '../host/digest.js';
export {
  filesUnder,
  firstBytes,
  listFolder,
  lstat,
  makePrivateFolder,
  randomName,
  removeTree,
  replaceFile,
  stat,
} from '../host/files.js';
export { readHost } from '../host/host.js';
export { inlineFile } from '../host/inline.js';
export { packageFolder, sbxVersion } from '../host/installation.js';
export { CaseProbe } from '../host/letter-case.js';
export { parentOf } from '../host/names.js';
export { expandPath, realPath } from '../host/paths.js';
export { findPrograms, hostOnlyPath, isProgram, passesThrough, searchPath } from '../host/programs.js';
export { findProject, refuseBroadProject, writableHere } from '../host/project-root.js';
export { peekJson, peekText, readTextIfExists } from '../host/read-file.js';
export { isShim, SHIM_MARK } from '../host/shims.js';
export { readUserText } from '../host/text-file.js';
