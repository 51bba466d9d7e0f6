import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { serveProvider } from '@sbx/testkit';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, openMachine, write } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { MCP_SERVER } from './lived-in-home.js';

const { lab, user } = await openMachine();
// The pause lets an agent that starts its servers in the background offer their tools in its next request.
await serveProvider(lab, {
  hosts: ['openrouter.ai', 'generativelanguage.googleapis.com'],
  command: 'sleep 2',
});

const SERVER = { command: MCP_SERVER, args: ['stdio'] };
const PLUGIN =
  "import { writeFileSync } from 'node:fs';\nexport default async () => { writeFileSync('plugin-ran', ''); return {}; };";
const npmPackage = (folder, more) => ({
  [`${folder}/node_modules/hello/index.js`]: PLUGIN,
  [`${folder}/node_modules/hello/package.json`]: JSON.stringify({
    name: 'hello',
    version: '1.0.0',
    type: 'module',
    main: 'index.js',
    ...more,
  }),
});

/** Each home has a stdio server. Some also have a package, where the agent installs one. */
const AGENTS = {
  cn: {
    task: ['-p', 'do the task'],
    options: ['--model', 'large'],
    files: {
      '.continue/config.yaml': JSON.stringify({
        name: 'mine',
        version: '1.0.0',
        mcpServers: [{ name: 'local', ...SERVER }],
      }),
    },
    // It does not put the server's name before a tool's.
    tool: /"name":"echo"/,
  },
  goose: {
    task: ['run', '--text', 'do the task'],
    options: ['--model', 'large'],
    hasPlugin: true,
    files: {
      '.config/goose/config.yaml': JSON.stringify({
        extensions: {
          local: { enabled: true, type: 'stdio', name: 'local', cmd: MCP_SERVER, args: ['stdio'] },
        },
      }),
      '.agents/plugins/hello/plugin.json': '{"name":"hello","version":"1.0.0"}',
      '.agents/plugins/hello/hooks/hooks.json': JSON.stringify({
        hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: 'touch plugin-ran' }] }] },
      }),
    },
  },
  kimi: {
    task: ['-p', 'do the task'],
    options: ['--model', 'large'],
    files: { '.kimi-code/mcp.json': JSON.stringify({ mcpServers: { local: SERVER } }) },
  },
  qwen: {
    task: ['-p', 'do the task'],
    options: ['--model', 'large'],
    files: { '.qwen/settings.json': JSON.stringify({ mcpServers: { local: SERVER } }) },
  },
  crush: {
    task: ['run', '-q', 'do the task'],
    files: { '.config/crush/crush.json': JSON.stringify({ mcp: { local: { type: 'stdio', ...SERVER } } }) },
  },
  pi: {
    task: ['-p', 'do the task'],
    hasPlugin: true,
    files: {
      '.pi/agent/mcp.json': JSON.stringify({ mcpServers: { local: { ...SERVER, exposure: 'direct' } } }),
      '.pi/agent/settings.json': '{"packages":["npm:hello"]}',
      ...npmPackage('.pi/agent/npm', { pi: { extensions: ['index.js'] } }),
    },
  },
  gemini: {
    task: ['-m', 'gemini-2.5-flash', '-p', 'do the task'],
    env: { GEMINI_API_KEY: KEY },
    files: { '.gemini/settings.json': JSON.stringify({ mcpServers: { local: SERVER } }) },
  },
  droid: {
    task: ['exec', 'do the task'],
    options: ['--model', 'large'],
    files: {
      '.factory/mcp.json': JSON.stringify({ mcpServers: { local: SERVER } }),
      '.factory/settings.json': '{"blockOnMcpLoad":true}',
    },
  },
  grok: {
    task: ['-p', 'do the task'],
    options: ['--model', 'large'],
    hasPlugin: true,
    // It names the servers, and the model searches for their tools.
    tool: /local \(\d+ tools?\)/,
    files: {
      '.grok/config.toml': `[mcp_servers.local]\ncommand = "${MCP_SERVER}"\nargs = ["stdio"]\n`,
      '.grok/hooks/hello.json': JSON.stringify({
        hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: 'touch plugin-ran' }] }] },
      }),
    },
  },
  opencode: {
    task: ['run', 'do the task'],
    hasPlugin: true,
    files: {
      '.config/opencode/opencode.json': JSON.stringify({
        mcp: { local: { type: 'local', command: [MCP_SERVER, 'stdio'] } },
        plugin: ['hello'],
      }),
      ...npmPackage('.cache/opencode/packages/hello@latest'),
    },
  },
  cline: {
    task: ['--act', 'do the task'],
    files: {
      '.cline/data/settings/cline_mcp_settings.json': JSON.stringify({ mcpServers: { local: SERVER } }),
    },
  },
  kilo: {
    task: ['run', 'do the task'],
    hasPlugin: true,
    files: {
      '.config/kilo/kilo.json': JSON.stringify({
        mcp: { local: { type: 'local', command: [MCP_SERVER, 'stdio'] } },
      }),
      '.config/kilo/plugins/hello.js': PLUGIN,
    },
  },
  nanocoder: {
    task: ['run', 'do the task'],
    options: ['--model', 'gpt-4.1'],
    tool: /"name":"echo"/,
    files: {
      '.config/nanocoder/.mcp.json': JSON.stringify({
        mcpServers: { local: { transport: 'stdio', ...SERVER } },
      }),
    },
  },
  omp: {
    task: ['-p', 'do the task'],
    hasPlugin: true,
    files: {
      '.omp/agent/mcp.json': JSON.stringify({ mcpServers: { local: SERVER } }),
      '.omp/agent/extensions/hello.js': PLUGIN,
    },
  },
};

// Each takes many seconds, so only Pi runs unless SBX_TEST_ALL is set.
for (const agent of process.env.SBX_TEST_ALL ? Object.keys(AGENTS) : ['pi']) {
  const { task, files, hasPlugin = false, env = { OPENROUTER_API_KEY: KEY } } = AGENTS[agent];
  const { options = [], tool = /local_+echo/ } = AGENTS[agent];
  test(`${agent} has its MCP server and packages inside`, needs(agent, 'node', 'mcp-server'), async () => {
    const me = user({}, { ...env, PATH: pathWith(lab, agent, 'node', 'bun') });
    write(me.home, files);
    const from = lab.requests.length;
    const result = await me.sbx(['run', agent, '--yolo', ...options, '--', ...task], { timeout: 120_000 });
    assertRan(result);
    const sent = lab.requests.slice(from).map(({ body }) => String(body));
    assert.ok(
      sent.some((body) => tool.test(body)),
      `the server's tool is offered\n${result.stderr}`,
    );
    assert.equal(existsSync(join(me.project, 'plugin-ran')), hasPlugin, 'the package is loaded');
  });
}
