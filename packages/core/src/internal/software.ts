export { agentFolder, locateAgent, type Agent } from '../software/agent/locate.js';
export { isNativeProgram } from '../software/agent/npm-layout.js';
export { readDefaultNpmRegistry, readMirror } from '../software/mirrors.js';
export type { Software } from '../software/software.js';
export { describeMissingPrograms } from '../software/missing-programs.js';
export { describeUntestedDownload } from '../software/agent/install-methods.js';
export { pythonPackageOf } from '../software/agent/python-layout.js';
