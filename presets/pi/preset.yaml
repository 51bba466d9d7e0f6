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

# prettier-ignore
providers: [
  openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, huggingface, zai, minimax, vercel,
  kimi, mistral, together, fireworks, moonshot, zen, bedrock, copilot, chatgpt, ollama, lmstudio ]
providerSetup:
  anthropic: { keys: [ANTHROPIC_AUTH_TOKEN, ANTHROPIC_OAUTH_TOKEN] }
  openai: { allow: { POST api.openai.com/v1/decisions: classifier models, POST api.openai.com/v1/systemone: classifier models } }
  openrouter: { allow: { POST openrouter.ai/api/v1/decisions: classifier models, POST openrouter.ai/api/v1/systemone: classifier models } }
  kimi: { keyAs: KIMI_API_KEY }
dialects:
  local:
    arguments: [--model, 'local/{model}']
    files:
      .pi/agent/models.json:
        providers:
          local: { api: openai-completions, baseUrl: '{baseUrl}', apiKey: unused, models: [{ id: '{model}' }] }
ownProviders:
  anthropic: { files: { .pi/agent/models.json: { providers: { anthropic: { baseUrl: '{root}' } } } } }
  '*': { files: { .pi/agent/models.json: { providers: { '{id}': { baseUrl: '{baseUrl}' } } } } }
model: { arguments: [--provider, '{id}', --model, '{model}'] }
logins:
  anthropic:
    arguments: []
    hint: type /login, choose Anthropic, paste the code from your browser, then quit Pi.
    file: .pi/agent/auth.json
    fields: [anthropic]
    oauth:
      clientId: 9d1c250a-e61b-44d9-88ed-5944d1962f5e
      at: { access: anthropic.access, refresh: anthropic.refresh, expiresMs: anthropic.expires }
  chatgpt:
    arguments: []
    hint: type /login openai-codex, choose the device code, then quit Pi.
    file: .pi/agent/auth.json
    fields: [openai-codex]
    oauth:
      clientId: app_EMoamEEZ73f0CkXaXp7hrann
      renewAs: form
      at: { access: openai-codex.access, refresh: openai-codex.refresh, expiresMs: openai-codex.expires }
  copilot:
    arguments: []
    hint: type /login github-copilot, then quit Pi.
    file: .pi/agent/auth.json
    fields: [github-copilot]
    oauth:
      exchangeHeaders: { user-agent: GitHubCopilotChat/0.35.0, editor-version: vscode/1.107.0, editor-plugin-version: copilot-chat/0.35.0, copilot-integration-id: vscode-chat }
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
    google: gemini
    amazon-bedrock: bedrock
    azure: azure
    azure-openai-responses: azure
    google-vertex: vertex
    github-copilot: copilot
    openai-codex: chatgpt
    vercel-ai-gateway: vercel
    kimi-coding: kimi
    moonshotai: moonshot
    opencode: zen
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
  .pi/agent/{AGENTS.md,SYSTEM.md,APPEND_SYSTEM.md}: instructions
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
