import type { Socket as DatagramSocket } from 'node:dgram';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Endpoint } from './endpoints.js';
import type { Decision, NetworkPolicy, Verdict } from './rules/decision.js';
import type { Target } from './rules/target.js';

export type Environment = Record<string, string | undefined>;

export interface Secret {
  /** An exact host, with `:port` unless that is 443. */
  host: string;
  value: string;
  /** What the client holds in place of the value. */
  placeholder: string;
  /** Recognises its other forms, for a placeholder that is made during the run. */
  isPlaceholder?: (text: string) => boolean;
  /** Where the value goes in a request without the placeholder. Default: `authorization`, as a Bearer token. */
  header?: string;
  /** Makes the secret renewable. `value` is then only its first value. */
  renewal?: Renewal;
  /** Signs each request with the value, which is then never sent itself. */
  signer?: Signer;
  /** Sets `header` on every request, beside the host's key. A public value is not masked in replies. */
  always?: { prefix?: string; isPublic?: boolean };
  /** The server speaks plain HTTP, and gets the value all the same. */
  overHttp?: boolean;
}

/** Where the values of a renewable secret come from. Several secrets may share one. */
export interface Renewal {
  /** Asked before every request. If it throws, the request fails with the error's message. */
  current(): Promise<string>;
  /** The server answered 401 to this value. If `current` then gives another, the request is sent once more. */
  rejected(value: string): void | Promise<void>;
  /** The client is getting a 401 or a 403 that no renewal has fixed. */
  refused?(status: number): void;
}

export interface Signer {
  /** The headers to set. The request holds no credential. */
  sign(
    value: string,
    request: { method: string; url: string; headers: [string, string][]; body: Uint8Array | null },
  ): Promise<[string, string][]>;
  /** The parts of a value that no reply may reveal. */
  listParts(value: string): string[];
}

/** Model traffic. Input includes cached tokens, and output includes reasoning. */
export interface Usage {
  requests: number;
  inputTokens: number;
  outputTokens: number;
}

/** Counts the model requests that the proxy can read. Once a limit is reached, it refuses the next. */
export interface BudgetOptions {
  maxRequests?: number;
  /** Input and output together. */
  maxTokens?: number;
  /** Called with each new total. */
  onUsage?: (total: Usage) => void;
  /** Called for each request that a limit refuses. */
  onSpent?: (limit: 'maxRequests' | 'maxTokens') => void;
  /** Called for each successful reply that stated no tokens. */
  onUncounted?: () => void;
}

export interface LogOptions {
  file: string;
  /** The most that the file and its predecessor, `<file>.1`, hold together. */
  maxBytes?: number;
  /** Called once, after which nothing more is written. */
  onError?: (error: Error) => void;
}

export interface CaptureOptions {
  /** The IPv4 range from which DNS answers are taken. */
  pool: string;
  /** Awaited before a DNS answer first hands out an address. */
  onAddress?: (address: string, host: string) => Promise<void>;
}

export interface EgressOptions {
  policy: NetworkPolicy;
  onDecision?: (decision: Decision) => void;
  /**
   * Awaited before a connection, or a lookup with port 0, is refused for want of an allow rule. It may `update` the
   * rules, which then decide again. Never called for what is denied or excluded, for a path or for a guarded address.
   */
  onUnlisted?: (target: Target, verdict: Verdict) => Promise<void>;
  log?: LogOptions;
  /** Read for the proxy variables, `NODE_EXTRA_CA_CERTS` and `SSL_CERT_FILE`. */
  environment?: Environment;
  secrets?: Secret[];
  endpoints?: Endpoint[];
  /** Hosts whose TLS is left alone: they get no secret, and their path rules count as host rules. */
  noIntercept?: string[];
  capture?: CaptureOptions;
  budget?: BudgetOptions;
}

export interface WarmUpOptions {
  /** A server that a client is about to call, with `:port` unless that is 443. It is dialled if it has a secret. */
  dial?: string;
}

export interface Egress {
  /** Serves one client of the HTTP and SOCKS5 proxy. */
  acceptProxy(socket: Duplex): void;
  /** Serves a connection whose local address and port are its target. */
  acceptCaptured(socket: Socket): void;
  /** Serves a connection that is meant for this host and port, whatever its own address. */
  acceptFor(socket: Duplex, host: string, port: number): void;
  /** Takes note of a connection to a name's address that met no listener. If no rule allows it, it is a refusal. */
  reportClosedPort(address: string, port: number): void;
  acceptDns(socket: Socket): void;
  serveDns(socket: DatagramSocket): void;
  /** Relays the datagrams of a socket that is bound to its target's address and port. */
  serveDatagrams(socket: DatagramSocket): void;
  /** Does now the slow work that the first intercepted request would wait for, such as reading the trusted roots. */
  warmUp(options?: WarmUpOptions): void;
  /** Swaps the rules and closes what they no longer allow. After an error the old rules stay. */
  update(policy: NetworkPolicy): void;
  /** The certificate (PEM) that clients must trust, or undefined when no host is intercepted. */
  authority(): Promise<string | undefined>;
  /** Ends every connection, closes every socket it was given and flushes the log. */
  close(): Promise<void>;
}
