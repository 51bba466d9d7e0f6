# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: omp
aliases: [oh-my-pi]
title: oh-my-pi
testedWith: 18.2.3
command: omp
install:
  - { npm: '@oh-my-pi/pi-coding-agent', bun: 1.4.5 }

providers: [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, mistral, ollama, lmstudio]
dialects:
  local:
    arguments: [--model, 'local/{model}']
    files:
      .omp/agent/models.yml:
        providers:
          local: { api: openai-completions, baseUrl: '{baseUrl}', auth: none, models: [{ id: '{model}' }] }
ownProviders:
  anthropic: { files: { .omp/agent/models.yml: { providers: { anthropic: { baseUrl: '{root}' } } } } }
  '*': { files: { .omp/agent/models.yml: { providers: { '{id}': { baseUrl: '{baseUrl}' } } } } }
model: { arguments: [--model, '{id}/{model}'] }
routes:
  files:
    - ~/.env
    - ~/.omp/.env
    - [$PI_CODING_AGENT_DIR/.env, ~/.omp/agent/.env]
    - [$PI_CODING_AGENT_DIR/config.yml, ~/.omp/agent/config.yml]
    - [$PI_CODING_AGENT_DIR/models.yaml, ~/.omp/agent/models.yaml]
    - [$PI_CODING_AGENT_DIR/models.yml, ~/.omp/agent/models.yml]
  selectedAt: [modelRoles.default]
  options: { select: [--provider], selectByModel: [--model], settings: [--config] }
  names: { google: gemini, lm-studio: lmstudio, amazon-bedrock: bedrock, google-vertex: vertex }
  gateways:
    - { field: providers.*.baseUrl, keyAt: apiKey, headersAt: headers, headerNamesAt: headers, writeTo: .omp/agent/models.yml }
  switches:
    AZURE_OPENAI_BASE_URL: azure
    AZURE_OPENAI_RESOURCE_NAME: azure
    CLAUDE_CODE_USE_FOUNDRY: azure
    LITELLM_BASE_URL: private-gateway

exclude:
  catalog.stencil.so: the model catalogue
  qa.omp.sh: reports about its tools
  '{api.commandcode.ai,api.kilo.ai,api.venice.ai,coding-intl.dashscope.aliyuncs.com,hyper.charm.land,zenmux.ai}': other providers' lists of models
env:
  OMP_SKIP_SETUP: '1'
  PI_AUTO_QA: '0'

files:
  .omp/agent/config.yml:
    # The update check goes to the npm registry.
    startup: { checkUpdate: false }
    marketplace: { autoUpdate: 'off' }
    # It would probe their ports at each start. A local model that you choose is called "local".
    disabledProviders: [ollama, lm-studio, llama.cpp]
  .omp/agent/APPEND_SYSTEM.md: '{briefing}'
copyIn:
  .omp/agent/{AGENTS.md,RULES.md,SYSTEM.md,APPEND_SYSTEM.md,rules}: instructions
  .omp/agent/{config.yml,models.yml,keybindings.yml,lsp.json,themes}: settings
  .omp/agent/{agents,commands,prompts,skills}: your agents, commands, prompts and skills
  .agents/skills: skills
setup:
  movedBy: { .omp/agent: $PI_CODING_AGENT_DIR }
  servers: { .omp/agent/mcp.json: [mcpServers] }
  plugins: [.omp/agent/extensions, .omp/agent/hooks, .omp/agent/tools, .omp/plugins]
  pluginSources: { .omp/agent/config.yml: [extensions] }
  variablePrefixes: [OMP_, PI_]
hostRun:
  .omp: oh-my-pi takes extensions, hooks, tools and MCP servers from it
  # It also runs what other agents' presets name, and those are protected in every run.
  .claude/{extensions,tools}: oh-my-pi loads this code
  '{mcp.json,.windsurf/mcp_config.json}': oh-my-pi starts these MCP servers
  '{lsp.json,lsp.yaml,lsp.yml,.lsp.json,.lsp.yaml,.lsp.yml}': oh-my-pi starts these language servers
  '{dap.json,dap.yaml,dap.yml,.dap.json,.dap.yaml,.dap.yml}': oh-my-pi starts these debuggers
  bunfig.toml: Bun runs the scripts that it preloads

yolo: { byDefault: always }
arguments:
  # It asks only if your settings tell it to.
  yolo: [--auto-approve]
  headless: [-p, '{prompt}']
  acp: [acp]
  resume: [--continue]
  pathOptions: [--add-dir]
  # prettier-ignore
  bare: [
    auth-broker, auth-gateway, agents, bench, browser-relay, cleanse, collab, commit, completions, compress, config,
    dry-balance, gc, grep, gallery, git, grievances, images, if-bench, install, join, models, plugin, ps, say, share,
    setup, shell, read, render, ssh, stats, update, usage, tiny-models, token, ttsr, worktree, search ]
