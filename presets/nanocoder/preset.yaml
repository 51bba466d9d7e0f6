# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: nanocoder
title: Nanocoder
testedWith: 1.30.0
command: nanocoder
install:
  - { npm: '@nanocollective/nanocoder', node: '22' }

providers: [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, mistral, together, ollama, lmstudio]
singleProvider: true
dialects:
  all: { keyAs: NANOCODER_KEY, arguments: [--provider, '{id}'] }
  openai-chat:
    env: { NANOCODER_PROVIDERS: '[{"name":"{id}","baseUrl":"{baseUrl}","apiKey":"$NANOCODER_KEY","models":["{model}"]}]' }
  anthropic:
    env: { NANOCODER_PROVIDERS: '[{"name":"{id}","sdkProvider":"anthropic","baseUrl":"{baseUrl}","apiKey":"$NANOCODER_KEY","models":["{model}"]}]' }
  # Its client for Gemini takes no other address.
  gemini:
    env: { NANOCODER_PROVIDERS: '[{"name":"{id}","sdkProvider":"google","apiKey":"$NANOCODER_KEY","models":["{model}"]}]' }
routes:
  files:
    - [$NANOCODER_CONFIG_DIR/agents.config.json, $XDG_CONFIG_HOME/nanocoder/agents.config.json, ~/.config/nanocoder/agents.config.json]
    - [$NANOCODER_CONFIG_DIR/nanocoder-preferences.json, $XDG_CONFIG_HOME/nanocoder/nanocoder-preferences.json, ~/.config/nanocoder/nanocoder-preferences.json]
    - $NANOCODER_PROVIDERS_FILE
  names: { openai-compatible: openai, google: gemini }
  choices:
    - entries: [nanocoder.providers, providers]
      match: { name: lastProvider }
      orFirstWith: {}
      provider: [entry.sdkProvider]
      defaultProvider: openai-compatible
      model: ['providerModels.{entry.name}', entry.models.0]
      baseUrl: [entry.baseUrl]
      key: [entry.apiKey]
      headers: [entry.headers]
      omit: [nanocoder.providers, providers]
  # sbx does not read this list, and so stops if it is set.
  gateways: [{ variable: NANOCODER_PROVIDERS }]

exclude:
  models.dev: the model catalogue

files:
  .config/nanocoder/nanocoder-preferences.json: { trustedDirectories: ['{cwd}'] }
  .config/nanocoder/agents.config.json: { nanocoder: { systemPrompt: { mode: append, file: '{inside}/briefing.md' } } }
copyIn:
  .config/nanocoder/{agents.config.json,nanocoder-preferences.json}: settings
  .config/nanocoder/{agents,commands,skills,tools}: your agents, commands, skills and tools
setup:
  movedBy: { .config/nanocoder: $XDG_CONFIG_HOME/nanocoder }
  servers: { .config/nanocoder/.mcp.json: [mcpServers] }
  variablePrefixes: [NANOCODER_]
hostRun:
  '{agents.config.json,nanocoder-preferences.json}': they can lift Nanocoder's permissions and redirect its model
  # Not the whole folder: Nanocoder keeps its tasks and checkpoints there.
  .nanocoder/{agents,commands,skills,tools}: Nanocoder runs these tools, some on a schedule

test:
  asksRegistry: its update check, on the full screen
  writes: { .nanocoder: its list of tasks }
arguments:
  yolo: [--mode=yolo]
  headless: [run, '{prompt}']
  acp: [--acp]
  resume: [--continue]
  bare: [daemon, copilot, codex]
