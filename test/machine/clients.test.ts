import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathWith } from '../support/agents.js';
import { assertRan, GIT_INIT, openMachine } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();

const served = user({ 'source/a.txt': '' });
await served.host(
  `cd source; ${GIT_INIT}; git clone -q --bare . ../repo.git; git -C ../repo.git update-server-info`,
);
const pom = (name, inner) =>
  `<project><modelVersion>4.0.0</modelVersion><groupId>t</groupId><artifactId>${name}</artifactId><version>1</version><packaging>pom</packaging>${inner}</project>`;

const HOSTS = ['tunnelled.test', 'intercepted.test'];
for (const host of HOSTS) {
  await lab.serve(host, ({ url }, response) => {
    const path = url.split('?')[0];
    if (path.startsWith('/repo.git')) return response.end(readFileSync(join(served.project, path)));
    if (path.endsWith('.pom')) return response.end(pom(path.split('/')[2], ''));
    if (path.endsWith('.sha1')) return response.writeHead(404).end();
    response.setHeader('content-type', 'application/json');
    response.end(
      '{"name":"p","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"p","version":"1.0.0"}}}',
    );
  });
}

const FILES = {
  'Get.java': `public class Get { public static void main(String[] a) throws Exception {
    var uri = java.net.URI.create(a[0]);
    uri.toURL().openStream().close();
    java.net.http.HttpClient.newHttpClient().send(java.net.http.HttpRequest.newBuilder(uri).build(), r -> java.net.http.HttpResponse.BodySubscribers.discarding());
  } }`,
  'pom.xml': pom(
    'child',
    `<dependencyManagement><dependencies>${HOSTS.map((_, index) => `<dependency><groupId>t</groupId><artifactId>bom${index}</artifactId><version>1</version><type>pom</type><scope>import</scope></dependency>`).join('')}</dependencies></dependencyManagement>
     <repositories><repository><id>central</id><url>\${env.URL}</url></repository></repositories>`,
  ),
  'settings.gradle': '',
  'build.gradle': `tasks.register('fetch') { doLast { ${JSON.stringify(HOSTS)}.each { resources.text.fromUri("https://$it/").asString() } } }`,
  // A company's proxy in the project's own settings is not reachable inside (clients must ignore it).
  '.npmrc': 'https-proxy=http://company.test:8080\ncafile=/nowhere.pem\n',
};

const forEachHost = (command) =>
  `for URL in ${HOSTS.map((host) => `https://${host}`).join(' ')}; do export URL; ${command} || exit 1; done`;
const MAVEN = forEachHost('mvn -B -q -Dmaven.repo.local=$(mktemp -d) validate');

/** A name, what it needs, pinned tools for PATH, and a script that fetches from both hosts. */
const CLIENTS = [
  ['curl', ['curl'], [], forEachHost('curl -fsS $URL')],
  ['wget', ['wget'], [], forEachHost('wget -qO- $URL')],
  ['git', ['git'], [], forEachHost('git clone -q $URL/repo.git $(mktemp -d)')],
  ['npm', ['npm'], [], forEachHost('npm view p version --registry $URL')],
  [
    'Python',
    ['python3'],
    [],
    forEachHost(`python3 -c 'import os, urllib.request as u; u.urlopen(os.environ["URL"])'`),
  ],
  [
    'Node 24',
    ['node'],
    ['node'],
    forEachHost(`node -e 'fetch(process.env.URL).then(() => https.get(process.env.URL, (r) => r.resume()))'`),
  ],
  ['Java', ['java'], [], forEachHost('java Get.java $URL')],
  ['Maven 3.8', ['mvn'], [], MAVEN],
  ['Maven 3.9', ['maven'], ['maven'], MAVEN],
  ['Gradle', ['gradle'], ['gradle'], 'gradle --no-daemon -q fetch'],
];

for (const [name, required, tools, script] of CLIENTS) {
  test(
    `${name} uses the proxy, and trusts both the host's extra CA and the run's`,
    needs(...required),
    async () => {
      const me = user(FILES, { PATH: pathWith(lab, ...tools), TOKEN: 'the-real-token' });
      const before = lab.requests.length;
      const flags = ['--no-capture', '--allow', HOSTS[0], '--secret', `TOKEN@${HOSTS[1]}`];
      assertRan(await me.inside(script, flags, { timeout: 180_000 }));
      const seen = lab.requests.slice(before).map(({ host, headers }) => `${host} ${headers.authorization}`);
      assert.deepEqual(
        [...new Set(seen)],
        ['tunnelled.test undefined', 'intercepted.test Bearer the-real-token'],
      );
    },
  );
}

test("the usual roots are kept beside the run's, and loopback skips the proxy", async () => {
  const script =
    'grep -c BEGIN $SSL_CERT_FILE /etc/ssl/certs/ca-certificates.crt | cut -d: -f2; echo $NO_PROXY $no_proxy';
  const [inside, system, noProxy] = assertRan(
    await user().inside(script, ['--allow', 'GET intercepted.test/']),
  ).split('\n');
  assert.ok(Number(inside) > Number(system) - 3 && Number(system) > 50, `${inside} and ${system}`);
  assert.equal(noProxy, 'localhost,127.0.0.1,::1,0.0.0.0,sbx localhost,127.0.0.1,::1,0.0.0.0,sbx');
});
