# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: amp
title: Amp
testedWith: 0.0.1790142911-g7618fb
command: amp
install:
  # With install scripts off, bin/amp.exe is a text stub and the program is in the platform's package.
  - { npm: '@ampcode/cli', binary: [./bin/amp.exe, '@ampcode/cli-linux-{arch}/amp'] }
  - path: ~/.amp/bin/amp

# Amp works only through its vendor's service, which the mock cannot stand in for. Only hosts and key are proved.
providers: [amp]
vendorProviders:
  amp:
    title: Amp
    baseUrl: https://ampcode.com
    key: AMP_API_KEY
    paths:
      # Every call to the account shares this path, so sbx cannot tell them apart.
      - POST /api/internal
      # A conversation runs on the service, over a WebSocket with a token that these hand out.
      - POST /api/thread-actors
      - POST /api/thread-actors/*
      - POST /api/user-actor-credentials
      - GET,POST,PUT /actors/*
routes:
  files: [[$AMP_SETTINGS_FILE, $XDG_CONFIG_HOME/amp/settings.json, ~/.config/amp/settings.json]]
  gateways:
    - { variable: AMP_URL, replaces: amp }

programs: { rg: 'ripgrep, for its search tools' }
exclude:
  ampcode.com/api/telemetry: telemetry
  statuspage.incident.io: the service's status, after an error
  static.ampcode.com: updates, notices and downloads
env:
  AMP_SKIP_UPDATE_CHECK: '1'
  # Otherwise the website could open a terminal in the sandbox.
  AMP_REMOTE_CONTROL_TERMINAL: '0'

files:
  .local/share/amp/session.json: { neoWelcomeDismissed: true }
  .config/amp/AGENTS.md: '{briefing}'
copyIn:
  .config/{amp/AGENTS.md,AGENTS.md}: instructions
  .config/amp/settings.json: settings
  '{.config/amp,.config/agents,.agents,.claude}/skills': skills
setup:
  movedBy: { .config: $XDG_CONFIG_HOME }
  servers: { .config/amp/settings.json: ['amp\.mcpServers'] }
  plugins: [.config/amp/plugins]
  variablePrefixes: [AMP_]
  projectSettings: [.amp, .agents/skills]
readOnly:
  /etc/ampcode: your organisation's managed settings
macosPaths: { /etc/ampcode: /Library/Application Support/ampcode }
hostRun:
  .amp: Amp takes plugins, MCP servers, services and permission helpers from it
  '{.agents,.claude}/skills': Amp starts the MCP servers that a skill names

arguments:
  yolo: [--dangerously-allow-all]
  headless: [-x, '{prompt}']
  resume: [last]
  pathOptions: [--settings-file, --mcp-config]
  bare: [completions, config, login, logout, mcp, permissions, plugins, skill, tools, update, usage, version]
