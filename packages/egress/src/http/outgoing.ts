import type { Gate } from '../admit/gate.js';
import type { Secret } from '../options.js';
import type { CredentialRemarks } from '../rules/decision.js';
import { formatAuthority } from '../rules/host.js';
import { injectSecrets } from '../secrets/inject.js';
import { listPastValues } from '../secrets/renew.js';
import { listSpellings } from '../secrets/spellings.js';
import { askForReadableReply } from './codings.js';
import { endToEndHeaders, omitHeaders, type Header } from './headers.js';
import type { Head } from './request.js';

export interface OutgoingHead {
  /** With the query. */
  path: string;
  headers: Header[];
  /** What the reply must not reveal. */
  hidden: string[];
  /** What the log says of its credentials. */
  remarks: CredentialRemarks;
}

// With these, some servers act on another method, path or host than the one that was judged.
const OVERRIDES =
  /^x[-_](http[-_]method([-_]override)?|method[-_]override|(original|rewrite)[-_]ur[il]|forwarded[-_]host)$/i;

/** The head as the server gets it: Host rebuilt from what was judged, and only our credentials. */
export function outgoingHead(gate: Gate, head: Head, secrets: Secret[]): OutgoingHead {
  const { target, secure, query, headers: received } = head;
  const host: Header = ['host', formatAuthority(target.host, target.port, secure ? 443 : 80)];
  let headers = omitHeaders(endToEndHeaders(received), /^host$/i);
  if (secrets.length > 0 || gate.policy.limitsPaths(target)) headers = omitHeaders(headers, OVERRIDES);
  const placeholderOf = gate.interception.findStrayPlaceholder(
    [query, ...headers.map(([, value]) => value)],
    secrets,
  );
  if (secrets.length === 0) {
    return { path: target.path + query, headers: [host, ...headers], hidden: [], remarks: { placeholderOf } };
  }

  headers = askForReadableReply(headers);
  const sent = secrets.filter(({ signer }) => !signer);
  // A client that signs with stand-ins, or sends one, expects the signature to replace them.
  if (sent.length < secrets.length) headers = omitHeaders(headers, /^(authorization|(x-)?api-key)$/i);
  const injected = injectSecrets({ headers, query }, sent, secure);
  return {
    path: target.path + injected.query,
    headers: [host, ...injected.headers],
    hidden: [...new Set([...injected.spellings, ...listPastValues(secrets).flatMap(listSpellings)])],
    remarks: { placeholderOf, dropped: injected.dropped },
  };
}
