/** What VS Code needs in a container. The hosts are from the vendors' docs, and VS Code has not been run. */
export interface EditorNeeds {
  extensions: string[];
  /** Rules, and what each is for. */
  allow: Record<string, string>;
  exclude: Record<string, string>;
  settings: Record<string, unknown>;
}

/** From code.visualstudio.com/docs/setup/network and /docs/devcontainers/faq. */
export const EDITOR: EditorNeeds = {
  extensions: [],
  allow: {
    'update.code.visualstudio.com': "the editor's server",
    'vscode.download.prss.microsoft.com': "the editor's server",
    '*.vscode-cdn.net': "the editor's CDN",
    'marketplace.visualstudio.com': 'extensions',
    '*.gallery.vsassets.io': 'extensions',
    '*.gallerycdn.vsassets.io': 'extensions',
  },
  exclude: { 'default.exp-tas.com': 'experiments', 'rink.hockeyapp.net': 'crash reports' },
  settings: {
    'telemetry.telemetryLevel': 'off',
    'remote.autoForwardPorts': false,
    // With these, the editor answers git's questions for a password with the user's own sign-in.
    'git.terminalAuthentication': false,
    'git.useIntegratedAskPass': false,
    'github.gitAuthentication': false,
  },
};

/** By the name of the preset. */
export const EDITOR_FOR_PRESET: Record<string, EditorNeeds> = {
  // From docs.github.com/copilot/reference/copilot-allowlist-reference.
  copilot: {
    extensions: ['github.copilot', 'github.copilot-chat'],
    allow: {
      'github.com/login/*': 'sign-in',
      'api.github.com/user': 'sign-in',
      'api.github.com/copilot_internal/*': 'sign-in',
      'copilot-proxy.githubusercontent.com': 'suggestions',
      'origin-tracker.githubusercontent.com': 'suggestions',
      '*.individual.githubcopilot.com': 'suggestions',
      '*.business.githubcopilot.com': 'suggestions',
      '*.enterprise.githubcopilot.com': 'suggestions',
    },
    exclude: { 'copilot-telemetry.githubusercontent.com': 'telemetry' },
    settings: {},
  },
};

/** Variables through which the editor offers the host's credentials and its own commands. */
export const FORWARDING_VARIABLES = [
  'SSH_AUTH_SOCK',
  'GPG_AGENT_INFO',
  'GIT_ASKPASS',
  'VSCODE_GIT_IPC_HANDLE',
  'REMOTE_CONTAINERS_IPC',
];

export const EDITOR_GAPS = [
  'VS Code forwards your ssh-agent, GPG agent and git credentials, and no file here can stop it. Their ' +
    'variables are emptied, but the sockets remain. Start VS Code with no ssh-agent, and in your user settings ' +
    'set dev.containers.gitCredentialHelperConfigLocation to "none", and dev.containers.copyGitConfig and ' +
    'dev.containers.dockerCredentialHelper to false.',
  "the editor's own channel to the host, which does not pass the proxy. Programs inside can use it.",
  "the editor's hosts and settings are not verified: they are from the vendors' docs.",
];
