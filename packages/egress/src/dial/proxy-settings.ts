import { unescape } from 'node:querystring';
import type { Environment } from '../options.js';
import { canonicalHost } from '../rules/host.js';
import { parseRule } from '../rules/rule.js';
import { RuleTable } from '../rules/table.js';
import type { Target } from '../rules/target.js';

export interface HostProxy {
  host: string;
  port: number;
  secure: boolean;
  /** The value for Proxy-Authorization. */
  authorization?: string;
}

/** The host's proxy variables. As with curl, a name in lower case wins over the same in upper case. */
export class ProxySettings {
  readonly #http: HostProxy | Error | undefined;
  readonly #https: HostProxy | Error | undefined;
  readonly #direct: RuleTable;

  constructor(environment: Environment) {
    const read = (name: string) => (environment[name.toLowerCase()] || environment[name])?.trim();
    this.#http = parseProxy('HTTP_PROXY', read('HTTP_PROXY'));
    this.#https = parseProxy('HTTPS_PROXY', read('HTTPS_PROXY'));
    const rules = (read('NO_PROXY') ?? '').split(/[\s,]+/).flatMap(exemptionRules);
    this.#direct = new RuleTable(rules.map((rule) => ({ rule, source: 'NO_PROXY' })));
  }

  /** Throws if the variable is unusable, since connecting directly would bypass a company's proxy. */
  choose({ host, port }: Target, plain: boolean): HostProxy | undefined {
    const proxy = plain ? this.#http : this.#https;
    if (!proxy) return undefined;
    const exemptions = this.#direct.covering(host);
    if (exemptions.some(({ portless, ports }) => portless || ports === 'any' || ports.includes(port))) {
      return undefined;
    }
    if (proxy instanceof Error) throw proxy;
    return proxy;
  }
}

function parseProxy(variable: string, text: string | undefined): HostProxy | Error | undefined {
  if (!text) return undefined;
  const href = text.includes('://') ? text : `http://${text}`;
  const url = URL.canParse(href) ? new URL(href) : undefined;
  const host = url && /^https?:$/.test(url.protocol) && canonicalHost(url.hostname);
  // The value may hold a password, so the message leaves it out.
  if (!url || !host) return new Error(`${variable} on the host is not an http:// or https:// URL`);
  const secure = url.protocol === 'https:';
  const credentials = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString('base64');
  return {
    host,
    port: Number(url.port) || (secure ? 443 : 80),
    secure,
    authorization: url.username || url.password ? `Basic ${credentials}` : undefined,
  };
}

/** In NO_PROXY a name covers itself and its subdomains, with or without a leading dot. */
function exemptionRules(entry: string): string[] {
  const bare = entry.replace(/^\*?\./, '');
  return [bare, `.${bare}`].filter((rule) => {
    try {
      return parseRule(rule).path === undefined;
    } catch {
      return false;
    }
  });
}
