# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: codex
title: Codex CLI
testedWith: 0.177.3
command: codex
install:
  # The binary runs ripgrep and its code-mode host from the package around it.
  - npm: '@openai/codex'
    binary: ['@openai/codex-linux-{arch}/vendor/{machine}-unknown-linux-musl/bin/codex']
    wholePackage: true
  - { marker: codex-package.json }

providers: [openai, chatgpt, openrouter, ollama, lmstudio]
singleProvider: true
dialects:
  # As a custom provider. The built-in one also sends the key to chatgpt.com, and waits 9 s when that is refused.
  openai-responses:
    keyAs: CODEX_PROVIDER_KEY
    arguments: [--config, model_provider=sbx, --config, 'model_providers.sbx={name="sbx",base_url="{baseUrl}",env_key="CODEX_PROVIDER_KEY",wire_api="responses"}']
  local:
    arguments: [--config, model_provider=sbx, --config, 'model_providers.sbx={name="sbx",base_url="{baseUrl}",wire_api="responses"}', --config, 'model="{model}"']
providerSetup:
  openai: { keys: [CODEX_API_KEY] }
  chatgpt:
    allow:
      GET chatgpt.com/backend-api/wham/accounts/check: finds your workspace
      GET chatgpt.com/backend-api/wham/config/bundle: your organisation's settings
      GET chatgpt.com/backend-api/wham/settings/user: your settings
      GET chatgpt.com/backend-api/wham/usage: your usage
model: { arguments: [--config, 'model="{model}"'] }
logins:
  chatgpt:
    arguments: [login, --device-auth]
    file: .codex/auth.json
    fields: [tokens, auth_mode, last_refresh]
    oauth:
      clientId: app_EMoamEEZ73f0CkXaXp7hrann
      at: { access: tokens.access_token, refresh: tokens.refresh_token, id: tokens.id_token }
clouds:
  bedrock-mantle:
    profile: [model_providers.amazon-bedrock.aws.profile]
    region: [model_providers.amazon-bedrock.aws.region]
    arguments: [--config, model_provider=amazon-bedrock]
routes:
  files: [/etc/codex/config.toml, [$CODEX_HOME/config.toml, ~/.codex/config.toml], ['$CODEX_HOME/{profile}.config.toml', '~/.codex/{profile}.config.toml'], /etc/codex/managed_config.toml]
  selectedAt: [model_provider, 'profiles.{profile}.model_provider']
  needsSelection: true
  options: { assign: [-c, --config], profile: [-p, --profile] }
  names: { amazon-bedrock: bedrock-mantle }
  gateways:
    - field: model_providers.*.base_url
      keyNameAt: env_key
      keyAt: experimental_bearer_token
      keyCommandAt: auth.command
      keyArgumentsAt: auth.args
      headersAt: http_headers
      headerNamesAt: env_http_headers
      writeTo: .codex/config.toml
    - { field: openai_base_url, replaces: openai }
    - { variable: OPENAI_BASE_URL, replaces: openai }

exclude:
  ab.chatgpt.com: telemetry
  chatgpt.com: the model catalogue and plugins
  raw.githubusercontent.com: announcements, which have no switch

files:
  .codex/AGENTS.md: '{briefing}'
  # With plugins on, Codex fetches its catalogue from GitHub at each start. It has no switch, but gives up without its lock.
  .codex/.tmp/plugins.sync.lock/README: sbx put this folder here so that Codex does not fetch its plugin catalogue.
copyIn:
  .codex/AGENTS.md: instructions
  .codex/config.toml: settings
  .codex/{prompts,rules,skills}: your prompts, command rules and skills
  .agents/skills: skills
  .codex/hooks.json: hooks
setup:
  movedBy: { .codex: $CODEX_HOME }
  servers: { .codex/config.toml: [mcp_servers] }
  serverLogins: { .codex/.credentials.json: ['*'] }
  tokenVariablesAt: [bearer_token_env_var, env_http_headers]
  commands: { .codex/config.toml: [notify], .codex/hooks.json: [hooks.*.*.hooks.*.command] }
  plugins: [.codex/plugins/cache]
  pluginServers: { .codex/plugins/cache/*/*/*/.mcp.json: [mcpServers.*, '*'] }
  pluginArguments: [--config=features.plugins=true]
  pluginSources: { .codex/config.toml: [marketplaces.*.source, model_instructions_file] }
  conversations: [{ at: .codex/sessions/*/*/*/*.jsonl, contains: '"cwd":"{cwd}"' }]
  variablePrefixes: [CODEX_]
  projectSettings: [.codex]
readOnly:
  /etc/codex: your organisation's managed settings
hostRun:
  .codex: Codex takes hooks, MCP servers and command rules from it in a trusted folder

# With its own sandbox off, it asks only before the few commands that it thinks dangerous.
yolo: { byDefault: always }
arguments:
  always:
    # Its own sandbox cannot start inside this one, and every shell command would then fail.
    # Codex asks only to leave that sandbox, so without it Codex rarely asks.
    - --config=sandbox_mode="danger-full-access"
    - --config=analytics.enabled=false
    - --config=check_for_update_on_startup=false
    # Plugins come from github.com at each start.
    - --config=features.plugins=false
    - --config=projects={"{project}"={trust_level="trusted"}}
    # The daemon would copy 400 MB into each project's home.
    - --no-daemon
  yolo: [--dangerously-bypass-approvals-and-sandbox]
  headless: [exec, --skip-git-repo-check, '{prompt}']
  resume: [resume, --last]
  pathOptions: [--add-dir, --cd, -C, --image, -i]
  bare: [login, logout, mcp, plugin, completion, update, doctor, features, help]
