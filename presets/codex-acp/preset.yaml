# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: codex-acp
extends: codex
title: Codex over ACP
testedWith: 2.13.0
command: codex-acp
install:
  - npm: '@agentclientprotocol/codex-acp'

# The adapter takes no --config, so what Codex gets as arguments goes in its settings file.
dialects:
  openai-responses:
    arguments: null
    files:
      .codex/config.toml:
        model_provider: sbx
        model_providers: { sbx: { name: sbx, base_url: '{baseUrl}', env_key: CODEX_PROVIDER_KEY, wire_api: responses } }
  local:
    arguments: null
    files:
      .codex/config.toml:
        model: '{model}'
        model_provider: sbx
        model_providers: { sbx: { name: sbx, base_url: '{baseUrl}', wire_api: responses } }
model: { arguments: null, files: { .codex/config.toml: { model: '{model}' } } }
logins:
  chatgpt: { arguments: [cli, login, --device-auth] }
clouds:
  bedrock-mantle: { arguments: null }

env:
  # Its own sandbox cannot start inside this one.
  INITIAL_AGENT_MODE: agent-full-access
  NO_BROWSER: '1'
files:
  .codex/config.toml:
    sandbox_mode: danger-full-access
    check_for_update_on_startup: false
    analytics: { enabled: false }
    # Plugins come from github.com at each start.
    features: { plugins: false }
setup: { plugins: null, pluginArguments: null }

yolo: null
arguments: { acp: [], bare: [cli, login], always: null, yolo: null, headless: null, resume: null, pathOptions: null }
