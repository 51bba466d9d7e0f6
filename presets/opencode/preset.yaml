# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: opencode
title: OpenCode
testedWith: 1.19.5
command: opencode
install:
  # With install scripts off, bin/opencode.exe is a stub. The baseline build runs on processors without AVX2 too.
  - npm: opencode-ai
    binary: [./bin/opencode.exe, 'opencode-linux-{arch}-baseline/bin/opencode', 'opencode-linux-{arch}/bin/opencode', 'opencode-linux-{arch}-musl/bin/opencode']
  - path: ~/.opencode/bin/opencode

providers: [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, huggingface, mistral, together, fireworks, moonshot, vercel, zen, copilot, chatgpt, ollama, lmstudio]
providerSetup:
  gemini: { keyAs: GOOGLE_GENERATIVE_AI_API_KEY, keys: [GOOGLE_GENERATIVE_AI_API_KEY] }
  vercel: { allow: { POST ai-gateway.vercel.sh/v3/ai/language-model: "models, in the gateway's own format" } }
dialects:
  local:
    files:
      .config/opencode/opencode.json:
        model: local/{model}
        provider:
          local: { npm: '@ai-sdk/openai-compatible', options: { baseURL: '{baseUrl}' }, models: { '{model}': {} } }
ownProviders:
  '*': { files: { .config/opencode/opencode.json: { provider: { '{id}': { options: { baseURL: '{baseUrl}' } } } } } }
model:
  # Unlike its --model, this serves every subcommand. It wins over the project's settings too.
  env: { OPENCODE_CONFIG_CONTENT: '{"model":"{id}/{model}","provider":{"{id}":{"models":{"{model}":{}}}}}' }
logins:
  chatgpt:
    arguments: [auth, login, --provider, openai, --method, ChatGPT Pro/Plus (headless)]
    file: .local/share/opencode/auth.json
    fields: [openai]
    oauth:
      clientId: app_EMoamEEZ73f0CkXaXp7hrann
      renewAs: form
      at: { access: openai.access, refresh: openai.refresh, expiresMs: openai.expires }
  copilot:
    only: true
    arguments: [auth, login, --provider, github-copilot]
    file: .local/share/opencode/auth.json
    fields: [github-copilot]
    oauth: { at: { access: github-copilot.access } }
clouds:
  azure:
    resource: [provider.azure.options.resourceName, AZURE_RESOURCE_NAME]
    addresses: ['https://{resource}.openai.azure.com', 'https://{resource}.services.ai.azure.com']
    keys: [AZURE_API_KEY]
  vertex:
    project: [provider.google-vertex.options.project, GOOGLE_VERTEX_PROJECT, GOOGLE_CLOUD_PROJECT, GCP_PROJECT, GCLOUD_PROJECT]
    region: [provider.google-vertex.options.location, GOOGLE_VERTEX_LOCATION, GOOGLE_CLOUD_LOCATION, VERTEX_LOCATION]
    defaultRegions: [us-central1, global]
  bedrock:
    profile: [provider.amazon-bedrock.options.profile]
    region: [provider.amazon-bedrock.options.region]
    endpoint: [provider.amazon-bedrock.options.endpoint]
  github-enterprise:
    endpoint: [GH_HOST]
    keyAs: GITHUB_TOKEN
    files: { .config/opencode/opencode.json: { provider: { github-copilot: { options: { baseURL: '{baseUrl}' } } } } }
routes:
  files:
    - [$XDG_CONFIG_HOME/opencode/config.json, ~/.config/opencode/config.json]
    - [$XDG_CONFIG_HOME/opencode/opencode.json, ~/.config/opencode/opencode.json]
    - [$XDG_CONFIG_HOME/opencode/opencode.jsonc, ~/.config/opencode/opencode.jsonc]
    - $OPENCODE_CONFIG
    - $OPENCODE_CONFIG_DIR/opencode.json
    - $OPENCODE_CONFIG_DIR/opencode.jsonc
    - /etc/opencode/opencode.json
  contentVariable: OPENCODE_CONFIG_CONTENT
  options: { selectByModel: [-m, --model] }
  selectedAt: [model, small_model]
  names:
    google: gemini
    github-copilot: copilot
    amazon-bedrock: bedrock
    azure: azure
    azure-cognitive-services: azure
    google-vertex: vertex
    google-vertex-anthropic: vertex
    togetherai: together
    fireworks-ai: fireworks
    moonshotai: moonshot
    opencode: zen
  gateways:
    - { field: provider.*.options.baseURL, keyAt: options.apiKey, headersAt: options.headers, companionFields: [model, small_model], writeTo: .config/opencode/opencode.json }
  switches: { AZURE_RESOURCE_NAME: azure, GOOGLE_VERTEX_PROJECT: vertex }

programs: { rg: 'ripgrep, for its search tools' }
exclude:
  models.opencode.ai: the model catalogue
env:
  OPENCODE_DISABLE_AUTOUPDATE: '1'
  OPENCODE_DISABLE_MODELS_FETCH: '1'
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1'

files:
  .config/opencode/opencode.json: { instructions: ['{inside}/briefing.md'] }
  # At each start it installs its plugin kit from the npm registry, unless it finds these two.
  .config/opencode/node_modules/.keep: ''
  .config/opencode/package-lock.json: { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } }
  # Left to itself it starts these providers on a speech or image model. Your own choices come first.
  .local/state/opencode/model.json:
    recent:
      - { providerID: openrouter, modelID: ~anthropic/claude-sonnet-latest }
      - { providerID: google, modelID: gemini-flash-latest }
      - { providerID: groq, modelID: openai/gpt-oss-120b }
      - { providerID: vercel, modelID: anthropic/claude-sonnet-5 }
      - { providerID: mistral, modelID: mistral-medium-latest }
      - { providerID: openai, modelID: gpt-5.6-terra }
      - { providerID: xai, modelID: grok-4.7 }
copyIn:
  .config/opencode/AGENTS.md: instructions
  .config/opencode/{opencode.json,opencode.jsonc,tui.json,themes}: settings
  .config/opencode/{agent,agents,command,commands,skill,skills}: your agents, commands and skills
  .agents/skills: skills
setup:
  movedBy: { .config/opencode: $XDG_CONFIG_HOME/opencode, .cache/opencode: $XDG_CACHE_HOME/opencode, .local/share/opencode: $XDG_DATA_HOME/opencode }
  servers: { .config/opencode/opencode.json: [mcp], .config/opencode/opencode.jsonc: [mcp] }
  serverLogins: { .local/share/opencode/mcp-auth.json: ['*.tokens'] }
  plugins: [.config/opencode/plugin, .config/opencode/plugins, .cache/opencode/packages]
  pluginSources: { .config/opencode/opencode.json: [instructions, plugin], .config/opencode/opencode.jsonc: [instructions, plugin] }
  variablePrefixes: [OPENCODE_]
  projectSettings: [.opencode/agent, .opencode/agents, .opencode/command, .opencode/commands]
macosPaths: { /etc/opencode: /Library/Application Support/opencode }
readOnly:
  /etc/opencode: your organisation's managed settings
hostRun:
  # At any depth, so in .opencode too.
  '{opencode.json,opencode.jsonc}': OpenCode starts its MCP servers and plugins without asking
  # Not the whole folder: OpenCode will not start unless it can write a .gitignore there.
  .opencode/{tui.json,tui.jsonc}: OpenCode loads the plugins that they name
  .opencode/{plugin,plugins,tool,tools}: OpenCode loads this code without asking
  .opencode/{agent,agents,mode,modes,command,commands}: they can lift permissions and run shell commands

arguments:
  # A bare --auto would take the next word, such as run, for its value.
  yolo: [--auto=true]
  headless: [run, '{prompt}']
  acp: [acp]
  resume: [--continue]
  bare: [completion, acp, mcp, debug, providers, auth, agent, upgrade, uninstall, serve, web, models, stats, export, import, github, pr, session, plugin, plug, db]
