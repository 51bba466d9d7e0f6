import { getProvider, needsLogin } from '../catalog/providers.js';
import { withProgress } from '../host/progress.js';
import { installAgent, requireDownload } from '../launch/install-agent.js';
import type { Host } from '../model/host.js';
import type { Provider } from '../model/provider.js';
import { catalogueOf } from '../preset/catalogue-of.js';
import type { Preset } from '../preset/schema.js';
import { readConfiguration } from '../settings/layers.js';
import type { Settings } from '../settings/settings.js';
import { describeUntestedDownload, downloadOf } from '../software/agent/install-methods.js';
import { SbxError, type FixableError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { ask, canAsk, choose, confirm } from './ask.js';
import { say } from './output.js';

export async function installWithProgress(preset: Preset, host: Host, version?: string): Promise<void> {
  const method = requireDownload(preset);
  const how = 'npm' in method ? 'from npm, with install scripts off' : 'in a sandbox';
  say(`installing ${preset.title} ${how}...`);
  const installed = await withProgress(`installing ${preset.title}`, () =>
    installAgent(preset, host, version),
  );
  say(`installed ${preset.title} ${printable(installed.version ?? '')} in ${installed.folder}`);
  if (installed.version === preset.testedWith) return;
  say(
    `this version is untested: the preset was checked against ${preset.testedWith}. To test it: ${host.sbx} preset test ${preset.name}`,
  );
}

/** Installs a missing agent if the user agrees. Otherwise the error stands. */
export async function offerInstall(
  missing: FixableError,
  preset: Preset,
  host: Host,
  yes?: boolean,
): Promise<void> {
  if (!downloadOf(preset)) throw missing;
  if (!yes && !canAsk()) throw new SbxError(missing.code, `${missing.message} (or add --yes)`);
  if (!yes) say(missing.problem);
  const untested = describeUntestedDownload(preset);
  if (untested && !yes) say(untested);
  if (!(await confirm("Install it in a folder of sbx's own?", yes, { byDefault: true }))) throw missing;
  await installWithProgress(preset, host);
}

/** Lets a user with no provider pick one. Returns settings to add, or the provider to log in to. */
export async function offerProviders(
  missing: FixableError,
  preset: Preset,
  host: Host,
): Promise<{ settings?: Settings; login?: string }> {
  if (!canAsk()) throw missing;
  const providerOf = (name: string): Provider => getProvider(name, catalogueOf(preset));
  const titled = (names: string[]): [string, string][] => names.map((name) => [providerOf(name).title, name]);
  const [local, hosted] = [true, false].map((isLocal) =>
    titled(preset.providers.filter((name) => Boolean(providerOf(name).localPort) === isLocal)),
  );
  const { providers = [] } = await readConfiguration({}, host, preset);
  const own = providers.filter(({ like }) => preset.providers.includes(like));
  type Pick = { login?: string; local?: string; own?: string };
  const pick = await choose<Pick>(missing.problem, [
    ...own.map(({ name }): [string, Pick] => [`Use your provider ${name}`, { own: name }]),
    ...titled(Object.keys(preset.logins ?? {})).map(([title, login]): [string, Pick] => [
      `Log in to ${title}`,
      { login },
    ]),
    ['Paste an API key', {}],
    ...(local ?? []).map(([title, name]): [string, Pick] => [
      `Use a local model (${title})`,
      { local: name },
    ]),
  ]);
  if (pick.login) return { login: pick.login };
  if (pick.own) return { settings: { provider: [pick.own] } };
  if (pick.local) return { settings: { provider: [pick.local] } };

  const name = await choose(
    'Whose key is it?',
    (hosted ?? []).filter(([, each]) => !needsLogin(providerOf(each)) && !preset.logins?.[each]?.only),
  );
  const { keys, generalKeys = [] } = providerOf(name);
  const variable = keys[0] ?? generalKeys[0];
  const key = await ask(`Paste the key (it is not shown): `, { hidden: true });
  say(`the key serves this run and is not stored. To skip this question, export ${variable}.`);
  return { settings: { provider: [name], env: [`${variable}=${key}`] } };
}
