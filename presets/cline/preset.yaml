# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: cline
title: Cline
testedWith: 3.0.76
command: cline
install:
  - { npm: cline, binary: ['@cline/cli-linux-{arch}/bin/cline'] }

providers: [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, cline, ollama, lmstudio]
singleProvider: true
vendorProviders:
  cline: { title: Cline, baseUrl: https://api.cline.bot/api/v1, dialect: openai-chat, key: CLINE_API_KEY }
dialects:
  all:
    arguments: ['--provider={id}']
    exclude: { api.cline.bot: its account service and recommended models }
    files:
      .cline/data/settings/providers.json:
        version: 1
        providers:
          # Cline ignores an entry that has no date.
          '{id}':
            updatedAt: '2026-01-01T00:00:00.000Z'
            settings: { provider: '{id}', baseUrl: '{baseUrl}', apiKey: '{key}' }
  local: { arguments: ['--provider={id}', '--model={model}'] }
model: { arguments: ['--model={model}'] }
routes:
  files:
    - [$CLINE_PROVIDER_SETTINGS_PATH, $CLINE_DATA_DIR/settings/providers.json, $CLINE_DIR/data/settings/providers.json, ~/.cline/data/settings/providers.json]
  # Any server for chat completions is set up as Ollama is.
  names: { openai-native: openai, openai-compatible: ollama, litellm: ollama }
  choices:
    - entries: [providers]
      match: { key: lastUsedProvider }
      provider: [entry.settings.provider]
      model: [entry.settings.model]
      baseUrl: [entry.settings.baseUrl]
      key: [entry.settings.apiKey]
      headers: [entry.settings.headers]

exclude:
  '{otel,data}.cline.bot': telemetry and feature flags
  models.dev: the model catalogue
env:
  CLINE_TELEMETRY_DISABLED: '1'
  CLINE_NO_AUTO_UPDATE: '1'
  CLINE_DISABLE_CLINE_PASS_NOTICE: '1'
  # Otherwise it starts a daemon to hold its sessions.
  CLINE_SESSION_BACKEND_MODE: local

files:
  .cline/data/settings/global-settings.json: { telemetryOptOut: true }
  .cline/rules/sbx.md: '{briefing}'
copyIn:
  .cline/data/settings/global-settings.json: settings
  .cline/{rules,skills,workflows,agents}: your rules, skills, workflows and agents
  Documents/Cline/{Rules,Workflows}: the rules and workflows of its editor extension
  .agents/{AGENTS.md,skills}: instructions and skills
setup:
  movedBy: { .cline: $CLINE_DIR }
  servers: { .cline/data/settings/cline_mcp_settings.json: [mcpServers] }
  plugins: [.cline/plugins, .cline/hooks, .agents/plugins, Documents/Cline/Hooks, Documents/Cline/Plugins]
  variablePrefixes: [CLINE_]
hostRun:
  .cline: Cline takes hooks, plugins, agents and scheduled tasks from it
  .clinerules/hooks: Cline runs these hooks

yolo: { byDefault: always }
arguments:
  # It asks only if your settings tell it to. Its own --yolo would also take tools away.
  yolo: [--auto-approve=true]
  # Without --act, a task goes on until the model calls submit_and_exit.
  headless: [--act, '{prompt}']
  acp: [--acp]
  bare: [auth, config, connect, dashboard, doctor, history, h, hook, hub, kanban, mcp, plugin, schedule, skill, update, version]
