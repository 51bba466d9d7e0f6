# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: pi
title: Pi
testedWith: 1.10.0
command: pi
install:
  - { npm: '@earendil-works/pi-coding-agent', node: '22.19' }
  # The install script's launcher, and the compiled build with its themes beside it.
  - { marker: managed-install.json, variable: PI_MANAGED_INSTALL_ROOT }
  - { marker: theme/dark.json, variable: PI_PACKAGE_DIR }

providers:
  [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, huggingface, zai, minimax, vercel, kimi, mistral, together, fireworks, moonshot, zen, bedrock, copilot, ollama, lmstudio]
providerSetup:
  anthropic: { keys: [ANTHROPIC_AUTH_TOKEN, ANTHROPIC_OAUTH_TOKEN] }
  openai: { allow: { POST api.openai.com/v1/decisions: classifier models, POST api.openai.com/v1/systemone: classifier models } }
  openrouter: { allow: { POST openrouter.ai/api/v1/decisions: classifier models, POST openrouter.ai/api/v1/systemone: classifier models } }
  kimi: { keyAs: KIMI_API_KEY }
  ollama: &local
    arguments: [--model, 'local/{model}']
    files:
      .pi/agent/models.json:
        providers:
          local: { api: openai-completions, baseUrl: '{baseUrl}', apiKey: unused, models: [{ id: '{model}' }] }
  lmstudio: *local
ownProviders:
  anthropic: { files: { .pi/agent/models.json: { providers: { anthropic: { baseUrl: '{root}' } } } } }
  '*': { files: { .pi/agent/models.json: { providers: { '{id}': { baseUrl: '{baseUrl}' } } } } }
model: { arguments: [--provider, '{id}', --model, '{model}'] }
logins:
  anthropic:
    arguments: []
    hint: type /login, choose Anthropic, paste the code from your browser, then quit Pi.
    refresh:
      POST platform.claude.com/v1/oauth/token: gets and renews the token
    file: .pi/agent/auth.json
    fields: [anthropic]
routes:
  files:
    - [$PI_CODING_AGENT_DIR/settings.json, ~/.pi/agent/settings.json]
    - [$PI_CODING_AGENT_DIR/models.json, ~/.pi/agent/models.json]
  selectedAt: [defaultProvider]
  options: { select: [--provider], selectByModel: [--model] }
  names:
    {
      google: gemini,
      amazon-bedrock: bedrock,
      azure-openai-responses: azure,
      google-vertex: vertex,
      github-copilot: copilot,
      vercel-ai-gateway: vercel,
      kimi-coding: kimi,
      moonshotai: moonshot,
      opencode: zen,
    }
  gateways:
    - { field: providers.*.baseUrl, keyAt: apiKey, headersAt: headers, writeTo: .pi/agent/models.json }
  switches: { AZURE_OPENAI_BASE_URL: azure, AZURE_OPENAI_ENDPOINT: azure, AZURE_OPENAI_RESOURCE_NAME: azure }

exclude:
  pi.dev: version check and model catalogue
  '*.pi.dev': uploads by /bug and /share
env:
  # Stops the version check, the catalogue and downloads of fd and rg. Models still work.
  PI_OFFLINE: '1'
  PI_CLIPBOARD_OSC52: '1'

files:
  .pi/agent/APPEND_SYSTEM.md: '{briefing}'
copyIn:
  .pi/agent/AGENTS.md: instructions
  .pi/agent/SYSTEM.md: instructions
  .pi/agent/APPEND_SYSTEM.md: instructions
  .pi/agent/settings.json: settings
  .pi/agent/models.json: your own providers and models
  .pi/agent/keybindings.json: settings
  .pi/agent/skills: skills
  .pi/agent/prompts: prompts
  .pi/agent/themes: themes
  .agents/skills: skills
hostRun:
  .pi/{extensions,npm,git}: Pi loads them in a trusted folder
  .pi/mcp.json: Pi starts these MCP servers in a trusted folder
  .pi/settings.json: Pi installs packages and takes commands from it

arguments:
  # Pi never asks, so it has no yolo flag.
  headless: [-p, '{prompt}']
  bare: [install, remove, uninstall, update, list, config, auth, mcp]
