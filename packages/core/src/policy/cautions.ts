import type { Provider } from '../model/provider.js';
import { fillTemplate } from '../text/template.js';
import type { Environment } from '../model/host.js';
import type { Policy } from '../model/policy.js';
import { collectSetting, type Layer } from '../settings/settings.js';
import { quoted } from '../text/printable.js';

/** Warnings for settings that will not do what the user may expect. */
export function listCautions(policy: Policy, layers: Layer[], environment: Environment): string[] {
  const passed = collectSetting(
    layers.filter(({ file }) => !file),
    'env',
  ).filter(({ value }) => !/[=*]/.test(value));
  const isSecret = (name: string): boolean =>
    policy.secrets.some((secret) => secret.variable === name && !secret.inside);
  const all = [
    ...passed.map(({ value: name }) =>
      environment[name] === undefined
        ? `--env ${quoted(name)} is not set in your shell.`
        : isSecret(name) &&
          `${name} is a key, so the sandbox gets a placeholder. To pass it in, add --no-intercept HOST.`,
    ),
    ...policy.providers.map(
      ({ provider, mode }) => mode === 'keyless' && `${provider.title} has no key, so only its host is open.`,
    ),
    ...policy.providers.map(
      ({ provider, mode }) =>
        policy.budget &&
        (mode === 'local' || policy.noIntercept.some((host) => mayServe(provider, host))) &&
        `sbx cannot count requests to ${provider.title}, because it does not read them. The budget does not limit them.`,
    ),
    ...policy.secrets.map(
      ({ always, inside, reason }) =>
        always &&
        inside &&
        `${reason} is not added, because --no-intercept names its host. Leave that out, or have the agent send the header.`,
    ),
    ...policy.published.map(
      ({ port }) => port < 1024 && `nothing inside may listen on port ${port}. Publish one from 1024 up.`,
    ),
  ];
  return all.filter((warning) => typeof warning === 'string');
}

const mayServe = ({ baseUrl, hosts = [] }: Provider, host: string): boolean =>
  hosts.includes(host) || fillTemplate(baseUrl, { region: host.split('.')[1] }).split('/')[2] === host;
