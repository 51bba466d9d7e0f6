import type { Header } from '../http/headers.js';
import type { Secret } from '../options.js';
import { listSpellings } from './spellings.js';
import { swapInHeader, type Swap } from './swap-header.js';
import { swapInQuery } from './swap-query.js';

interface Outgoing {
  headers: Header[];
  /** With its `?`, or empty. */
  query: string;
}

const CREDENTIAL_HEADER =
  /^cookie2?$|^(x-)?(auth|key|token|secret)$|(^|-)(authorization|authentication|password|(api|access|auth|client|subscription)-?(key|token|secret)|(private|job|deploy|security|bearer|oauth|vault)-token)$/;
// Under such a name our placeholder is swapped, but another value is not taken for a credential.
const MAYBE_CREDENTIAL_HEADER = /^(?!.*(idempotency|websocket)).*(key|token|auth|secret)/;
// What a client is given when it insists on a key that the server does not need.
const NO_CREDENTIAL = /^(bearer *)?(unused|placeholder)?$/i;
// A list of features, to which a header of the user's adds.
const LIST_HEADER = /-beta$/;

/**
 * Puts the real keys in place of their placeholders and drops every other credential. Without TLS to the
 * server, it only drops, unless a secret is `overHttp`. `spellings` are the forms in which a reply could echo a key.
 */
export function injectSecrets(request: Outgoing, secrets: Secret[], secure: boolean) {
  const spellings = new Set(
    secrets.flatMap(({ value, always }) => (always?.isPublic ? [] : listSpellings(value))),
  );
  const usable = secrets.filter(({ overHttp }) => secure || overHttp);
  const keys = usable.filter(({ always }) => !always);
  const added = usable.filter(({ always }) => always);
  const dropped = new Set<string>();
  let swapped = false;
  const swap: Swap = {
    valueOf: (text) =>
      keys.find(({ placeholder, isPlaceholder }) => placeholder === text || isPlaceholder?.(text))?.value,
    sent: (spelling) => {
      swapped = true;
      spellings.add(spelling);
    },
  };

  const isAdded = (name: string) => added.some(({ header }) => header === name.toLowerCase());
  const headers = request.headers.flatMap(([name, value]): Header[] => {
    // Servers in the CGI tradition read an underscore as a hyphen.
    const key = name.toLowerCase().replaceAll('_', '-');
    if (isAdded(name)) return LIST_HEADER.test(key) ? [[name, value]] : [];
    const isCredential =
      CREDENTIAL_HEADER.test(key) || secrets.some(({ header }) => header === name.toLowerCase());
    const ours =
      isCredential || MAYBE_CREDENTIAL_HEADER.test(key) ? swapInHeader(key, value, swap) : undefined;
    if (ours !== undefined) return [[name, ours]];
    if (isCredential && !NO_CREDENTIAL.test(value)) dropped.add(name.toLowerCase());
    return isCredential ? [] : [[name, value]];
  });
  const query = swapInQuery(request.query, swap);

  // A secret that is still its own placeholder has no value yet.
  if (keys[0] && !swapped && keys[0].value !== keys[0].placeholder) {
    const { header = 'authorization', value } = keys[0];
    if (!isAdded(header)) headers.push([header, header === 'authorization' ? `Bearer ${value}` : value]);
  }
  for (const { header = '', value, always } of added) headers.push([header, (always?.prefix ?? '') + value]);
  return { headers, query, spellings: [...spellings], dropped: [...dropped] };
}
