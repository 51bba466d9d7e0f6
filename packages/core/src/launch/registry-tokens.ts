import type { RuleEntry } from '#egress/rules/index.js';
import { REGISTRY_FILES, type StandIns } from '../catalog/registry-files.js';
import type { Policy } from '../model/policy.js';
import { findLoopbackPort } from '../model/loopback.js';
import type { RegistryAccess } from '../policy/registry-access.js';
import type { RunRequest } from '../policy/request.js';
import { placeholderFor } from '../policy/secrets.js';
import { readRule } from '../settings/values.js';
import type { Login } from '../software/mirrors.js';
import { readLogins } from '../software/registry-logins.js';

/**
 * Adds the parts of `--with` that need a host's TLS to end at the proxy, which is settled at the start: downloads
 * from shared hosts, and the user's tokens. A host that gets a token is open for fetching only.
 */
export async function addRegistryTokens(
  request: RunRequest,
  registries: RegistryAccess[],
): Promise<RunRequest> {
  if (request.isRulesOnly) return request;
  const policy = structuredClone(request.policy);
  const keyEnvironment = { ...request.keyEnvironment };
  const warnings = [...request.warnings];
  const usersSecrets = new Set(policy.secrets.flatMap(({ hosts }) => hosts));
  for (const { name, mirror, downloads } of registries) {
    const source = `--with ${name}`;
    const standIns: StandIns = {};
    policy.network.allow.push(...downloads);
    for (const login of await readLogins(name, mirror, request.host)) {
      const host = readRule(new URL(login.url).origin).text;
      if (usersSecrets.has(host)) continue;
      const obstacle = findObstacle(login, host, policy);
      if (obstacle) {
        warnings.push(`${source} does not send your token to ${host}: ${obstacle}.`);
        continue;
      }
      const index = policy.secrets.length;
      const variable = `SBX_REGISTRY_TOKEN_${index}`;
      keyEnvironment[variable] = login.secret;
      policy.secrets.push({
        name: variable,
        variable,
        hosts: [host],
        inside: false,
        source,
        reason: `your token for ${host}`,
      });
      standIns[login.url] = { user: login.user, placeholder: placeholderFor(login.secret.trim(), index) };
      if (!limitToFetching(policy, host, registries)) {
        warnings.push(
          `${host} gets your token, and another rule opens all of it. So the sandbox can publish as you.`,
        );
      }
    }
    if (Object.keys(standIns).length > 0) policy.homeFiles.push(REGISTRY_FILES[name](mirror, standIns));
  }
  return { ...request, policy, keyEnvironment, warnings };
}

function findObstacle({ url, secret }: Login, host: string, { noIntercept }: Policy): string | undefined {
  if (!url.startsWith('https:')) return 'no key goes over plain HTTP. Give the registry an HTTPS address';
  if (findLoopbackPort(url)) return 'clients reach localhost without the proxy. Give the registry a name';
  if (noIntercept.includes(host)) {
    return '--no-intercept names it. To pass the token in, add --secret NAME@HOST';
  }
  if (/^\{.+\}$/.test(secret)) return 'the password is encrypted. Write ${env.NAME} in its place';
  return /^[ -~]+$/.test(secret) ? undefined : 'it holds characters that no HTTP header can carry';
}

/** Returns false if a rule of the user's own leaves the whole host open. */
function limitToFetching({ network }: Policy, host: string, registries: RegistryAccess[]): boolean {
  const isOfRegistry = ({ rule, reason }: RuleEntry): boolean =>
    rule === host && registries.some(({ opens }) => opens === reason);
  // An audit and a git index are read with POST.
  const rules = [`GET,HEAD ${host}/*`, `POST ${host}/*-/npm/v1/security/*`, `POST ${host}/*/git-upload-pack`];
  network.allow = network.allow.flatMap((entry) =>
    isOfRegistry(entry) ? rules.map((rule) => ({ ...entry, rule })) : [entry],
  );
  return !network.allow.some(({ rule }) => rule === host);
}
