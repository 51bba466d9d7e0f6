import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { serveSsh } from '../support/git-server.js';
import { assertRan, captureForbidden, GIT_INIT, openMachine } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user } = await openMachine();
for (const host of ['api.allowed.test', 'other.test']) {
  await lab.serve(host);
  await lab.listen(host, 5432, (socket) => socket.on('error', () => {}).end(`database at ${host}`));
  await lab.listenUdp(host, 9999, (message) => `${message} from ${host}`);
}

const NO_PROXY =
  'unset ${!HTTP@} ${!http@} ${!npm@} NODE_USE_ENV_PROXY GIT_CONFIG_PARAMETERS; JAVA_TOOL_OPTIONS=${JAVA_TOOL_OPTIONS##* }';
const FETCH = `node -e 'fetch("https://" + process.argv[1]).then((reply) => reply.text()).then(console.log)'`;
const FILES = {
  'Get.java': `public class Get { public static void main(String[] a) throws Exception {
    System.out.println(new String(new java.net.URL("https://" + a[0]).openStream().readAllBytes())); } }`,
  // A connected socket takes replies only from the address and port that it sent to.
  'udp.py': `import socket, sys
client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); client.settimeout(10)
client.connect((sys.argv[1], 9999)); client.send(b"hello"); print(client.recv(99).decode())`,
};
const CLIENTS = [
  ['curl', [], [], `sh -c 'curl -fs https://$0 && echo'`],
  [
    'Python',
    [],
    [],
    `python3 -c 'import sys, urllib.request as u; print(u.urlopen("https://" + sys.argv[1]).read().decode())'`,
  ],
  ["the system's Node", [], [], FETCH],
  ['Node 24', ['node'], ['node'], FETCH],
  ['Java', ['java'], [], 'java Get.java'],
  ['a UDP client', [], [], 'python3 udp.py'],
];

for (const [name, required, tools, command] of CLIENTS) {
  test(
    `with no proxy variable, ${name} reaches an allowed host and no other`,
    needs(...required),
    async () => {
      const me = user(FILES, { PATH: [...tools.map(toolBin), '/usr/bin', lab.env.PATH].join(':') });
      const before = lab.lookups.length;
      const script = `${NO_PROXY}; ${command} api.allowed.test; ${command} other.test 2>/dev/null || echo refused`;
      const result = await me.inside(script, [
        '--allow',
        '*.allowed.test',
        '--allow',
        'udp://*.allowed.test:9999',
      ]);
      assert.equal(assertRan(result), 'hello from api.allowed.test\nrefused\n');
      assert.match(result.stderr, /refused other\.test/);
      assert.deepEqual([...new Set(lab.lookups.slice(before))], ['api.allowed.test']);
    },
  );
}

test('a name keeps its own address, and looking it up sends nothing out (pitfall 7)', async () => {
  const before = lab.lookups.length;
  const script =
    'for name in a b a; do getent hosts $name.allowed.test | cut -d" " -f1; done; getent hosts data.other.test; true';
  const [first, second, again, ...rest] = assertRan(
    await user().inside(script, ['--allow', '*.allowed.test']),
  ).split('\n');
  assert.deepEqual([again, rest], [first, ['']]);
  assert.notEqual(second, first);
  assert.deepEqual(lab.lookups.slice(before), []);
});

test('address rules work directly, and rules added live take effect', async () => {
  const me = user(FILES);
  const address = lab.resolve('other.test');
  const session = await me.session(['--allow', `${lab.resolve('api.allowed.test')}:5432`]);
  const database = (host) => session.ask(`cat 2>/dev/null </dev/tcp/${host}/5432 || echo refused`);
  assert.equal(await database(lab.resolve('api.allowed.test')), 'database at api.allowed.test');
  assert.deepEqual([await database(address), await database('other.test')], ['refused\n', 'refused\n']);
  assert.match(await session.ask(`python3 udp.py ${address}`), /unreachable/);

  assertRan(await me.sbx(['allow', 'other.test:5432', `udp://${address}:9999`]));
  assert.equal(await database('other.test'), 'database at other.test');
  assert.equal(await session.ask(`python3 udp.py ${address}`), 'hello from other.test\n');
  assert.match(
    (await me.sbx(['allow', 'other.test:*'])).stderr,
    /any port through the proxy, and directly on 22, 80/,
  );
  assertRan(await session.end());
});

test("the sandbox's own servers work beside capture, and a clash is reported", async () => {
  const serve =
    'python3 -m http.server 5432 &>/dev/null & until curl -so /dev/null localhost:5432; do sleep 0.05; done; echo serving';
  const published = await user().inside(`getent hosts other.test >/dev/null; ${serve}`, [
    '--allow',
    'other.test:5432',
    '--publish',
    '5432',
  ]);
  assert.equal(assertRan(published), 'serving\n');
  assert.match(published.stderr, /port 5432 is published or a host port/);

  const serverFirst = await user().inside(`${serve}; getent hosts other.test >/dev/null`, [
    '--allow',
    'other.test:5432',
  ]);
  assert.match(serverFirst.stderr, /cannot capture tcp port 5432.*a server inside listens/);
  const captureFirst = await user().inside('getent hosts other.test; python3 -m http.server 5432', [
    '--allow',
    'other.test:5432',
  ]);
  assert.match(captureFirst.stderr, /capture held port 5432/);
});

for (const [name, flags, wrapper] of [
  ['--no-capture', ['--no-capture'], []],
  ['capture forbidden', [], captureForbidden()],
]) {
  test(`with ${name}, only the proxy leads out, by HTTP or SOCKS5`, async () => {
    const script = `curl -s --noproxy '*' https://other.test; echo $?; curl -s https://other.test; curl -s -x socks5h\${HTTP_PROXY#http} https://other.test`;
    const result = await user({}, {}, wrapper).inside(script, [
      ...flags,
      '--allow',
      'other.test',
      '--allow',
      'udp://other.test:9999',
    ]);
    assert.equal(assertRan(result), '6\nhello from other.testhello from other.test');
    assert.match(result.stderr, /udp:\/\/other\.test:9999 relays nothing without capture/);
    assert.equal(result.stderr.split('capture is off').length - 1, flags.length === 0 ? 1 : 0);
  });
}

test('git clone over ssh works with a rule and a key, and not without', needs('sshd', 'ssh'), async () => {
  const me = user();
  const key = join(me.home, '.ssh/id_ed25519');
  await me.host(`mkdir ~/.ssh ~/source; ssh-keygen -q -t ed25519 -N '' -f ${key}; cd ~/source; echo hi > a.txt; ${GIT_INIT}
    echo "git.test $(cat ${key}.pub)" > ~/.ssh/known_hosts`);
  await serveSsh(lab, 'git.test', key);

  const script = `git clone -q git.test:${me.home}/source /tmp/copy && cat /tmp/copy/a.txt`;
  const files = ['--ro', key, '--ro', '~/.ssh/known_hosts'];
  assertRan(await me.inside(script, files), 128);
  assert.equal(assertRan(await me.inside(script, [...files, '--allow', 'git.test:22'])), 'hi\n');
});
