# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: gemini
aliases: [gemini-cli]
title: Gemini CLI
testedWith: 0.72.0
command: gemini
install:
  - { npm: '@google/gemini-cli', node: '20' }

# It speaks only Gemini's protocol, which no local server does.
providers: [gemini]
singleProvider: true
ownProviders: { gemini: { env: { GOOGLE_GEMINI_BASE_URL: '{root}' } } }
model: { env: { GEMINI_MODEL: '{model}' } }
clouds:
  vertex:
    project: [GOOGLE_CLOUD_PROJECT, GOOGLE_CLOUD_PROJECT_ID]
    region: [GOOGLE_CLOUD_LOCATION]
    endpoint: [GOOGLE_VERTEX_BASE_URL]
    keys: [GOOGLE_API_KEY]
    env: { GOOGLE_GENAI_USE_VERTEXAI: 'true' }
    files: { .gemini/settings.json: { security: { auth: { selectedType: vertex-ai } } } }
routes:
  files:
    - [$GEMINI_CLI_HOME/.env, ~/.env]
    - [$GEMINI_CLI_HOME/.gemini/.env, ~/.gemini/.env]
    - [$GEMINI_CLI_HOME/.gemini/settings.json, ~/.gemini/settings.json]
    - /etc/gemini-cli/settings.json
  selectedAt: [security.auth.selectedType]
  names: { vertex-ai: vertex, compute-default-credentials: vertex, gateway: private-gateway }
  gateways:
    - { variable: GOOGLE_GEMINI_BASE_URL, replaces: gemini, headersVariable: GEMINI_CLI_CUSTOM_HEADERS, headerSeparator: comma }
  switches: { GOOGLE_GENAI_USE_VERTEXAI: vertex }

exclude:
  play.googleapis.com: usage statistics
env:
  # Without it, --yolo is refused in a folder that was never trusted.
  GEMINI_CLI_TRUST_WORKSPACE: 'true'
  # Its own sandbox needs a container engine. The variable wins over a project's settings.
  GEMINI_SANDBOX: 'false'
passEnv: [GEMINI_MODEL]

files:
  .gemini/settings.json:
    # The update check goes to the npm registry.
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false }
    privacy: { usageStatisticsEnabled: false }
    # A project that turns toolSandboxing back on makes every shell command fail.
    security: { auth: { selectedType: gemini-api-key }, toolSandboxing: false }
  .gemini/GEMINI.md: '{briefing}'
copyIn:
  .gemini/GEMINI.md: instructions
  .gemini/{settings.json,keybindings.json,policies}: settings
  .gemini/{commands,skills,agents}: your commands, skills and subagents
  .agents/skills: skills
setup:
  movedBy: { .gemini: $GEMINI_CLI_HOME/.gemini }
  servers: { .gemini/settings.json: [mcpServers] }
  serverLogins: { .gemini/mcp-oauth-tokens.json: ['*'] }
  commands: { .gemini/settings.json: [hooks.*.*.hooks.*.command] }
  plugins: [.gemini/extensions]
  pluginServers: { .gemini/extensions/*/gemini-extension.json: [mcpServers.*] }
  imports: [.gemini/GEMINI.md]
  variablePrefixes: [GEMINI_]
  projectSettings: [.gemini]
macosPaths: { /etc/gemini-cli: /Library/Application Support/GeminiCli }
readOnly:
  /etc/gemini-cli: your organisation's managed settings
hostRun:
  .gemini: Gemini CLI takes hooks, MCP servers, commands and variables from it in a trusted folder

arguments:
  yolo: [--yolo]
  headless: [-p, '{prompt}']
  acp: [--acp, --experimental-acp]
  resume: [--resume, latest]
  pathOptions: [--include-directories]
  bare: [mcp, extensions, extension, skills, skill, hooks, hook, gemma, models]
