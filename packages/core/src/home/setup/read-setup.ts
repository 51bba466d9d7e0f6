import { traceLinks } from '../../host/paths.js';
import type { AgentSetup, LeftBehind, NamedPath } from '../../model/agent-setup.js';
import { judgeName } from '../../model/credential-rules.js';
import { isWithinAny } from '../../model/paths.js';
import type { RunRequest } from '../../policy/request.js';
import type { Preset } from '../../preset/schema.js';
import { collectSetting, latestSetting, type Layer } from '../../settings/settings.js';
import { isTable, type DataTable } from '../../text/data-values.js';
import { quoted } from '../../text/printable.js';
import { findAtField, listCommandWords, listTexts, setAtKeys } from './fields.js';
import { childrenOf } from '../../preset/entries.js';
import { findPluginServers, listServerLogins } from './other-servers.js';
import { listSetupSlots, locateOnHost, matchOnHost } from './places.js';
import { readSettingsFields } from './read-settings-file.js';
import { findMainWorkTree } from './repository.js';
import type { ServerAdapter } from './servers.js';

/** Adds what the agent's user-level settings ask for: MCP servers with their tokens kept outside, and paths. */
export async function addAgentSetup(
  request: RunRequest,
  layers: Layer[],
  writable: string[],
): Promise<RunRequest> {
  const { preset, host, project, policy, keyEnvironment } = request;
  if (!preset?.setup || request.isHelper || request.isForAgent || request.signingIn) return request;
  const { servers = {}, fields = {}, commands = {}, pluginSources = {} } = preset.setup;
  const setup: AgentSetup = {
    settings: {},
    tokenSlots: [],
    replaced: {},
    named: [],
    bringsConversations: latestSetting(layers, 'conversations') ?? false,
    leftBehind: [...(await listServerLogins(preset, host)), ...listUnpassedVariables(preset, request)],
    notices: [],
  };
  const slots = listSetupSlots(project, host, findMainWorkTree(project));
  let adapter: ServerAdapter | undefined;

  for (const pattern of Object.keys({ ...servers, ...fields, ...commands, ...pluginSources })) {
    for (const path of matchOnHost(pattern, preset, host)) {
      const file = locateOnHost(path, preset, host);
      const trace = traceLinks(file);
      if (!trace || trace.links.some((link) => isWithinAny(link.path, writable))) continue;
      const isCopied = isWithinAny(path, Object.keys(preset.copyIn ?? {}));
      // The copy of a file reports its own faults.
      const wanted = [servers, fields, commands, pluginSources].flatMap((byFile) => byFile[pattern] ?? []);
      const source = { path, file: trace.real, fields: wanted, slots };
      const data = await readSettingsFields(source, host, isCopied ? [] : setup.leftBehind);
      const find = (places: string[] = []) => places.flatMap((place) => findAtField(data, place, slots));
      const name = (words: string[], role: NamedPath['role']): void => {
        setup.named.push(...words.map((word) => ({ word, path, file, role })));
      };
      const keep = (keys: (string | number)[], value: unknown): void =>
        setAtKeys((setup.settings[path] ??= {}) as DataTable, keys, value);

      name(
        find(commands[pattern]).flatMap(({ value }) => listTexts(value).flatMap(listCommandWords)),
        'command',
      );
      name(
        find(pluginSources[pattern]).flatMap(({ value }) => listTexts(value)),
        'plugin',
      );
      for (const { path: keys, value } of find(fields[pattern])) keep(keys, value);
      for (const { path: keys, value: table } of find(servers[pattern])) {
        // Servers in a list hold their own names, and the list is replaced whole.
        const list: unknown[] | undefined = Array.isArray(table) ? [] : undefined;
        for (const { key, value: server } of childrenOf({ path: [], key: '', value: table })) {
          if (!isTable(server)) continue;
          const serverName = list ? String(server.name ?? key) : key;
          if (isWithinAny(trace.real, writable)) {
            // A sandbox could otherwise have any of the user's variables sent to a host.
            const what = `any token or program of the MCP server ${quoted(serverName)}`;
            setup.leftBehind.push({ kind: 'mcp-token', what, why: `a sandbox can write ${quoted(file)}` });
            continue;
          }
          adapter ??= await createAdapter(request, layers);
          const adapted = adapter.adapt(serverName, server);
          list?.push(adapted);
          const place = list ? keys : [...keys, serverName];
          keep(place, list ?? adapted);
          (setup.replaced[path] ??= []).push(place.map(String));
          name([server.command, server.cmd, server.args].flatMap(listTexts), 'server');
        }
      }
    }
  }
  for (const pluginServer of await findPluginServers(preset, host, writable)) {
    adapter ??= await createAdapter(request, layers);
    setup.notices.push(...adapter.inspect(pluginServer));
  }
  const { plugins = [], pluginArguments = [] } = preset.setup;
  const hasPlugins =
    pluginArguments.length > 0 &&
    plugins.some((folder) => matchOnHost(`${folder}/*`, preset, host).length > 0);
  const providerArguments = [...policy.providerArguments, ...(hasPlugins ? pluginArguments : [])];
  if (!adapter) return { ...request, policy: { ...policy, providerArguments }, setup };
  return {
    ...request,
    policy: { ...policy, providerArguments, secrets: [...policy.secrets, ...adapter.secrets] },
    keyEnvironment: { ...keyEnvironment, ...adapter.values },
    setup: {
      ...setup,
      tokenSlots: Object.keys(adapter.values),
      leftBehind: [...adapter.leftBehind, ...setup.leftBehind],
    },
  };
}

async function createAdapter(
  { policy, keyEnvironment, preset }: RunRequest,
  layers: Layer[],
): Promise<ServerAdapter> {
  const values = (key: 'allow' | 'allowPrivate' | 'env'): string[] =>
    collectSetting(layers, key).map(({ value }) => value);
  return new (await import('./servers.js')).ServerAdapter({
    policy,
    environment: keyEnvironment,
    userRules: [...values('allow'), ...values('allowPrivate')],
    askedVariables: values('env'),
    tokenVariablesAt: preset?.setup?.tokenVariablesAt ?? [],
  });
}

/** The agent's variables that are set in the shell, and that the preset neither passes nor accounts for. */
function listUnpassedVariables(preset: Preset, { policy, host }: RunRequest): LeftBehind[] {
  const prefixes = preset.setup?.variablePrefixes ?? [];
  return Object.keys(host.environment)
    .filter((name) => prefixes.some((prefix) => name.startsWith(prefix)) && /^\w+$/.test(name))
    .filter((name) => judgeName(name) === 'none' && !policy.variables.some((each) => each.name === name))
    .filter((name) => !new RegExp(`\\b${name}\\b`).test(JSON.stringify(preset)))
    .map((name) => ({
      kind: 'variable',
      what: name,
      why: 'the preset does not know whether it is safe to pass',
      grant: { option: 'env', value: name },
    }));
}
