# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: qwen
aliases: [qwen-code]
title: Qwen Code
testedWith: 0.24.4
command: qwen
install:
  - { npm: '@qwen-code/qwen-code', node: '22' }

providers: [dashscope, openrouter, openai, anthropic, gemini, deepseek, moonshot, xai, ollama, lmstudio]
singleProvider: true
vendorProviders:
  dashscope: { title: Alibaba Model Studio, baseUrl: https://dashscope.aliyuncs.com/compatible-mode/v1, dialect: openai-chat, key: DASHSCOPE_API_KEY }
dialects:
  all: { files: { .qwen/settings.json: { model: { name: '{model}' } } } }
  openai-chat: { keyAs: OPENAI_API_KEY, env: { OPENAI_BASE_URL: '{baseUrl}' }, arguments: [--auth-type=openai] }
  anthropic: { env: { ANTHROPIC_BASE_URL: '{root}' }, arguments: [--auth-type=anthropic] }
  gemini: { env: { GOOGLE_GEMINI_BASE_URL: '{root}' }, arguments: [--auth-type=gemini] }
model: { from: [OPENAI_MODEL, QWEN_MODEL, ANTHROPIC_MODEL, GEMINI_MODEL] }
routes:
  files:
    - ~/.env
    - [$QWEN_HOME/.env, ~/.qwen/.env]
    - [$QWEN_HOME/settings.json, ~/.qwen/settings.json]
    - /etc/qwen-code/settings.json
  variablesAt: env
  choices:
    - entries: ['modelProviders.{security.auth.selectedType}', modelProviders.*]
      match: { id: model.name, baseUrl: model.baseUrl }
      provider: [security.auth.selectedType]
      model: [entry.id, '${PROVIDER}_MODEL', $QWEN_MODEL, model.name]
      baseUrl: [entry.baseUrl, '${PROVIDER}_BASE_URL', security.auth.baseUrl]
      keyName: [entry.envKey]
      key: ['${PROVIDER}_API_KEY', security.auth.apiKey]
      headers: [entry.generationConfig.customHeaders, model.generationConfig.customHeaders]
      omit: [modelProviders, security.auth]
      keepsEntry: true
  gateways:
    - { variable: OPENAI_BASE_URL, replaces: openai }

exclude:
  '*.rum.aliyuncs.com': usage statistics
env:
  QWEN_USAGE_STATISTICS_ENABLED: 'false'
  QWEN_CODE_DISABLE_PRECONNECT: '1'
  # Its own sandbox needs a container engine, and it warns of --yolo without one.
  QWEN_SANDBOX: 'false'
  QWEN_CODE_SUPPRESS_YOLO_WARNING: '1'

files:
  # The update check goes to the npm registry.
  .qwen/settings.json: { general: { enableAutoUpdate: false } }
  .qwen/QWEN.md: '{briefing}'
copyIn:
  .qwen/{QWEN.md,rules,output-language.md,output-styles}: instructions
  .qwen/settings.json: settings
  .qwen/{commands,skills,agents}: your commands, skills and subagents
  .agents/skills: skills
setup:
  movedBy: { .qwen: $QWEN_HOME }
  servers: { .qwen/settings.json: [mcpServers] }
  serverLogins: { .qwen/mcp-oauth-tokens.json: ['*'] }
  commands: { .qwen/settings.json: [hooks.*.*.hooks.*.command, ui.statusLine.command] }
  plugins: [.qwen/extensions]
  pluginServers: { .qwen/extensions/*/qwen-extension.json: [mcpServers.*] }
  imports: [.qwen/QWEN.md]
  variablePrefixes: [QWEN_]
  projectSettings: [.qwen]
readOnly:
  /etc/qwen-code: your organisation's managed settings
macosPaths: { /etc/qwen-code: /Library/Application Support/QwenCode }
hostRun:
  .qwen: Qwen Code takes hooks, MCP servers, commands and variables from it
  .mcp.json: Qwen Code starts these MCP servers
  .lsp.json: Qwen Code starts these language servers

arguments:
  yolo: [--yolo]
  headless: [-p, '{prompt}']
  acp: [--acp, --experimental-acp]
  resume: [--continue]
  pathOptions: [--include-directories]
  noYolo: [--approval-mode]
  bare: [auth, board, channel, extensions, hooks, mcp, review, sandbox, serve, sessions, update]
