export { createLab, type Lab } from './lab/create-lab.js';
export type { RunResult, SpawnOptions } from './lab/commands.js';
export type { Terminal, TerminalOptions } from './lab/terminal.js';
export type { ServedRequest } from './network/recording.js';
export type { DatagramHandler, Listener } from './network/sockets.js';
export type { RequestHandler, ServeOptions } from './network/web-hosts.js';
export {
  createProvider,
  finalReply,
  mockModel,
  serveProvider,
  type Provider,
} from './provider/create-provider.js';
export { serveChatGptAccount, type ChatGptAccount } from './accounts/chatgpt.js';
export { serveClaudeAccount, type ClaudeAccount } from './accounts/claude.js';
export { serveCopilotAccount, type CopilotAccount } from './accounts/copilot.js';
export { checkConformance, type ConformanceOptions } from './conformance/check-conformance.js';
export type { Check, ConformanceReport } from './conformance/report.js';
