# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: claude-code
aliases: [claude]
title: Claude Code
testedWith: 2.1.358
command: claude
install:
  # With install scripts off, bin/claude.exe is a text stub and the program is in the platform's package.
  - npm: '@anthropic-ai/claude-code'
    binary: [./bin/claude.exe, '@anthropic-ai/claude-code-linux-{arch}/claude', '@anthropic-ai/claude-code-linux-{arch}-musl/claude']
  - path: ~/.local/bin/claude

providers: [anthropic, bedrock, ollama, lmstudio]
singleProvider: true
providerSetup:
  anthropic:
    keys: [CLAUDE_CODE_OAUTH_TOKEN, ANTHROPIC_AUTH_TOKEN]
    allow:
      GET api.anthropic.com/api/claude_code/settings: your organisation's settings
      GET api.anthropic.com/api/claude_code/policy_limits: your organisation's policy
      GET api.anthropic.com/api/oauth/profile: a subscriber's profile
      GET api.anthropic.com/api/oauth/claude_cli/roles: a subscriber's role
      GET api.anthropic.com/api/oauth/usage: a subscriber's usage
      GET,HEAD api.anthropic.com/api/hello: connectivity check
      GET api.anthropic.com/api/web/domain_info: WebFetch's check of a domain
  bedrock:
    env: { CLAUDE_CODE_USE_BEDROCK: '1' }
    allow: { 'GET bedrock.{region}.amazonaws.com/inference-profiles*': finds the models }
dialects:
  local: { keyAs: ANTHROPIC_AUTH_TOKEN, env: { ANTHROPIC_BASE_URL: '{origin}', ANTHROPIC_MODEL: '{model}', ANTHROPIC_DEFAULT_HAIKU_MODEL: '{model}' } }
ownProviders: { anthropic: { env: { ANTHROPIC_BASE_URL: '{root}' } } }
model: { arguments: [--model, '{model}'] }
logins:
  anthropic:
    atStart: true
    arguments: [auth, login]
    allow: { GET platform.claude.com/v1/oauth/hello: connectivity check }
    refresh: { POST platform.claude.com/v1/oauth/token/revoke: ends the login }
    file: .claude/.credentials.json
    fields: [claudeAiOauth]
    oauth:
      clientId: 9d1c250a-e61b-44d9-88ed-5944d1962f5e
      refuse: { https://api.anthropic.com/api/oauth/claude_cli/create_api_key: 'For a Console account, set ANTHROPIC_API_KEY instead.' }
      at: { access: claudeAiOauth.accessToken, refresh: claudeAiOauth.refreshToken, expiresMs: claudeAiOauth.expiresAt }
      omit: [claudeAiOauth.refreshTokenExpiresAt]
clouds:
  '{azure,vertex,bedrock,bedrock-mantle}': { passEnv: [ANTHROPIC_DEFAULT_OPUS_MODEL, ANTHROPIC_DEFAULT_SONNET_MODEL, ANTHROPIC_DEFAULT_HAIKU_MODEL, ANTHROPIC_SMALL_FAST_MODEL] }
  azure:
    resource: [ANTHROPIC_FOUNDRY_RESOURCE]
    endpoint: [ANTHROPIC_FOUNDRY_BASE_URL]
    addresses: ['https://{resource}.services.ai.azure.com']
    keys: [ANTHROPIC_FOUNDRY_API_KEY]
    tokens: [ANTHROPIC_FOUNDRY_AUTH_TOKEN]
    env: { CLAUDE_CODE_USE_FOUNDRY: '1' }
  vertex:
    project: [ANTHROPIC_VERTEX_PROJECT_ID, GCLOUD_PROJECT, GOOGLE_CLOUD_PROJECT]
    region: [CLOUD_ML_REGION, VERTEX_REGION_CLAUDE_*]
    defaultRegions: [us-east5]
    endpoint: [ANTHROPIC_VERTEX_BASE_URL]
    env: { CLAUDE_CODE_USE_VERTEX: '1' }
    omit: [gcpAuthRefresh]
  '{bedrock,bedrock-mantle}':
    region: [AWS_REGION, AWS_DEFAULT_REGION, ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION]
    command: [awsCredentialExport]
    omit: [awsAuthRefresh]
  bedrock-mantle: { endpoint: [ANTHROPIC_BEDROCK_MANTLE_BASE_URL], env: { CLAUDE_CODE_USE_MANTLE: '1' } }
routes:
  files: [[$CLAUDE_CONFIG_DIR/settings.json, ~/.claude/settings.json], /etc/claude-code/managed-settings.json]
  variablesAt: env
  options: { settings: [--settings] }
  gateways:
    - variable: ANTHROPIC_BASE_URL
      replaces: anthropic
      keys: [ANTHROPIC_AUTH_TOKEN, ANTHROPIC_API_KEY]
      keyCommandAt: apiKeyHelper
      writeTo: .claude/settings.json
      headersVariable: ANTHROPIC_CUSTOM_HEADERS
      companions: [ANTHROPIC_DEFAULT_OPUS_MODEL, ANTHROPIC_DEFAULT_SONNET_MODEL, ANTHROPIC_DEFAULT_HAIKU_MODEL, ANTHROPIC_SMALL_FAST_MODEL, CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS]
    - { variable: ANTHROPIC_BEDROCK_BASE_URL, replaces: bedrock }
  switches:
    CLAUDE_CODE_USE_BEDROCK: bedrock
    CLAUDE_CODE_USE_MANTLE: bedrock-mantle
    CLAUDE_CODE_USE_VERTEX: vertex
    CLAUDE_CODE_USE_FOUNDRY: azure
    CLAUDE_CODE_USE_ANTHROPIC_AWS: anthropic-aws
    CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: anthropic-google
    CLAUDE_CODE_USE_GATEWAY: private-gateway

exclude:
  api.anthropic.com/api/{event_logging/*,claude_code/organizations/metrics_enabled}: telemetry
  api.anthropic.com/api/eval/*: feature flags
  api.anthropic.com/api/{claude_cli/bootstrap,claude_code_*}: start-up settings that are not needed
  api.anthropic.com/api/directory/*: the connector directory
  api.anthropic.com/v1/mcp_servers: connectors, which reach your other accounts
  mcp-proxy.anthropic.com: connectors, which reach your other accounts
  statsig.anthropic.com: telemetry in older releases
  '{http-intake.logs.us5.datadoghq.com,browser-intake-us5-datadoghq.com}': telemetry
  downloads.claude.ai: updates and the plugin marketplace
env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1'
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1'
  IS_SANDBOX: '1' # Without it, root may not skip permissions.
# prettier-ignore
passEnv: [
  ANTHROPIC_MODEL, MAX_THINKING_TOKENS, CLAUDE_CODE_MAX_OUTPUT_TOKENS, CLAUDE_CODE_EFFORT_LEVEL, CLAUDE_CODE_SUBAGENT_MODEL, BASH_DEFAULT_TIMEOUT_MS,
  BASH_MAX_TIMEOUT_MS, MCP_TIMEOUT, MCP_TOOL_TIMEOUT, MAX_MCP_OUTPUT_TOKENS,
  # The Agent SDK sets these. Without the events, a turn never ends for it.
  CLAUDE_CODE_ENTRYPOINT, CLAUDE_AGENT_SDK_VERSION, CLAUDE_AGENT_SDK_CLIENT_APP, CLAUDE_AGENT_SDK_DISABLE_BUILTIN_AGENTS,
  CLAUDE_AGENT_SDK_DISABLE_MCP_MANIFESTS, CLAUDE_AGENT_SDK_MCP_NO_PREFIX, CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS, CLAUDE_CODE_EMIT_STARTUP_TIMING,
  CLAUDE_CODE_EMIT_STOP_HOOK_EVENTS, CLAUDE_CODE_EMIT_TOOL_USE_SUMMARIES, CLAUDE_CODE_EMIT_USER_PROMPT_SUBMIT_HOOK_EVENTS,
  CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING, CLAUDE_CODE_QUESTION_EXTENDED, CLAUDE_CODE_QUESTION_OPTIONAL_DESCRIPTIONS,
  CLAUDE_CODE_QUESTION_PREVIEW_FORMAT, CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT, CLAUDE_CODE_SDK_READS_SESSION_STATE,
  CLAUDE_CODE_SDK_READS_STARTUP_MARKS ]

files:
  .claude.json:
    hasCompletedOnboarding: true
    customApiKeyResponses: { approved: ['{keyTail}'] }
    projects: { '{project}': { hasTrustDialogAccepted: true }, '{cwd}': { hasTrustDialogAccepted: true } }
  .claude/settings.json: { skipDangerousModePermissionPrompt: true }
  .claude/rules/sbx.md: '{briefing}'
copyIn:
  .claude/{CLAUDE.md,rules}: instructions
  .claude/{settings.json,keybindings.json}: settings
  .claude/hooks: scripts that the settings name
  .claude/{skills,agents,commands,output-styles}: your skills, subagents, commands and output styles
  .claude/plugins/{installed_plugins.json,known_marketplaces.json}: which plugins you have
setup:
  movedBy: { .claude: $CLAUDE_CONFIG_DIR, .claude.json: $CLAUDE_CONFIG_DIR/.claude.json }
  servers: { .claude.json: [mcpServers, 'projects.{repository}.mcpServers'] }
  serverLogins: { .claude/.credentials.json: [mcpOAuth.*.accessToken] }
  fields:
    .claude.json: ['projects.{repository}.disabledMcpServers', 'projects.{repository}.hasClaudeMdExternalIncludesApproved']
  commands: { .claude/settings.json: [hooks.*.*.hooks.*.command, statusLine.command, fileSuggestion.command] }
  plugins: [.claude/plugins/cache, .claude/plugins/marketplaces]
  pluginServers:
    .claude/plugins/cache/*/*/*/.mcp.json: [mcpServers.*, '*']
    .claude/plugins/cache/*/*/*/.claude-plugin/plugin.json: [mcpServers.*]
  pluginSources: { .claude/plugins/known_marketplaces.json: ['*.installLocation'] }
  imports: [.claude/CLAUDE.md, .claude/rules]
  parentInstructions: [CLAUDE.md, CLAUDE.local.md, .claude/CLAUDE.md]
  memory: ['.claude/projects/{dashedRepository}/memory']
  conversations: [{ at: '.claude/projects/{dashedCwd}/*.jsonl' }]
  variablePrefixes: [CLAUDE_CODE_, ANTHROPIC_DEFAULT_]
  projectSettings: [.claude/settings.local.json, .claude/skills, .claude/commands, .claude/agents]
macosPaths: { /etc/claude-code: /Library/Application Support/ClaudeCode }
readOnly: { /etc/claude-code: your organisation's managed settings }
hostRun:
  .claude/{settings.json,settings.local.json}: Claude Code runs its hooks without asking
  .claude/hooks: Claude Code's settings run these scripts
  .claude/{agents,commands,skills}: they can carry hooks, MCP servers, scripts and shell commands
  .claude/{workflows,scheduled_tasks.json}: Claude Code runs them, some on a schedule
  .mcp.json: agents start these MCP servers

arguments:
  # Its own sandbox cannot start inside this one, and every shell command would then fail.
  always: [--settings, '{"sandbox":{"enabled":false}}']
  yolo: [--dangerously-skip-permissions]
  headless: [-p, '{prompt}']
  resume: [--continue]
  pathOptions: [--add-dir, --mcp-config, --plugin-dir, --settings]
  bare: [auth, mcp, plugin, doctor, update, install, setup-token, logs, attach, stop, kill, rm, respawn]
