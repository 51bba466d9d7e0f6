// Decides what of an MCP server's definition goes inside. It touches nothing.
import { compilePolicy, parseTarget, type RuleEntry } from '#egress/rules/index.js';
import type { LeftBehind } from '../../model/agent-setup.js';
import { isCredential, judgeName } from '../../model/credential-rules.js';
import type { Environment } from '../../model/host.js';
import { findHostPort } from '../../model/loopback.js';
import type { Policy, SecretGrant } from '../../model/policy.js';
import { removeCredentials } from '../../model/remove-credentials.js';
import { entriesAt } from '../../preset/entries.js';
import { isTable, type DataTable } from '../../text/data-values.js';
import { attempt } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { setAtKeys } from './fields.js';
import type { PluginServer } from './other-servers.js';

const VARIABLE_REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}|\{env:(\w+)\}|\$([A-Z_][A-Z\d_]*)/g;
const SCHEME_AND_TOKEN = /^((?:Bearer|Token) +)?(.*)$/is;

export interface ServerFacts {
  policy: Policy;
  environment: Environment;
  /** The hosts that the user's own settings allow, as rules. */
  userRules: string[];
  /** The variables that the user named with `--env`, set or not. */
  askedVariables: string[];
  tokenVariablesAt: string[];
}

/** Collects the tokens of all servers, and what stays behind. */
export class ServerAdapter {
  readonly secrets: SecretGrant[] = [];
  /** The secrets' values, by variable. */
  readonly values: Record<string, string> = {};
  readonly leftBehind: LeftBehind[] = [];
  readonly #facts: ServerFacts;

  constructor(facts: ServerFacts) {
    this.#facts = facts;
  }

  /** The definition as it goes inside. */
  adapt(name: string, server: DataTable): DataTable {
    const title = `the MCP server ${quoted(name)}`;
    const url = this.#readUrl(server);
    const isOff = server.enabled === false || server.disabled === true;
    const inside = removeCredentials(server);
    const adapted = inside.data as DataTable;
    if (isOff) return adapted;
    if (url && /^https?:$/.test(url.protocol)) this.#nameHost(title, url);
    const handled = url && this.#canHoldToken(url) ? this.#bindTokens(title, server, adapted, url) : [];
    for (const place of inside.removed.filter((each) => !handled.includes(each))) {
      this.#withholdToken(title, place, server, adapted);
    }
    this.#nameVariables(title, adapted);
    return adapted;
  }

  /** Names what a plugin's server lacks. Its file is shown unchanged, so this returns a notice if that holds a token. */
  inspect({ name, server, file }: PluginServer): string[] {
    const title = `a plugin's MCP server ${quoted(name)}`;
    const url = this.#readUrl(server);
    if (url && /^https?:$/.test(url.protocol)) this.#nameHost(title, url);
    this.#nameVariables(title, server);
    if (removeCredentials(server).removed.length === 0) return [];
    return [`${quoted(file)} seems to hold a token. Plugins are shown unchanged, so the agent can read it.`];
  }

  #readUrl(server: DataTable): URL | undefined {
    const address = server.url ?? server.httpUrl ?? server.uri;
    return typeof address === 'string' ? attempt(() => new URL(this.#expand(address))) : undefined;
  }

  #expand(text: string): string {
    return text.replace(
      VARIABLE_REFERENCE,
      (whole, braced?: string, fallback?: string, prefixed?: string, bare?: string) =>
        this.#facts.environment[braced ?? prefixed ?? bare ?? ''] ?? fallback ?? whole,
    );
  }

  #isAllowed({ origin }: URL, allow: RuleEntry[]): boolean {
    const rules = compilePolicy({ allow, deny: [], exclude: [] });
    const isAllowed = attempt(() => {
      const { action, reason } = rules.decide(parseTarget(origin));
      return action === 'allow' || reason === 'path-not-listed';
    });
    return isAllowed ?? false;
  }

  #nameHost(what: string, url: URL): void {
    const { hostPorts, network } = this.#facts.policy;
    const port = findHostPort(url);
    if (port) {
      if (hostPorts.some((grant) => grant.port === port)) return;
      const why = "it listens on the host's loopback";
      this.leftBehind.push({ kind: 'mcp-host', what, why, grant: { option: 'hostPort', value: port } });
    } else if (!this.#isAllowed(url, network.allow)) {
      const why = 'its host is not allowed, and would receive what the agent sends it';
      const value = url.protocol === 'http:' && !url.port ? `${url.hostname}:80` : url.host;
      this.leftBehind.push({ kind: 'mcp-host', what, why, grant: { option: 'allow', value } });
    }
  }

  /** A host that is open for another purpose must not gain the token, nor lose its own credential to it. */
  #canHoldToken(url: URL): boolean {
    const { policy, userRules } = this.#facts;
    if (url.protocol !== 'https:' || findHostPort(url)) return false;
    const others = [
      ...policy.network.allow.map(({ rule }) => rule).filter((rule) => !userRules.includes(rule)),
      ...policy.noIntercept,
      ...policy.secrets.flatMap(({ hosts }) => hosts),
    ];
    return !this.#isAllowed(
      url,
      others.map((rule) => ({ rule, source: 'sbx' })),
    );
  }

  /** Puts slots for placeholders in `adapted`, and returns the places that it dealt with. */
  #bindTokens(title: string, server: DataTable, adapted: DataTable, url: URL): string[] {
    const bind = (value: string, header: string): string => {
      const name = `SBX_MCP_TOKEN_${this.secrets.length + 1}`;
      const reason = `the token of ${title}`;
      const source = "the agent's settings";
      this.secrets.push({
        name,
        variable: name,
        hosts: [url.host],
        header: header.toLowerCase(),
        inside: false,
        source,
        reason,
      });
      this.values[name] = value;
      return name;
    };
    const isSendable = (value: string): boolean => /^[\x21-\x7e][\x20-\x7e]*$/.test(value);
    const handled: string[] = [];
    for (const { path, key, value } of ['headers', 'http_headers'].flatMap((at) => entriesAt(server, at))) {
      if (typeof value !== 'string' || !/^[\w-]+$/.test(key)) continue;
      const [, scheme = '', token = ''] = SCHEME_AND_TOKEN.exec(this.#expand(value)) ?? [];
      if (!isCredential(token, judgeName(key)) || !isSendable(token)) continue;
      setAtKeys(adapted, path, `${scheme}{${bind(token, key)}}`);
      handled.push(path.join('.'));
    }
    for (const { path, key, value } of this.#listTokenVariables(server)) {
      const token = this.#facts.environment[String(value)] ?? '';
      if (isSendable(token)) setAtKeys(adapted, path, bind(token, path.length > 1 ? key : 'authorization'));
    }
    return handled;
  }

  #listTokenVariables(server: DataTable): ReturnType<typeof entriesAt> {
    return this.#facts.tokenVariablesAt.flatMap((place) =>
      isTable(server[place])
        ? entriesAt(server, place)
        : [{ path: [place], key: place, value: server[place] }],
    );
  }

  #withholdToken(title: string, place: string, server: DataTable, adapted: DataTable): void {
    const [, table = '', variable] = /^(envs?|environment)\.(\w+)$/.exec(place) ?? [];
    const original = server[table];
    if (variable && isTable(original) && this.#facts.askedVariables.includes(variable)) {
      setAtKeys(adapted, [table, variable], original[variable]);
      return;
    }
    this.leftBehind.push({
      kind: 'mcp-token',
      what: `${quoted(place)} of ${title}`,
      why: 'it is a credential, which the agent could read',
      grant: variable ? { option: 'env', value: variable } : undefined,
    });
  }

  #nameVariables(title: string, adapted: DataTable): void {
    const { policy, environment } = this.#facts;
    const names = [
      ...[...JSON.stringify(adapted).matchAll(VARIABLE_REFERENCE)].map(
        (found) => found[1] ?? found[3] ?? found[4],
      ),
      ...this.#listTokenVariables(adapted).map(({ value }) => value),
    ];
    const present = [
      'HOME',
      'USER',
      'PATH',
      'PWD',
      'SHELL',
      ...[...policy.variables, ...policy.secrets].map(({ name }) => name),
    ];
    for (const name of new Set(names)) {
      if (typeof name !== 'string' || environment[name] === undefined || present.includes(name)) continue;
      this.leftBehind.push({
        kind: judgeName(name) === 'none' ? 'variable' : 'mcp-token',
        what: `${name}, which ${title} reads,`,
        why: 'the agent could read its value',
        grant: { option: 'env', value: name },
      });
    }
  }
}
