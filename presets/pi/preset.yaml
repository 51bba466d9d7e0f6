# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: pi
title: Pi
testedWith: 1.10.0
command: pi
install:
  - { npm: '@earendil-works/pi-coding-agent', node: '22.19' }
  # The install script's launcher, and the compiled build with its themes beside it.
  - { marker: managed-install.json, variable: PI_MANAGED_INSTALL_ROOT }
  - { marker: theme/dark.json, variable: PI_PACKAGE_DIR }

providers:
  [
    openrouter,
    anthropic,
    openai,
    gemini,
    groq,
    xai,
    deepseek,
    cerebras,
    huggingface,
    zai,
    minimax,
    vercel,
    kimi,
    mistral,
    together,
    fireworks,
    moonshot,
    zen,
    bedrock,
    copilot,
    chatgpt,
    ollama,
    lmstudio,
  ]
providerSetup:
  anthropic: { keys: [ANTHROPIC_AUTH_TOKEN, ANTHROPIC_OAUTH_TOKEN] }
  openai: { allow: { POST api.openai.com/v1/decisions: classifier models, POST api.openai.com/v1/systemone: classifier models } }
  openrouter: { allow: { POST openrouter.ai/api/v1/decisions: classifier models, POST openrouter.ai/api/v1/systemone: classifier models } }
  kimi: { keyAs: KIMI_API_KEY }
  ollama: &local
    arguments: [--model, 'local/{model}']
    files:
      .pi/agent/models.json:
        providers:
          local: { api: openai-completions, baseUrl: '{baseUrl}', apiKey: unused, models: [{ id: '{model}' }] }
  lmstudio: *local
ownProviders:
  anthropic: { files: { .pi/agent/models.json: { providers: { anthropic: { baseUrl: '{root}' } } } } }
  '*': { files: { .pi/agent/models.json: { providers: { '{id}': { baseUrl: '{baseUrl}' } } } } }
model: { arguments: [--provider, '{id}', --model, '{model}'] }
logins:
  anthropic:
    arguments: []
    hint: type /login, choose Anthropic, paste the code from your browser, then quit Pi.
    refresh:
      POST platform.claude.com/v1/oauth/token: gets and renews the token
    file: .pi/agent/auth.json
    fields: [anthropic]
    broker:
      tokenUrl: https://platform.claude.com/v1/oauth/token
      renew: { url: https://platform.claude.com/v1/oauth/token, json: { grant_type: refresh_token, refresh_token: '{token}', client_id: &client 9d1c250a-e61b-44d9-88ed-5944d1962f5e } }
      revoke: { url: https://platform.claude.com/v1/oauth/token/revoke, json: { token: '{token}', token_type_hint: refresh_token, client_id: *client } }
      at: { access: anthropic.access, refresh: anthropic.refresh, expiresMs: anthropic.expires }
  chatgpt:
    arguments: []
    hint: type /login openai-codex, choose the device code, then quit Pi.
    file: .pi/agent/auth.json
    fields: [openai-codex]
    allow: { POST auth.openai.com/api/accounts/deviceauth/*: the device flow }
    refresh: { POST auth.openai.com/oauth/token: gets and renews the token, POST auth.openai.com/oauth/revoke: ends the login }
    broker:
      tokenUrl: https://auth.openai.com/oauth/token
      renew: { url: https://auth.openai.com/oauth/token, form: { grant_type: refresh_token, refresh_token: '{token}', client_id: &openai app_EMoamEEZ73f0CkXaXp7hrann } }
      revoke: { url: https://auth.openai.com/oauth/revoke, json: { token: '{token}', token_type_hint: refresh_token, client_id: *openai } }
      claims: [email, chatgpt_account_id, chatgpt_compute_residency, https://api.openai.com/auth, https://api.openai.com/profile]
      at: { access: openai-codex.access, refresh: openai-codex.refresh, expiresMs: openai-codex.expires }
  copilot:
    arguments: []
    hint: type /login github-copilot, then quit Pi.
    file: .pi/agent/auth.json
    fields: [github-copilot]
    allow: { POST github.com/login/device/code: starts the device flow, POST github.com/login/oauth/access_token: gets the token }
    refresh: { GET api.github.com/copilot_internal/v2/token: trades the GitHub token for Copilot's }
    broker:
      tokenUrl: https://github.com/login/oauth/access_token
      revoke: { url: https://api.github.com/credentials/revoke, json: { credentials: ['{token}'] } }
      exchange:
        url: https://api.github.com/copilot_internal/v2/token
        headers:
          { authorization: 'Bearer {token}', user-agent: GitHubCopilotChat/0.35.0, editor-version: vscode/1.107.0, editor-plugin-version: copilot-chat/0.35.0, copilot-integration-id: vscode-chat }
      claims: [proxy-ep]
      at: { access: github-copilot.access, refresh: github-copilot.refresh, expiresMs: github-copilot.expires }
clouds:
  azure:
    resource: [AZURE_OPENAI_RESOURCE_NAME]
    endpoint: [AZURE_OPENAI_BASE_URL]
    addresses: ['https://{resource}.openai.azure.com']
    keys: [AZURE_OPENAI_API_KEY]
    passEnv: [AZURE_OPENAI_API_VERSION, AZURE_OPENAI_DEPLOYMENT_NAME_MAP]
  vertex: { project: [GOOGLE_CLOUD_PROJECT, GCLOUD_PROJECT], region: [GOOGLE_CLOUD_LOCATION], keys: [GOOGLE_CLOUD_API_KEY] }
  bedrock: { defaultRegions: [us-east-1, eu-central-1] }
  github-enterprise:
    endpoint: [GH_HOST]
    files: { .pi/agent/models.json: { providers: { github-copilot: { baseUrl: '{baseUrl}' } } } }
routes:
  files:
    - [$PI_CODING_AGENT_DIR/settings.json, ~/.pi/agent/settings.json]
    - [$PI_CODING_AGENT_DIR/models.json, ~/.pi/agent/models.json]
  selectedAt: [defaultProvider]
  options: { select: [--provider], selectByModel: [--model] }
  names:
    {
      google: gemini,
      amazon-bedrock: bedrock,
      azure: azure,
      azure-openai-responses: azure,
      google-vertex: vertex,
      github-copilot: copilot,
      openai-codex: chatgpt,
      vercel-ai-gateway: vercel,
      kimi-coding: kimi,
      moonshotai: moonshot,
      opencode: zen,
    }
  gateways:
    - { field: providers.*.baseUrl, keyAt: apiKey, headersAt: headers, writeTo: .pi/agent/models.json }
  switches: { AZURE_OPENAI_BASE_URL: azure, AZURE_OPENAI_ENDPOINT: azure, AZURE_OPENAI_RESOURCE_NAME: azure }

exclude:
  pi.dev: version check and model catalogue
  '*.pi.dev': uploads by /bug and /share
env:
  # Stops the version check, the catalogue and downloads of fd and rg. Models still work.
  PI_OFFLINE: '1'
  PI_CLIPBOARD_OSC52: '1'

files:
  .pi/agent/APPEND_SYSTEM.md: '{briefing}'
copyIn:
  .pi/agent/AGENTS.md: instructions
  .pi/agent/SYSTEM.md: instructions
  .pi/agent/APPEND_SYSTEM.md: instructions
  .pi/agent/settings.json: settings
  .pi/agent/models.json: your own providers and models
  .pi/agent/keybindings.json: settings
  .pi/agent/skills: skills
  .pi/agent/prompts: prompts
  .pi/agent/themes: themes
  .agents/skills: skills
setup:
  movedBy: { .pi/agent: $PI_CODING_AGENT_DIR }
  servers: { .pi/agent/mcp.json: [mcpServers] }
  serverLogins: { .pi/agent/mcp-auth.json: ['*'] }
  plugins: [.pi/agent/extensions, .pi/agent/npm, .pi/agent/git]
  pluginSources: { .pi/agent/settings.json: [extensions, skills, prompts, packages, packages.*.source] }
  parentInstructions: [AGENTS.md, CLAUDE.md]
  conversations: [{ at: .pi/agent/sessions/*/*.jsonl, contains: '"cwd":"{cwd}"' }]
  variablePrefixes: [PI_]
  projectSettings: [.pi/settings.json]
hostRun:
  .pi/{extensions,npm,git}: Pi loads them in a trusted folder
  .pi/mcp.json: Pi starts these MCP servers in a trusted folder
  .pi/settings.json: Pi installs packages and takes commands from it

yolo: { byDefault: always }
arguments:
  headless: [-p, '{prompt}']
  resume: [--continue]
  bare: [install, remove, uninstall, update, list, config, auth, mcp]
