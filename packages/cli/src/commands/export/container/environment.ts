import type { Policy } from '#core/internal/model.js';
import { providerAccess } from '#core/internal/policy.js';
import { collectSetting, isVariablePattern, readVariable } from '#core/internal/settings.js';
import { fillTemplate, type TemplateValues } from '#core/internal/text.js';
import { looksSecret } from '../looks-secret.js';
import type { ExportRequest } from '../request.js';
import { HOME, literal, PROXY_SERVICE, workspaceOf } from './layout.js';

export interface ExportedVariables {
  /** Values to write down, as plain text. */
  fixed: Record<string, string>;
  /** Variables inside, and the variable that each is read from when the container starts. */
  passed: Record<string, string>;
  /** The `--env` names whose values were left out. */
  withheld: string[];
}

export function exportVariables(request: ExportRequest, values: TemplateValues): ExportedVariables {
  const { policy, preset, layers, project, host } = request;
  const asked = collectSetting(layers, 'env')
    .filter(({ value }) => !isVariablePattern(value))
    .map(({ value }) => readVariable(value));
  const fixed: Record<string, string> = { HOME };
  const withheld: string[] = [];
  for (const { name, value, given } of policy.variables) {
    if (value === undefined) delete fixed[name];
    else if (!given) {
      // In a run the proxy is on loopback, and Java's flags spell that out.
      fixed[name] = fillTemplate(value, values).replace(/(?<=proxyHost=)127\.0\.0\.1/g, PROXY_SERVICE);
    } else if (looksSecret(name, value, host, policy.secrets)) withheld.push(name);
    else fixed[name] = value.replaceAll(project, workspaceOf(project)).replaceAll(host.home, HOME);
  }
  for (const name of withheld) delete fixed[name];

  // The policy lists these only when they are set here, which says nothing of where the export will run.
  const names = [
    ...(preset?.passEnv ?? []),
    ...policy.providers.flatMap(({ name }) => preset?.providerSetup?.[name]?.requires ?? []),
    ...policy.providers.flatMap(({ provider }) => provider.signedWith ?? []),
    ...asked.map(({ name }) => name),
  ];
  const passed = {
    ...Object.fromEntries(names.filter((name) => !(name in fixed)).map((name) => [name, name])),
    ...Object.fromEntries(keysOf(request).map(({ name, variable }) => [name, variable])),
  };
  return { fixed, passed, withheld };
}

/** Compose leaves a variable with no value unset, unless it is set where Compose runs. */
export const composeEnvironment = ({ fixed, passed }: ExportedVariables): Record<string, string | null> =>
  Object.fromEntries([
    ...Object.entries(fixed).map(([name, value]) => [name, literal(value)]),
    ...Object.entries(passed).map(([name, from]) => [name, from === name ? null : `\${${from}:-}`]),
  ]);

/** The user's secrets, and each provider's key whether or not it is set here. */
function keysOf({
  policy,
  preset,
  keyEnvironment,
}: ExportRequest): Pick<Policy['secrets'][0], 'name' | 'variable'>[] {
  const unset = policy.providers
    .filter(({ variable }) => !variable)
    .flatMap((choice) => {
      const { keys, generalKeys = [] } = choice.provider;
      return providerAccess({ ...choice, variable: keys[0] ?? generalKeys[0] }, keyEnvironment, preset)
        .secrets;
    });
  return [...unset, ...policy.secrets];
}
