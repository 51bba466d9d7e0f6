export { createEgress } from './egress.js';
export type {
  Egress,
  EgressOptions,
  Renewal,
  Secret,
  Signer,
  Usage,
  BudgetOptions,
  WarmUpOptions,
} from './options.js';
export type { Endpoint, SmallReply, SmallRequest } from './endpoints.js';
export { sendRequest } from './send-request.js';
export * from './rules/index.js';
export { relay } from './tunnel/relay.js';
