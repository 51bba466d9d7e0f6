import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { after, test } from 'node:test';
import { serveProvider } from '@sbx/testkit';
import { assertRan, openMachine, read, write } from '../support/machine.js';
import { needs, toolPrefix } from '../support/tools.js';
import { LIVED_IN, MCP_TOKEN, moveIn, STDIO_TOKEN } from './lived-in-home.js';

const machine = await openMachine();
const { lab } = machine;
await serveProvider(lab, { hosts: ['api.anthropic.com', 'api.openai.com'], command: 'true' });

// The real server's code, behind the lab's host, which checks the token.
const FRONT = `
  const [root, socket] = process.argv.slice(1);
  const { createServer } = await import(root + '/dist/server/index.js');
  const sdk = await import(root + '/node_modules/@modelcontextprotocol/sdk/dist/esm/server/streamableHttp.js');
  (await import('node:http')).createServer(async (request, response) => {
    const transport = new sdk.StreamableHTTPServerTransport({ enableJsonResponse: true });
    await createServer().server.connect(transport);
    await transport.handleRequest(request, response);
  }).listen(socket, () => console.log('ready'));`;

let serving;
async function serveMcp() {
  const root = `${toolPrefix('mcp-server')}/lib/node_modules/@modelcontextprotocol/server-everything`;
  const socketPath = `${lab.root}/mcp.sock`;
  server = lab.spawn([process.execPath, '--input-type=module', '-e', FRONT, root, socketPath], {
    stdio: 'pipe',
  });
  await once(server.stdout, 'data', { signal: AbortSignal.timeout(60_000) });
  await lab.serve('mcp.example.com', (incoming, response) => {
    const { method } = incoming;
    // Without HTTP/2's pseudo-headers.
    const headers = Object.fromEntries(Object.entries(incoming.headers).filter(([name]) => name[0] !== ':'));
    if (headers.authorization !== `Bearer ${MCP_TOKEN}`) return response.writeHead(403).end();
    if (method !== 'POST') return response.writeHead(405).end();
    return incoming.pipe(
      request({ socketPath, method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, { 'content-type': 'application/json' })),
      ),
    );
  });
}
let server;
after(() => server?.kill());

/** What the model was sent, and whether the HTTP server was asked for its tools, during a job. */
async function observe(job) {
  const from = lab.requests.length;
  const result = await job();
  assertRan(result);
  const requests = lab.requests.slice(from);
  const sentTo = (pattern) =>
    requests
      .filter(({ host }) => pattern.test(host))
      .map(({ body }) => String(body))
      .join();
  const seen = {
    // Codex sends a skill's name without its description.
    marks: [
      ...new Set(
        sentTo(/^api\./)
          .replace('hello:greet', 'MARK-plugin ')
          .match(/(?<=MARK-)[a-z-]+/g),
      ),
    ].sort(),
    stdioServer: /local(__|-)echo|mcp__local/.test(sentTo(/^api\./)),
    httpServer: sentTo(/^mcp\./).includes('tools/list'),
  };
  return { seen, said: result.stderr };
}

for (const [agent, { task, marks, outside = [] }] of Object.entries(LIVED_IN)) {
  test(
    `${agent} has its set-up inside after sbx init, and before it sbx names the grant`,
    needs(agent, 'mcp-server'),
    async () => {
      await (serving ??= serveMcp());
      const me = await moveIn(machine, agent);
      const timeout = 120_000;
      const there = await observe(() =>
        lab.run([agent, ...outside, ...task], {
          cwd: me.project,
          env: { ...me.env, ...me.outsideEnv },
          timeout,
        }),
      );
      assert.deepEqual([there.seen.marks, there.seen.httpServer], [marks, true], 'outside');

      const named = await me.sbx(
        [
          'shell',
          agent,
          '--',
          '-c',
          `grep -rlsF -e ${MCP_TOKEN} -e ${STDIO_TOKEN} ~ /proc/self/environ; echo searched`,
        ],
        { timeout },
      );
      assert.equal(assertRan(named), 'searched\n', 'no token is inside');
      assert.match(named.stderr, /remote.* --allow mcp\.example\.com/);
      assert.match(named.stderr, /local.* --env API_TOKEN/);
      assert.match(named.stderr, /--conversations/);

      const proposed = assertRan(await me.sbx(['init', agent, '--yes']));
      assert.match(
        proposed,
        /1\. --allow mcp\.example\.com [^]*Not proposed:[^]*API_TOKEN[^]*--conversations/,
      );
      const here = await observe(() => me.sbx(['run', agent, '--', ...task], { timeout }));
      assert.deepEqual(here.seen, there.seen, here.said);
      assert.doesNotMatch(here.said, /stays behind/, 'each thing is said once');
      assert.doesNotMatch(here.said, /sbx: refused/, 'nothing that the agent needs is refused');
      assert.ok(here.seen.stdioServer, 'the stdio server');
    },
  );
}

test(
  'claude saves a local setting, which reaches the host by apply',
  needs('claude', 'mcp-server'),
  async () => {
    const me = await moveIn(machine, 'claude');
    const file = '.claude/settings.local.json';
    write(me.project, { [file]: '{}\n' });
    assertRan(await me.sbx(['run', 'claude', '--', 'plugin', 'disable', 'hello@market', '--scope', 'local']));
    assert.equal(read(me.project, file), '{}\n');
    assertRan(await me.sbx(['apply', '--yes']));
    assert.deepEqual(JSON.parse(read(me.project, file)).enabledPlugins, { 'hello@market': false });
  },
);
