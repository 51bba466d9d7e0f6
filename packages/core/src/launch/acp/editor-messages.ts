import { redactText } from '../../model/credential-rules.js';
import { removeCredentials } from '../../model/remove-credentials.js';
import { getValueAt, isRecord } from '../../text/data-values.js';
import { attempt } from '../../text/errors.js';
import { abridged, quoted } from '../../text/printable.js';
import { PROTOCOL_VERSION } from './agent-messages.js';

type Params = Record<string, unknown>;

export const EDITOR_NOTIFICATIONS = ['session/cancel', '$/cancel_request'];

/** An editor's parameters without credentials, and without abilities that would act on the host. */
export function filterEditorParams(
  method: string,
  given: unknown,
  notify: (message: string) => void,
): Params {
  // Extensions put keys, headers and whole MCP definitions in `_meta`.
  const { _meta, additionalDirectories, ...params } = isRecord(given) ? given : ({} as Params);
  if (method === 'initialize') return filterHandshake(params);
  if (Array.isArray(additionalDirectories) && additionalDirectories.length > 0) {
    const folders = abridged(
      additionalDirectories.map((folder) => quoted(String(folder))),
      5,
    );
    notify(
      `the session's further folders are not passed on: ${folders}. To show one: --ro PATH or --rw PATH`,
    );
  }
  if (!Array.isArray(params.mcpServers)) return params;
  return {
    ...params,
    mcpServers: params.mcpServers.filter(isRecord).flatMap((server) => filterServer(server, notify)),
  };
}

function filterHandshake({ protocolVersion, clientInfo, clientCapabilities }: Params): Params {
  const configOptions = getValueAt(clientCapabilities, ['session', 'configOptions']);
  return {
    protocolVersion: Math.min(Number(protocolVersion), PROTOCOL_VERSION),
    clientInfo,
    clientCapabilities: {
      fs: { readTextFile: false, writeTextFile: false },
      terminal: false,
      ...(configOptions !== undefined && { session: { configOptions } }),
    },
  };
}

const namesIn = (list: unknown): string[] =>
  Array.isArray(list) ? list.filter(isRecord).map(({ name }) => quoted(String(name))) : [];

/** Nothing tells a token from another value for certain, so all headers, variables and queries stay outside. */
function filterServer(server: Params, notify: (message: string) => void): Params[] {
  const { name, type, url, command, args = [] } = server;
  const withhold = (names: string[], advice: string): void => {
    if (names.length === 0) return;
    notify(`the editor's MCP server ${quoted(String(name))} starts without ${abridged(names, 5)}. ${advice}`);
  };
  if (typeof command === 'string') {
    const { data, removed } = removeCredentials({ command, args });
    const hadCredential = removed.length > 0;
    withhold(
      [...namesIn(server.env), ...(hadCredential ? ['the credential in its arguments'] : [])],
      'To pass a variable in: --env NAME=VALUE',
    );
    return [{ name, type, ...(data as Params), env: [] }];
  }
  const address = attempt(() => new URL(String(url)));
  if (!address || (type !== 'http' && type !== 'sse')) {
    notify(
      `the editor's MCP server ${quoted(String(name))} is left out: only stdio, HTTP and SSE servers are passed on.`,
    );
    return [];
  }
  const bare = redactText(address.origin + address.pathname);
  const hadMore =
    Boolean(address.username || address.password || address.search) ||
    bare !== address.origin + address.pathname;
  withhold(
    [...namesIn(server.headers), ...(hadMore ? ['the credential or query in its URL'] : [])],
    `To have sbx add a token: --secret VARIABLE@${address.host}`,
  );
  return [{ name, type, url: bare, headers: [] }];
}
