import type { Environment } from '../host/host.js';
import { providerOf } from '../policy/choose-providers.js';
import type { Policy } from '../policy/policy.js';
import { gather, type Layer } from '../settings/settings.js';
import { quoted } from '../text/printable.js';

/** Warnings for settings that will not do what the user may expect. */
export function cautions(policy: Policy, layers: Layer[], environment: Environment): string[] {
  const passed = gather(layers, 'env').filter(
    ({ value, source }) => source === '--env' && !value.includes('='),
  );
  const isSecret = (name: string): boolean =>
    policy.secrets.some((secret) => secret.variable === name && !secret.inside);
  const isDropped = (name: string): boolean =>
    Boolean(environment[name]) && !policy.variables.some((variable) => variable.name === name);
  const all = [
    ...passed.map(({ value: name }) =>
      environment[name] === undefined
        ? `--env ${quoted(name)} is not set in your shell.`
        : isSecret(name) &&
          `${name} is a key, so the sandbox gets a placeholder. To pass it in, add --no-intercept HOST.`,
    ),
    ...policy.providers.flatMap(({ name, mode }) => {
      const [{ title }, gateway] = [providerOf(name), `${name.toUpperCase()}_BASE_URL`];
      return [
        mode === 'keyless' && `${title} has no key, so only its host is open.`,
        isDropped(gateway) &&
          `${gateway} is not passed in, so requests go to ${title} itself. For a gateway, add --env ${gateway} --secret KEY_NAME@HOST.`,
      ];
    }),
    ...policy.published.map(
      ({ port }) => port < 1024 && `nothing inside may listen on port ${port}. Publish one from 1024 up.`,
    ),
  ];
  return all.filter((warning) => typeof warning === 'string');
}
