# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: goose
title: Goose
testedWith: 1.50.0
command: goose
install:
  # Despite its name, this package holds the whole CLI.
  - { npm: '@aaif/goose-acp', binary: ['@aaif/goose-binary-linux-{arch}/bin/goose'] }
  - path: ~/.local/bin/goose

providers: [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, mistral, ollama, lmstudio]
singleProvider: true
dialects:
  all: { env: { GOOSE_PROVIDER: '{id}', GOOSE_MODEL: '{model}' } }
providerSetup:
  anthropic: { env: { ANTHROPIC_HOST: '{root}' } }
  openai: { env: { OPENAI_BASE_URL: '{baseUrl}' } }
  gemini: { keyAs: GOOGLE_API_KEY, env: { GOOGLE_HOST: '{root}' } }
  ollama: { env: { OLLAMA_HOST: '{root}' } }
  lmstudio: { keyAs: LMSTUDIO_API_KEY, env: { LMSTUDIO_HOST: '{root}' } }
model: { from: [GOOSE_MODEL] }
routes:
  files:
    - /etc/goose/config.yaml
    - [$GOOSE_PATH_ROOT/config/config.yaml, $XDG_CONFIG_HOME/goose/config.yaml, ~/.config/goose/config.yaml]
    - [$GOOSE_PATH_ROOT/config/secrets.yaml, $XDG_CONFIG_HOME/goose/secrets.yaml, ~/.config/goose/secrets.yaml]
  names: { google: gemini, custom_deepseek: deepseek }
  choices:
    - provider: [$GOOSE_PROVIDER, active_provider, GOOSE_PROVIDER]
      model: [$GOOSE_MODEL, 'providers.{provider}.model', GOOSE_MODEL]
      baseUrl: ['${PROVIDER}_HOST', '${PROVIDER}_BASE_URL', '{PROVIDER}_BASE_URL', '{PROVIDER}_HOST']
      path: ['${PROVIDER}_BASE_PATH', '{PROVIDER}_BASE_PATH']
      key: ['${PROVIDER}_API_KEY', '{PROVIDER}_API_KEY']
      headers: ['${PROVIDER}_CUSTOM_HEADERS', '{PROVIDER}_CUSTOM_HEADERS']
      omit: [OPENAI_HOST, OPENAI_BASE_PATH]

exclude:
  us.i.posthog.com: usage statistics
env:
  GOOSE_TELEMETRY_OFF: '1'
  GOOSE_DISABLE_KEYRING: '1'
passEnv: [GOOSE_MODE, GOOSE_CONTEXT_LIMIT, GOOSE_MAX_TURNS, GOOSE_TEMPERATURE]

files:
  # Without this file, the first start runs its set-up.
  .config/goose/config.yaml: { GOOSE_TELEMETRY_ENABLED: false }
  .config/goose/.goosehints: '{briefing}'
copyIn:
  .config/goose/{.goosehints,AGENTS.md,prompts}: instructions
  .config/goose/{config.yaml,permission.yaml,settings.json}: settings
  .config/goose/{recipes,skills}: your recipes and skills
  .agents/{skills,agents,recipes}: skills, subagents and recipes that agents share
setup:
  movedBy: { .config/goose: $XDG_CONFIG_HOME/goose }
  servers: { .config/goose/config.yaml: [extensions] }
  plugins: [.agents/plugins]
  pluginServers: { .agents/plugins/*/.mcp.json: [mcpServers.*] }
  imports: [.config/goose/.goosehints]
  variablePrefixes: [GOOSE_]
readOnly:
  /etc/goose: your organisation's managed settings
hostRun:
  .agents/plugins: Goose runs the hooks and MCP servers of these plugins
  .config/goose/{settings.json,settings.local.json}: they turn Goose's plugins on
  '{.goose,.agents}/recipes': a Goose recipe can start programs

# It asks only if your settings tell it to.
yolo: { env: { GOOSE_MODE: auto }, byDefault: always }
arguments:
  headless: [run, --text, '{prompt}']
  acp: [acp]
  resume: [session, --resume]
