import { isAbsolute } from 'node:path';
import type { NetworkPolicy, RuleEntry } from '#egress/rules/index.js';
import { comment } from '../comments.js';
import { accessRules } from './access.js';

export const PROXY_PORT = 3128;

const SERVER = `http_port ${PROXY_PORT}
visible_hostname sbx-proxy
# It needs no privilege and writes no file.
pid_filename none
pinger_enable off
netdb_filename none
cache deny all
cache_log /dev/null
logformat decisions %{%FT%TZ}tg %>a %Ss/%03>Hs %rm %>rd:%>rP %<a %<st
access_log stdio:/dev/stdout logformat=decisions on-error=drop
# Squid sizes its tables by this limit, which some container engines set to a billion.
max_filedescriptors 8192
shutdown_lifetime 0 seconds
# A model may think for a long time, and a session may last for days.
read_timeout 7 days
client_lifetime 30 days
forwarded_for delete
check_hostnames on`;

const CLIENTS = `# The proxy has no password, so it serves only this machine and private networks.
acl clients src 127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 ::1 fc00::/7
acl tunnel method CONNECT
acl plain_http proto HTTP
http_access deny !clients
http_access deny manager
http_access deny !tunnel !plain_http`;

/** A whole squid.conf, under a heading that is already a comment. */
export function squidConfig(network: NetworkPolicy, heading: string): string {
  const listing = (['allow', 'deny', 'exclude'] as const).flatMap((list) =>
    network[list].map((entry) => `${list} ${entry.rule}${origin(entry)}`),
  );
  const paragraphs = [
    heading,
    ...(listing.length > 0 ? [comment(['The rules that this file was made from:', ...listing])] : []),
    SERVER,
    CLIENTS,
    ...accessRules(network).map((lines) => lines.join('\n')),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

/** The path of a config file belongs to one user, so it is left out. */
const origin = ({ source, reason }: RuleEntry): string =>
  ` (${isAbsolute(source) ? 'a config file' : source}${reason ? `: ${reason}` : ''})`;
