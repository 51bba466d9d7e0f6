export { createEgress } from './egress.js';
export type { Egress, EgressOptions, Renewal, Secret, Signer, Usage, BudgetOptions } from './options.js';
export { sendRequest, type Endpoint, type SmallReply, type SmallRequest } from './endpoints.js';
export * from './rules/index.js';
export { relay } from './tunnel/relay.js';
