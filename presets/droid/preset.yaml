# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: droid
title: Droid
testedWith: 0.215.0
command: droid
install:
  # npm installs the baseline build too, which runs on any x64 processor.
  - { npm: droid, binary: ['@factory/cli-linux-{arch}-baseline/bin/droid', '@factory/cli-linux-{arch}/bin/droid'] }
  - { npm: '@factory/cli', binary: ['@factory/cli-linux-{arch}-baseline/bin/droid', '@factory/cli-linux-{arch}/bin/droid'] }
  - path: ~/.local/bin/droid

providers: [anthropic, openai, openrouter, factory, ollama, lmstudio]
singleProvider: true
vendorProviders:
  factory:
    title: Factory
    baseUrl: https://api.factory.ai/api
    hosts: [api.eu.factory.ai]
    key: FACTORY_API_KEY
    paths:
      - GET /cli/whoami
      - GET /feature-flags
      - GET /organization/managed-settings
      - POST /llm/a/v1/messages
      - GET,POST /llm/o/v1/responses
      - POST /llm/o/v1/chat/completions
      - POST /llm/g/v1/generate
dialects:
  all: { exclude: { api.factory.ai: 'the account, session sync and usage reports' } }
  # In a file of their own, so that the model does not outlast the run.
  '{openai-chat,openai-responses,anthropic}':
    keyAs: DROID_PROVIDER_KEY
    env: { FACTORY_RUNTIME_SETTINGS_PATH: '{home}/.factory/sbx.json' }
    files: { .factory/sbx.json: { sessionDefaultSettings: { model: 'custom:sbx-0' } } }
  openai-chat:
    files: { .factory/sbx.json: { customModels: [{ displayName: sbx, model: '{model}', provider: generic-chat-completion-api, baseUrl: '{baseUrl}', apiKey: '${DROID_PROVIDER_KEY}' }] } }
  openai-responses:
    files: { .factory/sbx.json: { customModels: [{ displayName: sbx, model: '{model}', provider: openai, baseUrl: '{baseUrl}', apiKey: '${DROID_PROVIDER_KEY}' }] } }
  anthropic:
    files: { .factory/sbx.json: { customModels: [{ displayName: sbx, model: '{model}', provider: anthropic, baseUrl: '{root}', apiKey: '${DROID_PROVIDER_KEY}' }] } }
providerSetup:
  openai: { dialect: openai-responses }
model:
  env: { FACTORY_RUNTIME_SETTINGS_PATH: '{home}/.factory/sbx.json' }
  files: { .factory/sbx.json: { sessionDefaultSettings: { model: '{model}' } } }
routes:
  files:
    - [$FACTORY_HOME_OVERRIDE/.factory/settings.json, ~/.factory/settings.json]
    - [$FACTORY_HOME_OVERRIDE/.factory/settings.local.json, ~/.factory/settings.local.json]
  # A model that is not one of the user's own is Factory's.
  names: { generic-chat-completion-api: openrouter, bedrock-converse: bedrock, 'custom:*': private-gateway, '*-*': factory }
  choices:
    - entries: [customModels]
      match: { id: sessionDefaultSettings.model }
      model: [entry.model]
      provider: [entry.bedrock, entry.provider]
      baseUrl: [entry.baseUrl]
      key: [entry.apiKey]
      headers: [entry.extraHeaders]
      omit: [customModels, sessionDefaultSettings.model]
    - { model: [sessionDefaultSettings.model], provider: [sessionDefaultSettings.model] }
  gateways:
    - { variable: FACTORY_API_BASE_URL, replaces: factory }

exclude:
  '{telemetry.factory.ai,otel-collector-123358924663.us-central1.run.app}': telemetry, which has no switch
  downloads.factory.ai: updates
env:
  FACTORY_DROID_AUTO_UPDATE_ENABLED: 'false'
  FACTORY_DISABLE_KEYRING: '1'

files:
  # Its own sandbox cannot start inside this one.
  .factory/settings.json: { cloudSessionSync: false, sandbox: { enabled: false }, trustedFolders: { '{project}': { trustedAt: '1970-01-01T00:00:00Z' } } }
  .factory/AGENTS.md: '{briefing}'
copyIn:
  .factory/AGENTS.md: instructions
  .factory/{settings.json,settings.local.json,hooks.json,hooks}: settings and hooks
  .factory/{commands,skills,droids,output-styles}: your commands, skills, subagents and output styles
  .agents/skills: skills
setup:
  movedBy: { .factory: $FACTORY_HOME_OVERRIDE/.factory }
  servers: { .factory/mcp.json: [mcpServers] }
  commands: { .factory/settings.json: [hooks.*.*.hooks.*.command, statusLine.command], .factory/hooks.json: ['*.*.hooks.*.command'] }
  plugins: [.factory/plugins]
  variablePrefixes: [FACTORY_, DROID_]
  projectSettings: [.factory]
readOnly:
  /etc/factory: your organisation's managed settings
macosPaths: { /etc/factory: /Library/Application Support/Factory }
hostRun:
  .factory: Droid takes hooks, MCP servers, plugins and executable commands from it

test: { needsAccount: 'its full screen signs in to Factory, even with your own model.' }
# It ignores a flag before exec.
yolo: { after: { exec: [--skip-permissions-unsafe] } }
arguments:
  yolo: [--auto=high]
  noYolo: [--auto]
  headless: [exec, '{prompt}']
  acp: [exec --output-format acp]
  resume: [--resume, --last]
  pathOptions: [--cwd, --settings, --file, -f, --append-system-prompt-file]
  bare: [computer, daemon, doctor, find, help, mcp, plugin, search, update]
