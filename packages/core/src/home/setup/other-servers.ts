// Finds what MCP servers rely on outside the user's settings: plugins' own definitions, and OAuth logins.
import { listFolder, stat } from '../../host/files.js';
import { traceLinks } from '../../host/paths.js';
import type { LeftBehind } from '../../model/agent-setup.js';
import type { Host } from '../../model/host.js';
import { isWithinAny } from '../../model/paths.js';
import type { Preset } from '../../preset/schema.js';
import { isTable, type DataTable } from '../../text/data-values.js';
import { quoted } from '../../text/printable.js';
import { findAtField } from './fields.js';
import { locateOnHost, matchOnHost } from './places.js';
import { readSettings } from './read-settings-file.js';

export interface PluginServer {
  name: string;
  server: DataTable;
  file: string;
}

/** A file that a sandbox can write is left out, or it could choose the grants that sbx suggests. */
export async function findPluginServers(
  preset: Preset,
  host: Host,
  writable: string[],
): Promise<PluginServer[]> {
  const found: PluginServer[] = [];
  for (const [pattern, fields] of Object.entries(preset.setup?.pluginServers ?? {})) {
    for (const path of matchOnHost(pattern, preset, host)) {
      const file = locateOnHost(path, preset, host);
      const trace = traceLinks(file);
      if (!trace) continue;
      if ([trace.real, ...trace.links.map((link) => link.path)].some((each) => isWithinAny(each, writable))) {
        continue;
      }
      // The agent reports a malformed file itself, as it does outside.
      const data = await readSettings(path, trace.real, []);
      for (const { key, value } of fields.flatMap((field) => findAtField(data, field, {}))) {
        if (isServer(value)) found.push({ name: key, server: value, file });
      }
    }
  }
  return found;
}

const isServer = (value: unknown): value is DataTable =>
  isTable(value) && [value.command, value.url, value.httpUrl].some((each) => typeof each === 'string');

export async function listServerLogins(preset: Preset, host: Host): Promise<LeftBehind[]> {
  const found: LeftBehind[] = [];
  for (const [path, fields] of Object.entries(preset.setup?.serverLogins ?? {})) {
    const file = locateOnHost(path, preset, host);
    const data = stat(file)?.isFile() ? await readSettings(path, file, []) : listFolder(file);
    if (!fields.some((field) => findAtField(data, field, {}).some(({ value }) => value))) continue;
    found.push({
      kind: 'mcp-token',
      what: `each MCP server's OAuth login in ${quoted(file)}`,
      why: "the agent could read its tokens. A token in the server's headers works, and is kept outside",
    });
  }
  return found;
}
