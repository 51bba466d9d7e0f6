# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: crush
title: Crush
testedWith: 0.46.1
command: crush
install:
  # The npm package is a wrapper. Its binary comes from a GitHub release, checked against a digest.
  - npm: '@charmland/crush'
    version: 0.96.1
    binary: [./bin/crush]
    download:
      GET github.com/charmbracelet/crush/releases/download/*: the release archive
      release-assets.githubusercontent.com: where GitHub keeps it
      objects.githubusercontent.com: where GitHub kept older releases
  - path: ~/go/bin/crush

# Hyper needs a newer Crush than the tested one.
providers: [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, huggingface, zai, minimax, vercel, kimi, hyper, bedrock, copilot, ollama, lmstudio]
providerSetup:
  vercel: { keyAs: VERCEL_API_KEY }
  hyper: { allow: { GET hyper.charm.land/v1/credits: your balance } }
  kimi: { keyAs: KIMI_CODING_API_KEY }
dialects:
  local:
    files:
      .local/share/crush/crush.json:
        providers:
          # Without a context window Crush summarises without end.
          local: { base_url: '{baseUrl}', models: [{ id: '{model}', name: '{model}', context_window: 32000 }] }
        models:
          large: { provider: local, model: '{model}' }
          small: { provider: local, model: '{model}' }
ownProviders:
  '{anthropic,gemini}': { files: { .local/share/crush/crush.json: { providers: { '{id}': { base_url: '{root}' } } } } }
  '*': { files: { .local/share/crush/crush.json: { providers: { '{id}': { base_url: '{baseUrl}' } } } } }
model:
  files: { .local/share/crush/crush.json: { models: { large: { provider: '{id}', model: '{model}' } } } }
  unlisted:
    files:
      .local/share/crush/crush.json:
        providers: { '{id}': { models: [{ id: '{model}', name: '{model}', context_window: 128000, default_max_tokens: 16000 }] } }
        models: { small: { provider: '{id}', model: '{model}' } }
logins:
  copilot:
    only: true
    arguments: [login, copilot]
    file: .local/share/crush/crush.json
    fields: [providers.copilot]
    oauth:
      exchangeHeaders: { user-agent: GitHubCopilotChat/0.32.4, editor-version: vscode/1.105.1, editor-plugin-version: copilot-chat/0.32.4, copilot-integration-id: vscode-chat }
      at: { access: providers.copilot.oauth.access_token, refresh: providers.copilot.oauth.refresh_token, expiresSeconds: providers.copilot.oauth.expires_at }
clouds:
  azure: { endpoint: [AZURE_OPENAI_API_ENDPOINT], keys: [AZURE_OPENAI_API_KEY], passEnv: [AZURE_OPENAI_API_VERSION] }
  vertex: { project: [VERTEXAI_PROJECT], region: [VERTEXAI_LOCATION] }
  # Newer releases ignore AWS_REGION.
  bedrock: { fixedRegions: [us-east-1, eu-west-1] }
routes:
  files:
    - /etc/crush/crush.json
    - [$CRUSH_GLOBAL_CONFIG/crush.json, $XDG_CONFIG_HOME/crush/crush.json, ~/.config/crush/crush.json]
    # Crush keeps the model that you picked here.
    - [$CRUSH_GLOBAL_DATA/crush.json, $XDG_DATA_HOME/crush/crush.json, ~/.local/share/crush/crush.json]
  options: { selectByModel: [-m, --model] }
  selectedAt: [models.large.provider, models.small.provider]
  names: { vertexai: vertex, kimi-coding: kimi, bedrock: bedrock, bedrock-europe: bedrock }
  gateways:
    - { field: providers.*.base_url, keyAt: api_key, headersAt: extra_headers, companionFields: [models], writeTo: .local/share/crush/crush.json }
    - { variable: ANTHROPIC_API_ENDPOINT, replaces: anthropic }
    - { variable: OPENAI_API_ENDPOINT, replaces: openai }
    - { variable: GEMINI_API_ENDPOINT, replaces: gemini }
  switches: { AZURE_OPENAI_API_ENDPOINT: azure, VERTEXAI_PROJECT: vertex }

exclude:
  '*.charm.land': usage metrics and the model catalogue
  catwalk.charm.sh: the model catalogue in older releases
  api.github.com: release check, which has no switch
quirks: [do-not-track]
env:
  CRUSH_DISABLE_METRICS: '1'
  CRUSH_DISABLE_PROVIDER_AUTO_UPDATE: '1'

files:
  .local/share/crush/crush.json: { options: { context_paths: ['{inside}/briefing.md'] } }
  # Without it, the first start asks to initialise the project.
  .crush-data{project}/init: ''
copyIn:
  .config/crush/{crush.json,crushrc}: settings
  .config/crush/CRUSH.md: instructions
  .config/AGENTS.md: instructions
  .config/crush/{skills,commands}: skills and commands
  .crush/commands: commands
  .config/agents/skills: skills
readOnly:
  /etc/crush/crush.json: settings for the whole machine
setup:
  movedBy: { .config/crush: $XDG_CONFIG_HOME/crush }
  servers: { .config/crush/crush.json: [mcp] }
  pluginSources: { .config/crush/crush.json: [options.context_paths, options.skills_paths] }
  # Crush reads a project's commands from its data folder, which is moved.
  projectLinks: { '.crush-data{project}/commands': .crush/commands }
  variablePrefixes: [CRUSH_]
hostRun:
  crush.json: Crush runs its commands and MCP servers without asking
  .crush.json: Crush runs its commands and MCP servers without asking
  .crush/crush.json: Crush runs its commands and MCP servers without asking
  crushrc: Crush runs it as a shell script
  .crushrc: Crush runs it as a shell script

yolo: { byDefault: headless }
arguments:
  # Keeps the session database out of the project.
  always: [--data-dir, '{home}/.crush-data{project}']
  yolo: [--yolo]
  headless: [run, --quiet, '{prompt}']
  valueOptions: [--cwd, -c, --data-dir, -D]
  noYolo: [run, r, dirs, logs, login, auth, logout, signout, models, projects, schema, server, stats, session, sessions, s, update-providers, completion, help]
