# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: copilot
title: Copilot CLI
testedWith: 1.0.102
command: copilot
install:
  - npm: '@github/copilot'
    binary: ['@github/copilot-linux-{arch}/copilot', '@github/copilot-linuxmusl-{arch}/copilot']
  - path: ~/.local/bin/copilot
# It unpacks 235 MB and runs the newest version that it finds there, so the shared copy is read-only.
unpack: { arguments: [--version], variable: COPILOT_PKG_CACHE_HOME }

providers: [copilot, openai, anthropic, openrouter, groq, xai, cerebras, mistral, together, fireworks, ollama, lmstudio]
singleProvider: true
providerSetup:
  copilot:
    allow:
      # Not all of copilot_internal, where v2/token would hand the sandbox a credential.
      GET api.github.com/copilot_internal/user: checks the token
      GET api.github.com/copilot_internal/managed_settings: your organisation's policy
      GET api.github.com/copilot_internal/team_customizations: your team's settings
      GET api.github.com/copilot_internal/content_exclusion: files that your organisation keeps from the model
      GET api.github.com/copilot/mcp_registry: your organisation's MCP policy
dialects:
  '{openai-chat,anthropic}': { keyAs: COPILOT_PROVIDER_API_KEY, requires: [COPILOT_MODEL] }
  openai-chat: { env: { COPILOT_OFFLINE: 'true', COPILOT_PROVIDER_BASE_URL: '{baseUrl}' } }
  anthropic: { env: { COPILOT_OFFLINE: 'true', COPILOT_PROVIDER_BASE_URL: '{root}', COPILOT_PROVIDER_TYPE: anthropic } }
  local: { env: { COPILOT_OFFLINE: 'true', COPILOT_PROVIDER_BASE_URL: '{baseUrl}', COPILOT_MODEL: '{model}' } }
model: { env: { COPILOT_MODEL: '{model}' } }
logins:
  copilot:
    atStart: true
    arguments: [login, --device-code]
    hint: answer y when it asks to store the token in plain text. It stores only a placeholder.
    file: .copilot/config.json
    fields: [authTokens, loggedInUsers, lastLoggedInUser]
    oauth: { at: { access: authTokens.*.token } }
clouds:
  github-enterprise: { endpoint: [COPILOT_GH_HOST, GH_HOST] }
routes:
  files: [[$COPILOT_PROVIDERS_CONFIG, $COPILOT_HOME/providers.json, ~/.copilot/providers.json]]
  gateways:
    - variable: COPILOT_PROVIDER_BASE_URL
      keys: [COPILOT_PROVIDER_BEARER_TOKEN, COPILOT_PROVIDER_API_KEY]
      keyCommandVariable: COPILOT_PROVIDER_API_KEY_COMMAND
      headersVariable: COPILOT_PROVIDER_HEADERS
      env: { COPILOT_OFFLINE: 'true' }
      companions:
        [
          COPILOT_PROVIDER_TYPE,
          COPILOT_PROVIDER_WIRE_API,
          COPILOT_PROVIDER_TRANSPORT,
          COPILOT_PROVIDER_AZURE_API_VERSION,
          COPILOT_PROVIDER_MODEL_ID,
          COPILOT_PROVIDER_WIRE_MODEL,
          COPILOT_PROVIDER_MAX_PROMPT_TOKENS,
          COPILOT_PROVIDER_MAX_OUTPUT_TOKENS,
        ]
    - { field: providers.*.baseUrl }
  switches: { COPILOT_GH_HOST: github-enterprise, GH_HOST: github-enterprise }

exclude:
  telemetry.{individual,business,enterprise}.githubcopilot.com: telemetry
  '*.{githubcopilot,ghe}.com/agents/*': session upload and memory
  '*.githubcopilot.com/mcp/*': the built-in GitHub MCP server
  api.github.com/repos/github/copilot-cli/releases*: update check
  collector.github.com: telemetry
  default.exp-tas.com: experiments
env:
  COPILOT_AUTO_UPDATE: 'false'
  # Makes /login pick the device flow. The browser flow waits on a port that no browser can reach.
  SSH_CONNECTION: 127.0.0.1 0 127.0.0.1 0
  SSH_TTY: /dev/tty
passEnv: [COPILOT_MODEL]

files:
  .copilot/config.json: { trustedFolders: ['{project}'] }
  .copilot/instructions/sbx.instructions.md: '{briefing}'
copyIn:
  .copilot/{copilot-instructions.md,instructions}: instructions
  .copilot/settings.json: settings
  .copilot/skills: skills
  .copilot/agents: custom agents
  .agents/skills: skills
  .copilot/{hooks,lsp-config.json}: hooks and language servers
setup:
  movedBy: { .copilot: $COPILOT_HOME }
  servers: { .copilot/mcp-config.json: [mcpServers] }
  serverLogins: { .copilot/mcp-oauth-config: ['*'] }
  fields: { .copilot/config.json: [installedPlugins] }
  commands: { .copilot/settings.json: [hooks.*.*.bash, statusLine.command], .copilot/hooks/*.json: [hooks.*.*.bash] }
  plugins: [.copilot/installed-plugins]
  pluginServers: { .copilot/installed-plugins/*/*/.mcp.json: [mcpServers.*, '*'] }
  pluginSources: { .copilot/settings.json: [extraKnownMarketplaces.*.source.path] }
  conversations: [{ at: .copilot/session-state/*, marker: workspace.yaml, contains: "cwd: {cwd}\n" }]
  variablePrefixes: [COPILOT_]
  projectSettings: [.github/copilot, .github/agents]
readOnly:
  /etc/github-copilot: your organisation's managed settings
macosPaths: { /etc/github-copilot: /Library/Application Support/GitHubCopilot }
hostRun:
  .github/hooks: Copilot runs these hooks in a trusted folder
  .github/copilot: Copilot runs the hooks in these settings
  .github/{extensions,agents}: Copilot runs these extensions, and the MCP servers of these agents
  .github/mcp.json: Copilot starts these MCP servers
  .github/lsp.json: Copilot starts these language servers

arguments:
  always: [--no-remote-export, --disable-client-telemetry, --disable-builtin-mcps]
  yolo: [--yolo]
  headless: [-p, '{prompt}', --silent]
  acp: [--acp]
  resume: [--continue]
  pathOptions: [--add-dir, --plugin-dir]
  bare: [login, help, version, update]
