# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: continue
aliases: [cn]
title: Continue CLI
testedWith: 1.5.47
command: cn
install:
  - npm: '@continuedev/cli'

providers: [anthropic, openrouter, openai, gemini, groq, xai, deepseek, cerebras, mistral, ollama, lmstudio]
singleProvider: true
dialects:
  all:
    # Given ANTHROPIC_API_KEY, it would rewrite its config with models of its own choice.
    keyAs: CONTINUE_MODEL_KEY
    env: { CONTINUE_MODEL_PROVIDER: '{id}', CONTINUE_MODEL_NAME: '{model}', CONTINUE_MODEL_URL: '{baseUrl}/' }
providerSetup:
  # Its Gemini client ignores the entry's address.
  gemini: { env: { GOOGLE_GEMINI_BASE_URL: '{root}' } }
routes:
  files:
    - [$CONTINUE_GLOBAL_DIR/.env, ~/.continue/.env]
    - [$CONTINUE_GLOBAL_DIR/index/globalContext.json, ~/.continue/index/globalContext.json]
    - [$CONTINUE_GLOBAL_DIR/config.yaml, ~/.continue/config.yaml]
  names: { xAI: xai }
  choices:
    - entries: [models]
      match: { name: cliSelectedModel }
      orFirstWith: { roles: chat }
      provider: [entry.provider]
      model: [entry.model]
      baseUrl: [entry.apiBase]
      key: [entry.apiKey]
      headers: [entry.requestOptions.headers]
      omit: [models]

exclude:
  api.continue.dev: the update check, which has no switch, and the hub
env:
  CONTINUE_CLI_ENABLE_TELEMETRY: '0'
  CONTINUE_METRICS_ENABLED: '0'

files:
  .continue/.onboarding_complete: ''
  .continue/config.yaml:
    name: sbx
    version: 1.0.0
    schema: v1
    models:
      - name: ${{ secrets.CONTINUE_MODEL_NAME }}
        model: ${{ secrets.CONTINUE_MODEL_NAME }}
        provider: ${{ secrets.CONTINUE_MODEL_PROVIDER }}
        apiBase: ${{ secrets.CONTINUE_MODEL_URL }}
        apiKey: ${{ secrets.CONTINUE_MODEL_KEY }}
  .continue/rules/sbx.md: '{briefing}'
copyIn:
  .continue/{config.yaml,permissions.yaml,settings.json}: settings
  .continue/{rules,skills}: your rules and skills
setup:
  movedBy: { .continue: $CONTINUE_GLOBAL_DIR }
  servers: { .continue/config.yaml: [mcpServers] }
  commands: { .continue/settings.json: [hooks.*.*.hooks.*.command] }
  variablePrefixes: [CONTINUE_]
  projectSettings: [.continue]
hostRun:
  .continue: Continue takes hooks, MCP servers, agents and an install script from it
  .claude/{settings.json,settings.local.json}: Continue reads their hooks

yolo: { byDefault: headless }
arguments:
  yolo: [--auto]
  noYolo: [--readonly]
  headless: [-p, '{prompt}']
  resume: [--resume]
  pathOptions: [--config]
  bare: [ls, checks, review]
