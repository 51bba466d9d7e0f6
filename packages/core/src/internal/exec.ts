export { enterRawMode, terminalSize } from '../backends/container/terminal.js';
export { canAsk, choose } from '../command/ask.js';
export { isInForeground } from '../host/processes.js';
export { connectToFolder } from '../host/socket.js';
export type { ExecEvent, ExecOutcome } from '../model/exec.js';
export { KILLED } from '../model/exit-status.js';
