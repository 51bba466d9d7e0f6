# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: kimi
aliases: [kimi-code]
title: Kimi Code
testedWith: 2.1.0
command: kimi
install:
  - { npm: '@moonshot-ai/kimi-code', node: '22.19' }
  - path: ~/.kimi-code/bin/kimi

providers: [kimi, moonshot, openrouter, openai, anthropic, deepseek, ollama, lmstudio]
singleProvider: true
dialects:
  all:
    keyAs: KIMI_MODEL_API_KEY
    env: { KIMI_MODEL_NAME: '{model}', KIMI_MODEL_BASE_URL: '{baseUrl}' }
    exclude: { api.kimi.com: remote settings }
  openai-chat: { env: { KIMI_MODEL_PROVIDER_TYPE: openai } }
  anthropic: { env: { KIMI_MODEL_PROVIDER_TYPE: anthropic, KIMI_MODEL_BASE_URL: '{root}' } }
providerSetup:
  '{kimi,moonshot}': { env: { KIMI_MODEL_PROVIDER_TYPE: kimi } }
  kimi: { defaultModel: kimi-for-coding }
model: { from: [KIMI_MODEL_NAME] }
routes:
  files: [[$KIMI_CODE_HOME/config.toml, ~/.kimi-code/config.toml]]
  # Its protocol "kimi" leads to Moonshot unless an address is given.
  names: { kimi: moonshot }
  choices:
    - model: [$KIMI_MODEL_NAME]
      provider: [$KIMI_MODEL_PROVIDER_TYPE]
      defaultProvider: kimi
      baseUrl: [$KIMI_MODEL_BASE_URL]
      key: [$KIMI_MODEL_API_KEY]
      headers: [$KIMI_CODE_CUSTOM_HEADERS]
      omit: [default_model, secondary_model, models, providers]
    - entries: [models]
      match: { key: default_model }
      model: [entry.model]
      provider: ['providers.{entry.provider}.type']
      baseUrl: [entry.base_url, 'providers.{entry.provider}.base_url', 'providers.{entry.provider}.env.{PROVIDER}_BASE_URL']
      keyName: ['providers.{entry.provider}.api_key_env']
      key: ['providers.{entry.provider}.api_key', 'providers.{entry.provider}.env.{PROVIDER}_API_KEY']
      headers: ['providers.{entry.provider}.custom_headers']
      carry:
        KIMI_MODEL_MAX_CONTEXT_SIZE: [entry.overrides.max_context_size, entry.max_context_size]
        KIMI_MODEL_MAX_OUTPUT_SIZE: [entry.overrides.max_output_size, entry.max_output_size]
        KIMI_MODEL_CAPABILITIES: [entry.overrides.capabilities, entry.capabilities]
      omit: [default_model, secondary_model, models, providers]

programs: { rg: 'ripgrep, for its search tools' }
exclude:
  '{code,cdn,telemetry-logs}.kimi.com': updates, tips, downloads and telemetry
  POST api.kimi.com/coding/v1/{client_configs,resource_configs}: remote settings
env:
  KIMI_DISABLE_TELEMETRY: '1'
  KIMI_CODE_NO_AUTO_UPDATE: '1'
passEnv: [KIMI_MODEL_MAX_CONTEXT_SIZE, KIMI_MODEL_MAX_OUTPUT_SIZE, KIMI_MODEL_CAPABILITIES, KIMI_MODEL_THINKING_EFFORT]

files:
  .kimi-code/AGENTS.md: '{briefing}'
  .kimi-code/workspace-trust/wd_{cwdSlug}_{cwdHash}: { root: '{cwd}', trustedAt: 0 }
copyIn:
  .kimi-code/{AGENTS.md,SYSTEM.md}: instructions
  .kimi-code/{config.toml,tui.toml,themes,plugins/installed.json}: settings
  .kimi-code/{skills,agents}: your skills and subagents
  .agents/{AGENTS.md,skills,agents}: instructions, skills and subagents that agents share
setup:
  movedBy: { .kimi-code: $KIMI_CODE_HOME }
  servers: { .kimi-code/mcp.json: [mcpServers] }
  serverLogins: { .kimi-code/credentials/mcp: ['*'] }
  tokenVariablesAt: [bearerTokenEnvVar]
  commands: { .kimi-code/config.toml: [hooks.*.command] }
  plugins: [.kimi-code/plugins/managed]
  variablePrefixes: [KIMI_CODE_]
hostRun:
  '{.mcp.json,.kimi-code/mcp.json}': Kimi Code starts these MCP servers in a trusted folder
  .kimi-code/local.toml: it adds folders to Kimi Code's workspace

yolo: { byDefault: headless }
arguments:
  # Its own --yolo still asks about risky steps. It rejects --auto beside that, or a prompt.
  yolo: [--auto]
  noYolo: [-p, --prompt, -y, --yolo]
  headless: [-p, '{prompt}']
  acp: [acp]
  resume: [--continue]
  pathOptions: [--add-dir, --skills-dir, --agent-file]
  bare: [acp, doctor, export, fork, login, migrate, provider, session, update, upgrade, vis, web]
