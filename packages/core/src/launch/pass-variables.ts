import { parse } from 'dotenv';
import { matchesGlob } from '#egress/rules/path.js';
import { knownVendorKeys } from '../host/installation.js';
import { traceLinks } from '../host/paths.js';
import { readUserText } from '../host/text-file.js';
import { isWithinAny } from '../model/paths.js';
import { ASKED_FOR, type Variable } from '../model/policy.js';
import type { Catalogue } from '../model/provider.js';
import { listWritableFolders } from '../plan/grants.js';
import type { RunRequest } from '../policy/request.js';
import { collectSetting, type Layer } from '../settings/settings.js';
import { isVariablePattern } from '../settings/values.js';
import { SbxError } from '../text/errors.js';
import { abridged, printable, quoted } from '../text/printable.js';

const MAX_VARIABLES = 1000;
const SET_BY_SBX = /^(HOME|USER|LOGNAME|SHELL|PATH|PWD|SBX_\w*)$/;

/**
 * Adds the variables of `--env` patterns and `--env-from`. They come after the policy is decided, because a
 * sandbox may have written the file: none of them can choose a provider, a route or a key.
 */
export function addPassedVariables(request: RunRequest, layers: Layer[], catalogue: Catalogue): RunRequest {
  const { policy, host, keyEnvironment } = request;
  const warnings = [...request.warnings];
  const candidates = [
    ...matchPatterns(request, layers, warnings),
    ...collectSetting(layers, 'envFrom').flatMap(({ value }) => readVariableFile(value, request, warnings)),
  ];
  const valueOf = ({ name, value }: Variable): string | undefined => value ?? host.environment[name];
  const { keys, routes } = listModelVariables(request, catalogue);
  const keyValues = new Set([
    ...keys.map((name) => keyEnvironment[name]),
    ...candidates.filter(({ name }) => keys.includes(name)).map(valueOf),
  ]);
  keyValues.delete('');
  const decided = new Map([...policy.trustVariables, ...policy.variables].map((each) => [each.name, each]));
  const findObstacle = (variable: Variable): string | undefined => {
    const { name } = variable;
    if (keys.includes(name) || keyValues.has(valueOf(variable))) return 'a key stays outside';
    if (routes.includes(name)) return 'a route to a model is passed only by name';
    const isOwn = decided.get(name)?.value !== undefined && !decided.get(name)?.given;
    return SET_BY_SBX.test(name) || isOwn ? 'sbx sets its own. To replace one, pass it by name' : undefined;
  };

  const withheld = new Map<string, Set<string>>();
  const passed = candidates.filter((variable) => {
    // What the user named one by one wins.
    if (decided.get(variable.name)?.reason === ASKED_FOR) return false;
    const why = findObstacle(variable);
    if (why) withheld.set(why, (withheld.get(why) ?? new Set<string>()).add(variable.name));
    return !why;
  });
  for (const [why, names] of withheld) warnings.push(`not passed: ${abridged([...names], 8)}, as ${why}.`);
  return { ...request, warnings, policy: { ...policy, variables: [...policy.variables, ...passed] } };
}

function matchPatterns({ host }: RunRequest, layers: Layer[], warnings: string[]): Variable[] {
  const inShell = Object.keys(host.environment).filter((name) => /^\w+$/.test(name));
  const asOptions = layers.filter(({ file }) => !file).flatMap(({ settings }) => settings.env ?? []);
  return collectSetting(layers, 'env')
    .filter(({ value }) => isVariablePattern(value))
    .flatMap(({ value: pattern, source }) => {
      const names = inShell.filter((name) => matchesGlob(pattern, name));
      if (names.length === 0 && asOptions.includes(pattern)) {
        warnings.push(`--env ${quoted(pattern)} matches no variable in your shell.`);
      }
      return names.map((name) => ({ name, source, reason: `matches ${pattern}` }));
    });
}

function readVariableFile(path: string, request: RunRequest, warnings: string[]): Variable[] {
  const refuse = (problem: string): never => {
    throw new SbxError('bad-input', `--env-from: ${quoted(path)} ${problem}`);
  };
  const writable = listWritableFolders(request);
  const { real = path, links = [] } = traceLinks(path) ?? {};
  if (links.some((link) => isWithinAny(link.path, writable)) && !isWithinAny(real, writable)) {
    refuse(`is reached through a link that a sandbox can change. If you mean ${quoted(real)}, name that.`);
  }
  const entries = Object.entries(parse(readUserText(real)));
  if (entries.length > MAX_VARIABLES) refuse(`has over ${MAX_VARIABLES} variables. List fewer.`);
  if (entries.length === 0) warnings.push(`${printable(path)} sets no variable. Write lines of NAME=VALUE.`);
  const unexpanded = entries.filter(([, value]) => /\$[{(]/.test(value)).map(([name]) => name);
  if (unexpanded.length > 0) {
    warnings.push(`--env-from expands nothing, so ${abridged(unexpanded, 4)} keeps its $ as written.`);
  }
  return entries.map(([name, value]) => ({ name, value, given: true, source: path, reason: '--env-from' }));
}

/** The variables that hold a key for any provider, and those that send an agent elsewhere. */
function listModelVariables(
  { policy, preset }: RunRequest,
  catalogue: Catalogue,
): { keys: string[]; routes: string[] } {
  const gateways = preset?.routes?.gateways ?? [];
  const keys = [
    knownVendorKeys(),
    ...Object.values(catalogue).flatMap((each) => [each.keys, each.generalKeys, each.signedWith]),
    ...Object.values(preset?.providerSetup ?? {}).map(({ keyAs }) => keyAs),
    ...[...gateways, ...policy.routes].map((route) => route.keys),
    ...policy.routes.map(({ withheld }) => withheld),
    ...policy.secrets.flatMap(({ name, variable }) => [name, variable]),
  ];
  const routes = [
    ...Object.entries(catalogue).flatMap(([name, { baseUrlVariables }]) => [
      `${name.toUpperCase().replaceAll('-', '_')}_BASE_URL`,
      baseUrlVariables,
    ]),
    ...[...gateways, ...policy.routes].map(({ variable }) => variable),
    ...Object.keys(preset?.routes?.switches ?? {}),
  ];
  const isName = (name: string | undefined): name is string => name !== undefined;
  return { keys: keys.flat().filter(isName), routes: routes.flat().filter(isName) };
}
