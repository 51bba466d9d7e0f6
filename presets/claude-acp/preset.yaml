# yaml-language-server: $schema=../../packages/core/dist/preset.schema.json
schemaVersion: 1
name: claude-acp
extends: claude-code
title: Claude Agent over ACP
testedWith: 0.101.0
command: claude-agent-acp
install:
  - { npm: '@agentclientprotocol/claude-agent-acp', node: '22' }

model: { arguments: null, env: { ANTHROPIC_MODEL: '{model}' } }
logins:
  # An editor cannot show the sign-in, so a run with no login stops and names `sbx login`.
  anthropic: { atStart: false, arguments: [--cli, auth, login] }
files:
  # Its own sandbox cannot start inside this one, and the adapter takes no --settings.
  .claude/settings.json: { sandbox: { enabled: false } }

# The editor chooses the permission mode and the conversation.
arguments: { acp: [], bare: [--cli], always: null, yolo: null, headless: null, resume: null, pathOptions: null }
