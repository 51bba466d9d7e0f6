import { stringifyJson } from '#core/internal/text.js';
import { ruleEntries } from '#core/internal/policy.js';
import type { ExportRequest } from '../request.js';
import { EDITOR, EDITOR_FOR_PRESET, FORWARDING_VARIABLES, type EditorNeeds } from './editor-table.js';
import { AGENT_SERVICE, PROXY_URL, USER, workspaceOf } from './layout.js';

const needsOf = ({ preset }: ExportRequest): EditorNeeds[] => [
  EDITOR,
  ...Object.entries(EDITOR_FOR_PRESET).flatMap(([name, needs]) => (name === preset?.name ? [needs] : [])),
];

/** The request with the editor's own hosts. The user's deny rules still come first. */
export function withEditorHosts(request: ExportRequest): ExportRequest {
  const { network } = request.policy;
  const joined = (list: 'allow' | 'exclude') => [
    ...network[list],
    ...needsOf(request).flatMap((needs) => ruleEntries(needs[list], 'VS Code, not verified')),
  ];
  const policy = {
    ...request.policy,
    network: { ...network, allow: joined('allow'), exclude: joined('exclude') },
  };
  return { ...request, policy };
}

export function devcontainerFile(request: ExportRequest): string {
  const { preset, policy, project } = request;
  const needs = needsOf(request);
  const proxyVariables = policy.variables.filter(({ value }) => value === '{proxy}');
  return stringifyJson({
    name: `${preset?.title ?? 'Sandbox'} (sbx)`.replaceAll('$', ''),
    dockerComposeFile: 'compose.yaml',
    service: AGENT_SERVICE,
    workspaceFolder: workspaceOf(project),
    remoteUser: USER,
    updateRemoteUserUID: true,
    shutdownAction: 'stopCompose',
    forwardPorts: policy.published.map(({ port }) => port),
    remoteEnv: Object.fromEntries([
      ...proxyVariables.map(({ name }) => [name, PROXY_URL]),
      ...FORWARDING_VARIABLES.map((name) => [name, '']),
    ]),
    customizations: {
      vscode: {
        extensions: needs.flatMap(({ extensions }) => extensions),
        settings: Object.assign({ 'http.proxy': PROXY_URL }, ...needs.map(({ settings }) => settings)),
      },
    },
  });
}
