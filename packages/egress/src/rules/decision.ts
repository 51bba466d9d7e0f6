import type { Protocol } from './syntax.js';

export interface RuleEntry {
  rule: string;
  /** Where the rule came from, such as a preset or an option. */
  source: string;
  reason?: string;
  /** The name may resolve to a private or loopback address. */
  private?: boolean;
}

export interface NetworkPolicy {
  allow: RuleEntry[];
  deny: RuleEntry[];
  exclude: RuleEntry[];
}

export type Reason =
  // allow
  | 'allowed'
  | 'some-paths'
  // deny
  | 'not-listed'
  | 'bare-name'
  | 'port-not-listed'
  | 'path-not-listed'
  | 'denied'
  | 'excluded'
  | 'private-address'
  | 'forbidden-address'
  | 'name-mismatch'
  | 'bad-path'
  | 'bad-request'
  | 'limit'
  // error
  | 'lookup-failed'
  | 'connect-failed'
  | 'handshake-failed'
  | 'upstream-failed';

export interface Verdict {
  action: 'allow' | 'deny';
  reason: Reason;
  /** The deciding rule. For `bare-name` and `port-not-listed`, the rule that nearly matched. */
  entry?: RuleEntry;
}

/** What was amiss with the credentials of a request that was sent. */
export interface CredentialRemarks {
  /** The names of credential headers that were dropped, in lower case. */
  dropped?: string[];
  /** The request held the placeholder for this other host's key. */
  placeholderOf?: string;
}

export interface Decision extends CredentialRemarks {
  /** Milliseconds since the epoch. */
  time: number;
  action: 'allow' | 'deny' | 'error';
  /** `dns` is a refused lookup, whose port is 0. */
  protocol: Protocol | 'dns';
  /** Empty when the client named no valid host. */
  host: string;
  port: number;
  reason: Reason;
  rule: string | null;
  source?: string;
  /** The reason text of the rule's entry. */
  note?: string;
  address?: string;
  method?: string;
  path?: string;
  detail?: string;
  /** Marks a connection whose requests each get a decision of their own. */
  inspected?: true;
}
