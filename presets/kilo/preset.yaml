# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: kilo
aliases: [kilocode]
title: Kilo Code CLI
testedWith: 7.7.7
command: kilo
install:
  # The program reads its grammars from beside itself.
  - npm: '@kilocode/cli'
    binary: ['@kilocode/cli-linux-{arch}-baseline/bin/kilo', '@kilocode/cli-linux-{arch}/bin/kilo']
    wholePackage: true
  - path: ~/.kilo/bin/kilo

providers: [openrouter, anthropic, openai, gemini, deepseek, kilo, ollama, lmstudio]
vendorProviders:
  kilo: { title: Kilo Gateway, baseUrl: https://api.kilo.ai/api/openrouter, dialect: openai-chat, key: KILO_API_KEY }
providerSetup:
  gemini: { keyAs: GOOGLE_GENERATIVE_AI_API_KEY, keys: [GOOGLE_GENERATIVE_AI_API_KEY] }
  kilo:
    allow: { GET api.kilo.ai/api/defaults: the default model }
    env: { KILO_CONFIG: '{home}/.config/kilo/gateway.json' }
    files: { .config/kilo/gateway.json: { disabled_providers: [] } }
dialects:
  local:
    files:
      .config/kilo/kilo.json:
        model: local/{model}
        provider:
          local: { npm: '@ai-sdk/openai-compatible', options: { baseURL: '{baseUrl}' }, models: { '{model}': {} } }
ownProviders:
  '*': { files: { .config/kilo/kilo.json: { provider: { '{id}': { options: { baseURL: '{baseUrl}' } } } } } }
model:
  env: { KILO_CONFIG_CONTENT: '{"model":"{id}/{model}","provider":{"{id}":{"models":{"{model}":{}}}}}' }
routes:
  files:
    - [$XDG_CONFIG_HOME/kilo/config.json, ~/.config/kilo/config.json]
    - [$XDG_CONFIG_HOME/kilo/kilo.json, ~/.config/kilo/kilo.json]
    - [$XDG_CONFIG_HOME/kilo/kilo.jsonc, ~/.config/kilo/kilo.jsonc]
    - [$XDG_CONFIG_HOME/kilo/opencode.json, ~/.config/kilo/opencode.json]
    - [$XDG_CONFIG_HOME/kilo/opencode.jsonc, ~/.config/kilo/opencode.jsonc]
    - $KILO_CONFIG
    - $KILO_CONFIG_DIR/kilo.json
    - $KILO_CONFIG_DIR/kilo.jsonc
    - /etc/kilo/kilo.json
  contentVariable: KILO_CONFIG_CONTENT
  options: { selectByModel: [-m, --model] }
  selectedAt: [model, small_model]
  names: { google: gemini, amazon-bedrock: bedrock, azure-cognitive-services: azure, google-vertex: vertex, google-vertex-anthropic: vertex }
  gateways:
    - { field: provider.*.options.baseURL, keyAt: options.apiKey, headersAt: options.headers, companionFields: [model, small_model], writeTo: .config/kilo/kilo.json }
    - { variable: KILO_API_URL, replaces: kilo }
  switches: { AZURE_RESOURCE_NAME: azure, GOOGLE_VERTEX_PROJECT: vertex }

programs: { rg: 'ripgrep, for its search tools' }
exclude:
  us.i.posthog.com: telemetry
  models.dev: the model catalogue
env:
  KILO_TELEMETRY_LEVEL: 'off'
  KILO_DISABLE_SESSION_INGEST: '1'
  KILO_DISABLE_PRESENCE: '1'
  KILO_DISABLE_AUTOUPDATE: '1'
  KILO_DISABLE_MODELS_FETCH: '1'
  KILO_DISABLE_LSP_DOWNLOAD: '1'
  KILO_NO_DAEMON: '1'

files:
  # Even with no key for its own gateway, it would start on a free model there.
  .config/kilo/kilo.json: { instructions: ['{inside}/briefing.md'], disabled_providers: [kilo] }
  # At each start it installs its plugin kit from the npm registry, unless it finds these two.
  .config/kilo/node_modules/.keep: ''
  .config/kilo/package-lock.json: { packages: { '': { dependencies: { '@kilocode/plugin': '*' } } } }
copyIn:
  .config/kilo/AGENTS.md: instructions
  .config/kilo/{kilo.json,kilo.jsonc,opencode.json,opencode.jsonc,tui.json,themes}: settings
  .config/kilo/{agent,agents,command,commands,skill,skills}: your agents, commands and skills
  .kilo/{rules,skills,workflows}: your rules, skills and workflows
  .kilocode/{rules,skills,workflows}: the same, in their older place
  .agents/skills: skills
setup:
  movedBy: { .config/kilo: $XDG_CONFIG_HOME/kilo, .cache/kilo: $XDG_CACHE_HOME/kilo, .local/share/kilo: $XDG_DATA_HOME/kilo }
  servers: { .config/kilo/kilo.json: [mcp], .config/kilo/kilo.jsonc: [mcp] }
  serverLogins: { .local/share/kilo/mcp-auth.json: ['*.tokens'] }
  plugins: [.config/kilo/plugin, .config/kilo/plugins, .cache/kilo/packages]
  pluginSources: { .config/kilo/kilo.json: [instructions, plugin], .config/kilo/kilo.jsonc: [instructions, plugin] }
  variablePrefixes: [KILO_]
readOnly:
  /etc/kilo: your organisation's managed settings
macosPaths: { /etc/kilo: /Library/Application Support/kilo }
hostRun:
  '{kilo.json,kilo.jsonc}': Kilo starts their MCP servers and plugins without asking
  # Not the whole folders: Kilo writes a .gitignore and its plans there.
  .kilo/{mcp.json,tui.json,tui.jsonc,plugin,plugins,tool,tools}: Kilo starts these servers and loads this code
  .kilo/{agent,agents,mode,modes,command,commands,workflows}: they can lift permissions and run shell commands
  .kilo/{setup-script,setup-script.sh,run-script,run-script.sh}: Kilo's agent manager runs them
  .kilocode: Kilo reads it as it does .kilo

arguments:
  # A bare --auto would take the next word, such as run, for its value.
  yolo: [--auto=true]
  headless: [run, '{prompt}']
  acp: [acp]
  resume: [--continue]
  # prettier-ignore
  bare: [
    completion, acp, mcp, debug, auth, agent, upgrade, uninstall, serve, models, stats, export, import, github, pr,
    session, plugin, db, attach, cloud, config, console, daemon, profile, remote, roll-call, worktree, help ]
