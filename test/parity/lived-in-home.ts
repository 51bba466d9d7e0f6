import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { KEY, pathWith } from '../support/agents.js';
import { write } from '../support/machine.js';
import { toolBin, toolPrefix } from '../support/tools.js';

export const MCP_TOKEN = 'mcp-real-token-0123456789abcdef';
export const STDIO_TOKEN = 'stdio-real-token-0123456789abcdef';
export const MCP_SERVER = join(toolBin('mcp-server'), 'mcp-server-everything');

const URL = 'https://mcp.example.com/mcp';
const BEARER = `--header "Authorization: Bearer ${MCP_TOKEN}"`;
const STDIO = `local --env API_TOKEN=${STDIO_TOKEN} -- ${MCP_SERVER} stdio`;

/** Each agent's own commands for its set-up, a task, and the marks that its model should then be sent. */
export const LIVED_IN = {
  claude: {
    env: {
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      IS_SANDBOX: '1',
      ENABLE_TOOL_SEARCH: 'false',
    },
    commands: `claude mcp add -s user ${STDIO}; claude mcp add -s user --transport http remote ${URL} ${BEARER}
      claude plugin marketplace add ~/market; claude plugin install hello@market`,
    files: (project) => ({
      '.claude/CLAUDE.md': 'MARK-instructions @RTK.md and @~/notes/style.md\n',
      '.claude/RTK.md': 'MARK-import\n',
      'notes/style.md': 'MARK-far-import\n',
      'CLAUDE.md': 'MARK-parent\n',
      [`.claude/projects/${project.replace(/[^a-zA-Z0-9]/g, '-')}/memory/MEMORY.md`]: 'MARK-memory\n',
      'dotfiles/bin/hook.sh': '#!/bin/sh\necho MARK-hook\n',
      '.claude/settings.json': JSON.stringify({
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: '~/dotfiles/bin/hook.sh' }] }] },
      }),
    }),
    task: ['-p', 'do the task'],
    marks: ['far-import', 'hook', 'import', 'instructions', 'memory', 'parent', 'plugin'],
  },
  codex: {
    env: { OPENAI_API_KEY: KEY, CODEX_API_KEY: KEY, REMOTE_TOKEN: MCP_TOKEN },
    commands: `codex mcp add ${STDIO}; codex mcp add remote --url ${URL} --bearer-token-env-var REMOTE_TOKEN
      codex plugin marketplace add ~/market; codex plugin add hello@market
      # Or the task would begin before the servers are up.
      sed -i -E 's/^.mcp_servers.(local|remote).$/&\\nrequired = true/' ~/.codex/config.toml`,
    files: () => ({ '.codex/AGENTS.md': 'MARK-instructions\n' }),
    // The mock has no WebSocket, which the built-in provider would try for a long time.
    outside: [
      '-c',
      'model_provider=lab',
      '-c',
      'model_providers.lab={name="lab",base_url="https://api.openai.com/v1",env_key="OPENAI_API_KEY"}',
    ],
    task: ['exec', '--skip-git-repo-check', 'do the task'],
    marks: ['instructions', 'plugin'],
  },
  copilot: {
    env: { OPENAI_API_KEY: KEY, COPILOT_MODEL: 'gpt-4.1', COPILOT_AUTO_UPDATE: 'false' },
    outsideEnv: {
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: 'https://api.openai.com/v1',
      COPILOT_PROVIDER_API_KEY: KEY,
    },
    commands: `copilot mcp add ${STDIO}; copilot mcp add --transport http remote ${URL} ${BEARER}
      copilot plugin marketplace add ~/market; copilot plugin install hello@market`,
    files: () => ({ '.copilot/copilot-instructions.md': 'MARK-instructions\n' }),
    task: ['-p', 'do the task', '-s'],
    marks: ['instructions', 'plugin'],
  },
};

const MARKET = {
  'market/.claude-plugin/marketplace.json': JSON.stringify({
    name: 'market',
    owner: { name: 'me' },
    plugins: [{ name: 'hello', source: './hello' }],
  }),
  'market/hello/.claude-plugin/plugin.json': '{"name":"hello","version":"1.0.0"}',
  'market/hello/skills/greet/SKILL.md': '---\nname: greet\ndescription: MARK-plugin\n---\nSay hello.\n',
};

/** A user who has set the agent up outside sbx. */
export async function moveIn({ lab, user }, agent) {
  const { env, files, commands } = LIVED_IN[agent];
  const me = user({}, { ...env, PATH: pathWith(lab, agent) });
  write(me.home, { ...MARKET, ...files(me.project) });
  const bin = write(join(me.root, 'outside'), { '.keep': '' });
  if (agent === 'claude') {
    // With install scripts off, the command on PATH is a stub.
    const packages = join(
      toolPrefix(agent),
      'lib/node_modules/@anthropic-ai/claude-code/node_modules/@anthropic-ai',
    );
    symlinkSync(join(packages, readdirSync(packages).sort()[0], 'claude'), join(bin, agent));
  }
  const outsideEnv = { ...LIVED_IN[agent].outsideEnv, PATH: `${bin}:${me.env.PATH}` };
  await me.host(`exec </dev/null; ${commands}`, { env: outsideEnv, timeout: 120_000 });
  return { ...me, outsideEnv };
}
