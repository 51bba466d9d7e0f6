import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { createProvider, finalReply } from '@sbx/testkit';
import { pathWith } from '../support/agents.js';
import { answerAsBedrock, isSignedBy } from '../support/bedrock.js';
import { assertRan, openMachine, read, write } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { ARN, CLAUDE_VERTEX, HOSTS, ROUTES, tokenOf } from './cloud-routes.js';

const { lab, user } = await openMachine();
const provider = createProvider({
  command: '(env; grep -rlas real-credentia[l] ~ /tmp /run /etc) > seen.txt; true',
});

const awsKeysOf = (round) => ({
  AccessKeyId: `ASIAMOCK00000000000${round}`,
  SecretAccessKey: `secret/real-credential-${round}`,
  SessionToken: `session/real-credential-${round}`,
});

/** The clouds accept one credential at a time. With `expires`, the first ends once the model has asked for a tool. */
const cloud = { round: 1, expires: false, home: '', accepted: [] };
function setRound(round) {
  cloud.round = round;
  write(cloud.home, {
    token: `${tokenOf(round)}\n`,
    'aws.json': JSON.stringify({ Version: 1, ...awsKeysOf(round) }),
  });
}

const MODELS = {
  data: [
    {
      id: 'gpt-4.1',
      name: 'gpt-4.1',
      model_picker_enabled: true,
      policy: { state: 'enabled' },
      supported_endpoints: ['/chat/completions'],
      capabilities: {
        type: 'chat',
        family: 'gpt-4.1',
        limits: { max_context_window_tokens: 128_000, max_prompt_tokens: 128_000, max_output_tokens: 16_000 },
        supports: { streaming: true, tool_calls: true },
      },
    },
  ],
};
const DOCUMENTS = {
  'api.shop.ghe.com/copilot_internal/user': {
    login: 'tester',
    copilot_plan: 'enterprise',
    chat_enabled: true,
    endpoints: { api: 'https://copilot-api.shop.ghe.com' },
  },
  'copilot-api.shop.ghe.com/models': MODELS,
};

async function serveCloud(host, request, response) {
  const { method, url: path, headers } = request;
  const seen = { host, method, path, headers, body: Buffer.concat(await request.toArray()).toString() };
  if (cloud.expires && cloud.round === 1 && seen.body.includes('seen.txt')) setRound(2);
  const isAws = host.startsWith('bedrock');
  const sent = headers['api-key'] ?? headers['x-api-key'] ?? headers['x-goog-api-key'];
  // A key goes in a key's header, and a token never does.
  const isAccepted = sent
    ? sent === 'real-credential-key'
    : headers.authorization?.endsWith(` ${tokenOf(cloud.round)}`);
  if (!isAccepted && !(isAws && isSignedBy(seen, awsKeysOf(cloud.round)))) {
    return response.writeHead(isAws ? 403 : 401).end(JSON.stringify({ message: headers }));
  }
  cloud.accepted.push({ ...seen, round: cloud.round });
  if (path.includes('/echo')) return response.end(JSON.stringify(headers));
  if (host.endsWith('amazonaws.com')) return answerAsBedrock(seen, response, provider);
  const document = DOCUMENTS[host + path];
  if (document) {
    return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(document));
  }
  const url = path.replace(/:\w*rawPredict.*/i, '/messages');
  return provider.handler(
    Object.assign(Readable.from([Buffer.from(seen.body)]), { method, url, headers }),
    response,
  );
}

for (const host of Object.values(HOSTS)) {
  await lab.serve(host, (request, response) => serveCloud(host, request, response));
}

// The real AWS CLI reads the profile. The other three are stand-ins that check their arguments.
const standIn = (words) => `#!/bin/sh\ncase "$*" in "${words}"*) cat ~/token ;; *) exit 2 ;; esac\n`;
const HOME_FILES = {
  'bin/az': standIn('account get-access-token --resource https://cognitiveservices.azure.com'),
  'bin/gcloud': standIn('auth application-default print-access-token'),
  'bin/gh': standIn('auth token --hostname=shop.ghe.com'),
  '.aws/config': '# Work\r\n[profile my.work]\r\nregion = eu-west-3\r\ncredential_process = cat aws.json\r\n',
};

function setUp(tools, env, files = {}) {
  const me = user({}, { AWS_EC2_METADATA_DISABLED: 'true', ...env });
  me.env.PATH = `${join(me.home, 'bin')}:${pathWith(lab, ...tools)}`;
  write(me.home, { ...HOME_FILES, ...files });
  Object.assign(cloud, {
    home: me.home,
    accepted: [],
    expires: !Object.values(env).includes('real-credential-key'),
  });
  setRound(1);
  return me;
}

const HEADLESS = {
  claude: ['-p', 'go'],
  codex: ['exec', '--skip-git-repo-check', 'go'],
  gemini: ['-p', 'go'],
  copilot: ['-p', 'go', '-s'],
  pi: ['-p', 'go'],
  opencode: ['run', 'go'],
  crush: ['run', '-q', 'go'],
};

for (const { agent, host, env = {}, files, options = [], args = [], lasts } of ROUTES) {
  const tools = [agent, 'node'];
  test(`${agent} finishes a task at ${host}, and never holds the credential`, needs(...tools), async () => {
    const me = setUp(tools, env, files);
    cloud.expires &&= !lasts;
    const before = lab.requests.length;
    const result = await me.sbx(['run', agent, ...options, '--yolo', '--', ...HEADLESS[agent], ...args], {
      timeout: 60_000,
    });
    assert.ok(assertRan(result).includes(finalReply), result.stdout + result.stderr);
    assert.equal(cloud.accepted.findLast(({ method }) => method === 'POST').host, HOSTS[host]);
    assert.equal(cloud.accepted.at(-1).round, cloud.expires ? 2 : 1);
    const ownHosts = [HOSTS[host], { bedrock: HOSTS.profiles, github: HOSTS.account }[host]];
    assert.deepEqual(
      lab.requests.slice(before).filter((request) => !ownHosts.includes(request.host)),
      [],
    );
    assert.match(result.stderr, /model requests?, [1-9]\d* tokens? in/);
    assert.doesNotMatch(result.stderr, /sbx: .*(refused|dropped|placeholder)/);

    const seen = read(me.project, 'seen.txt');
    assert.match(seen, /^SBX_RUN=/m);
    assert.doesNotMatch(seen, /^\//m, 'a file inside holds the credential');
    assert.doesNotMatch(seen + result.stdout + result.stderr, /real-credential/);
    assert.equal(await me.host('grep -rla real-credential ~/.local ~/project || true'), '');
    if (env.ANTHROPIC_MODEL) {
      assert.ok(cloud.accepted.some(({ path }) => decodeURIComponent(path).includes(ARN)));
    }
  });
}

test("Vertex's token goes only to the user's project, and no reply shows it", needs('claude'), async () => {
  const me = setUp(['claude'], CLAUDE_VERTEX);
  const post = (project) =>
    `curl -s -w ' %{http_code}\\n' -d {} https://${HOSTS.vertex}/v1/projects/${project}/locations/europe-west1/publishers/google/models/echo:generateContent`;
  const script = `${post('shop-1')}; ${post('other')}; curl -s -d x https://${HOSTS.tokens}/token`;
  const output = assertRan(await me.sbx(['shell', 'claude', '--', '-c', script]));
  assert.match(output, /"Bearer \*+".* 200\nsbx refused .*\n 403\n.*"access_token":"gho_sbxPlaceholder/);
  assert.equal(cloud.accepted.length, 1);
});

test("AWS keys in variables stay outside too, and a reply cannot show the session's token", async () => {
  const { AccessKeyId, SecretAccessKey, SessionToken } = awsKeysOf(1);
  const env = {
    AWS_ACCESS_KEY_ID: AccessKeyId,
    AWS_SECRET_ACCESS_KEY: SecretAccessKey,
    AWS_SESSION_TOKEN: SessionToken,
  };
  const me = setUp([], { ...env, AWS_REGION: 'eu-west-3' });
  const script = `env; curl -s -d body 'https://${HOSTS.bedrock}/model/echo:0/invoke?b=1&a=x%20y'`;
  const output = assertRan(await me.inside(script, ['--provider', 'bedrock']));
  assert.match(output, /"x-amz-security-token":"\*+"/);
  assert.doesNotMatch(output, /real-credential|ASIAMOCK/);
  assert.ok(isSignedBy(cloud.accepted[0], awsKeysOf(1)));
  assert.ok(!isSignedBy({ ...cloud.accepted[0], body: 'other' }, awsKeysOf(1)));
});

test('a cloud that is set up wrongly stops the run, and names the setting', needs('claude'), async () => {
  const rows = [
    [{ ...CLAUDE_VERTEX, ANTHROPIC_VERTEX_PROJECT_ID: '*' }, /ANTHROPIC_VERTEX_PROJECT_ID is "\*"/],
    [
      { ...CLAUDE_VERTEX, ANTHROPIC_VERTEX_BASE_URL: 'https://proxy.example' },
      /ANTHROPIC_VERTEX_BASE_URL gives/,
    ],
    [{ CLAUDE_CODE_USE_FOUNDRY: '1' }, /Set ANTHROPIC_FOUNDRY_RESOURCE/],
    [{ CLAUDE_CODE_USE_BEDROCK: '1', AWS_PROFILE: 'missing' }, /aws configure export-credentials.* failed/],
  ];
  for (const [env, message] of rows) {
    const result = await setUp(['claude'], env).sbx(['run', 'claude', '--', '-p', 'go']);
    assertRan(result, 125);
    assert.match(result.stderr, message);
  }
});
