import { SbxError } from '../text/errors.js';
import { collectSetting, type Layer } from '../settings/settings.js';
import { secretOf } from './choose-providers.js';
import type { SecretGrant } from '../model/policy.js';

/** The providers' keys and the user's own secrets, one grant for each variable inside. */
export function secretGrants(keys: Omit<SecretGrant, 'inside'>[], layers: Layer[]): SecretGrant[] {
  const noIntercept = collectSetting(layers, 'noIntercept').map(({ value }) => value);
  const grants = keys.map((key) => ({ ...key, hosts: [...key.hosts] }));
  for (const { value, source } of collectSetting(layers, 'secret')) {
    const { name, host, command } = secretOf(value);
    const key = grants.find((grant) => grant.name === name);
    if (key && key.variable !== name) {
      throw new SbxError('bad-input', `${source}: ${name} already carries ${key.reason}. Use another name.`);
    }
    if (!key) grants.push({ name, variable: name, hosts: [host], source, reason: `a secret for ${host}` });
    else if (!key.hosts.includes(host)) key.hosts.push(host);
    for (const grant of grants) if (command && grant.variable === name) grant.command = command;
  }
  return grants.map((grant) => ({
    ...grant,
    inside: grant.hosts.some((host) => noIntercept.includes(host)),
  }));
}

// Only well-known prefixes are kept, so that no part of a key's secret end shows.
const KNOWN_PREFIX =
  /^(sk-ant-[a-z]{3,5}\d\d-|sk-or-v1-|sk-(proj|svcacct|kimi)-|c?sk-|github_pat_|gh[pousr]_|glpat-|gsk_|xai-|hf_|fw_|fk-|vck_|npm_|tvly-|AIza|ABSK)/;

/** A stand-in with the key's prefix and length, since some agents check those. It is the same in every run. */
export function placeholderFor(value: string, index: number): string {
  return `${KNOWN_PREFIX.exec(value)?.[0] ?? ''}sbxPlaceholder${index}x`.padEnd(value.length, '0');
}
