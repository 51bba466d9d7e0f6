/** What one client can take from the proxy. Times are in milliseconds. */
export const LIMITS = {
  connections: 4096,
  bulkTransfers: 32,
  headBytes: 64 * 1024,
  /** Request bodies that are kept in memory to be sent again: each, and all together. */
  heldBodyBytes: 32 * 1024 * 1024,
  allHeldBytes: 256 * 1024 * 1024,
  handshakeTime: 30_000,
  connectTime: 30_000,
  /** Shorter than servers keep a connection, since a client does not retry on one that it has just opened. */
  upstreamIdleTime: 1000,
  /** How long a connection that was dialled ahead waits for a client. Servers commonly allow five seconds or more. */
  unclaimedTime: 3000,
  pipelinedRequests: 32,
  pendingLookups: 256,
  poolAddresses: 16_384,
  datagramFlows: 512,
  datagramIdleTime: 60_000,
  decisionBurst: 10_000,
  decisionsPerSecond: 1000,
  logBytes: 20 * 1024 * 1024,
} as const satisfies Record<string, number>;

export type Limits = Record<keyof typeof LIMITS, number>;
