import { printable } from '../text/printable.js';

/** What became of one ref that the sandbox tried to push. */
export interface PushNote {
  remote: string;
  ref: string;
  /** `refused` is sbx's decision. `failed` is the remote's, or the network's. */
  outcome: 'created' | 'updated' | 'forced' | 'refused' | 'failed';
  /** Missing for a ref that the remote did not have. */
  from?: string;
  /** Missing for a deletion. */
  to?: string;
  why?: string;
}

export function describePush({ remote, ref, outcome, from, to, why }: PushNote): string {
  const what = `${ref.replace(/^refs\/heads\//, '')} to ${remote}`;
  if (outcome === 'refused') return `refused to push ${what}: ${why}.`;
  if (outcome === 'failed') return `could not push ${what}: ${why}.`;
  const [before, after] = [from?.slice(0, 12), to?.slice(0, 12)];
  if (outcome === 'created') return `pushed ${what} (new, at ${after}).`;
  return `pushed ${what} (${outcome === 'forced' ? 'forced, ' : ''}from ${before} to ${after}).`;
}

/** The server in a remote's URL. Undefined for a path, and for any scheme but HTTP, HTTPS and ssh. */
export function findRemoteServer(url: string): { host: string; port: number } | undefined {
  const short = /^(?:[^/@]+@)?(\[[^\]/]+\]|[^/:]+):(?!:|\/\/)/.exec(url)?.[1];
  if (short) return { host: short.toLowerCase(), port: 22 };
  if (!URL.canParse(url)) return undefined;
  const { protocol, hostname, port } = new URL(url);
  const usual = { 'https:': 443, 'http:': 80, 'ssh:': 22, 'git+ssh:': 22 }[protocol];
  return usual ? { host: hostname.toLowerCase(), port: Number(port) || usual } : undefined;
}

export const describePushes = (notes: PushNote[]): string[] => [
  ...new Set(notes.map(describePush).map(printable)),
];
