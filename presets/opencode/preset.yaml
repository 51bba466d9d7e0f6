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

providers: [openrouter, anthropic, openai, gemini, groq, xai, deepseek, cerebras, huggingface, mistral, together, fireworks, moonshot, vercel, zen, ollama, lmstudio]
providerSetup:
  gemini: { keyAs: GOOGLE_GENERATIVE_AI_API_KEY, keys: [GOOGLE_GENERATIVE_AI_API_KEY] }
  vercel: { allow: { POST ai-gateway.vercel.sh/v3/ai/language-model: "models, in the gateway's own format" } }
  zen: { allow: { POST opencode.ai/inference/*: "Zen's models, as OpenCode calls them" } }
  ollama: &local
    files:
      .config/opencode/opencode.json:
        model: local/{model}
        provider:
          local: { npm: '@ai-sdk/openai-compatible', options: { baseURL: '{baseUrl}' }, models: { '{model}': {} } }
  lmstudio: *local

exclude:
  '{models.opencode.ai,models.dev}': the model catalogue
  opncd.ai: uploads by /share
env:
  OPENCODE_DISABLE_AUTOUPDATE: '1'
  OPENCODE_DISABLE_MODELS_FETCH: '1'
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1'

files:
  .config/opencode/opencode.json: { instructions: ['{inside}/briefing.md'] }
  # At each start it installs its plugin kit from the npm registry, unless it finds these two.
  .config/opencode/node_modules/.keep: ''
  .config/opencode/package-lock.json: { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } }
copyIn:
  .config/opencode/AGENTS.md: instructions
  .config/opencode/{opencode.json,opencode.jsonc,tui.json,themes}: settings
  .config/opencode/{agent,agents,command,commands,skill,skills}: your agents, commands and skills
  .agents/skills: skills
readOnly:
  /etc/opencode: your organisation's managed settings
hostRun:
  '{opencode.json,opencode.jsonc}': OpenCode starts its MCP servers and plugins without asking
  .opencode: OpenCode loads its plugins and tools without asking

arguments:
  # A bare --auto would take the next word, such as run, for its value.
  yolo: [--auto=true]
  headless: [run, '{prompt}']
  bare: [completion, acp, mcp, debug, providers, auth, agent, upgrade, uninstall, serve, web, models, stats, export, import, github, pr, session, plugin, plug, db]
