# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: grok
aliases: [grok-build]
title: Grok Build
testedWith: 1.0.41
command: grok
install:
  - { npm: '@xai-official/grok', node: '20' }
  - path: ~/.grok/bin/grok
# The wrapper would unpack 160 MB into each project's home, and keep that copy after an upgrade.
unpack: { arguments: [--version], variable: GROK_HOME, program: bin/grok }

providers: [xai, openrouter, openai, anthropic, ollama, lmstudio]
singleProvider: true
dialects:
  '{openai-chat,anthropic}':
    keyAs: GROK_PROVIDER_KEY
    env: { GROK_DEFAULT_MODEL: sbx }
    files: { .grok/config.toml: { model: { sbx: { name: '{model}', model: '{model}', base_url: '{baseUrl}', env_key: GROK_PROVIDER_KEY } } } }
  openai-chat: { files: { .grok/config.toml: { model: { sbx: { api_backend: chat_completions } } } } }
  anthropic: { files: { .grok/config.toml: { model: { sbx: { api_backend: messages, extra_headers: { anthropic-version: '2023-06-01' } } } } } }
providerSetup:
  xai:
    dialect: none
    keys: [GROK_CODE_XAI_API_KEY]
    allow: { GET api.x.ai/v1/api-key: checks the key at each start }
model: { env: { GROK_DEFAULT_MODEL: '{model}' } }
routes:
  files: [/etc/grok/managed_config.toml, [$GROK_HOME/config.toml, ~/.grok/config.toml], /etc/grok/requirements.toml]
  selectedAt: [models.default]
  needsSelection: true
  names: { 'grok-*': xai }
  options: { select: [-m, --model] }
  gateways:
    - { field: model.*.base_url, keyNameAt: env_key, keyAt: api_key, headersAt: extra_headers, headerNamesAt: env_http_headers, writeTo: .grok/config.toml }
    - { field: model_providers.*.base_url }
    - { field: endpoints.models_base_url, replaces: xai }
    - { field: endpoints.xai_api_base_url, replaces: xai }
    - { variable: GROK_MODELS_BASE_URL, replaces: xai }
    - { variable: GROK_XAI_API_BASE_URL, replaces: xai }

exclude:
  x.ai: updates and the changelog
  cli-chat-proxy.grok.com: remote settings, feedback and session uploads
env:
  GROK_DISABLE_AUTOUPDATER: '1'
  GROK_TELEMETRY_ENABLED: '0'
  GROK_TELEMETRY_TRACE_UPLOAD: '0'
  GROK_ERROR_REPORTING: '0'
  GROK_FEEDBACK_ENABLED: '0'
  GROK_SAMPLER_SHARED_CLIENT: '0' # Otherwise it asks for the root page of the model's host, to connect early.
  GROK_SANDBOX: 'off' # Its own sandbox cannot start inside this one.
  GROK_FOLDER_TRUST: '0' # Otherwise it ignores a new project's instructions.

files:
  .grok/rules/sbx.md: '{briefing}'
copyIn:
  .grok/{AGENTS.md,rules}: instructions
  .grok/{config.toml,pager.toml,lsp.json,hooks}: settings, language servers and hooks
  .grok/{skills,commands,agents,workflows}: your skills, commands, subagents and workflows
  .claude/{CLAUDE.md,rules,skills,commands}: Claude Code's instructions and skills, which it also reads
  .agents/skills: skills
setup:
  movedBy: { .grok: $GROK_HOME }
  servers: { .grok/config.toml: [mcp_servers] }
  serverLogins: { .grok/mcp_credentials.json: ['*'] }
  commands: { .grok/config.toml: [hooks.*.*.hooks.*.command, ui.status_line.command], .grok/hooks/*.json: [hooks.*.*.hooks.*.command] }
  plugins: [.grok/plugins, .grok/installed-plugins]
  variablePrefixes: [GROK_]
  projectSettings: [.grok]
readOnly:
  /etc/grok: your organisation's managed settings
hostRun:
  .grok: Grok takes hooks, MCP and language servers, plugins and workflows from it
  '{.mcp.json,.cursor/mcp.json,.cursor/hooks.json}': Grok also starts these MCP servers and hooks
  .claude/{settings.json,settings.local.json,plugins}: Grok also runs Claude Code's hooks and plugins

arguments:
  yolo: [--always-approve]
  noYolo: [--yolo]
  headless: [-p, '{prompt}']
  acp: [agent stdio]
  resume: [--continue]
  pathOptions: [--cwd, --prompt-file]
  bare: [completions, doctor, du, export, help, inspect, login, logout, mcp, memory, models, plugin, sessions, update, usage, version, worktree]
