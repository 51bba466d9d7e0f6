import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { KEY } from '../support/agents.js';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();

test(
  "allowed traffic goes through the company's Squid, whose password stays outside",
  needs('squid', 'openssl'),
  async () => {
    for (const host of ['docs.test', 'direct.test', 'other.test', 'api.openai.com']) await lab.serve(host);
    await lab.serve('docs.test', undefined, { port: 80 });
    const me = user({}, { OPENAI_API_KEY: KEY });
    const config = `http_port 127.0.0.1:3128
auth_param basic program /usr/lib/squid/basic_ncsa_auth ${me.root}/passwords
acl staff proxy_auth REQUIRED
http_access allow staff
pid_filename none
pinger_enable off
access_log stdio:${me.root}/access.log
cache_log ${me.root}/cache.log`;
    write(me.root, { 'squid.conf': config, passwords: `me:${await me.host('openssl passwd -apr1 canary')}` });
    lab.spawn(['squid', '-N', '-f', join(me.root, 'squid.conf')]);
    await lab.waitForPort('127.0.0.1', 3128);

    const proxy = 'http://me:canary@127.0.0.1:3128';
    const script = `for url in https://{other,direct,docs}.test http://docs.test https://api.openai.com/v1/models; do curl -fs $url; echo; done; env | grep -c canary; true`;
    const flags = [
      '--provider',
      'openai',
      ...['docs.test', 'docs.test:80', 'direct.test'].flatMap((rule) => ['--allow', rule]),
    ];
    const result = await me.inside(script, flags, {
      env: { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, NO_PROXY: 'direct.test' },
    });
    assert.equal(
      assertRan(result),
      '\nhello from direct.test\nhello from docs.test\nhello from docs.test\nhello from api.openai.com\n0\n',
    );
    assert.equal(lab.requests.at(-1).headers.authorization, `Bearer ${KEY}`);
    await eventually(() => /api\.openai\.com:443/.test(read(me.root, 'access.log')));
    assert.match(read(me.root, 'access.log'), /CONNECT docs\.test:443 me/);
    assert.doesNotMatch(read(me.root, 'access.log'), /other\.test|direct\.test/);
    assert.doesNotMatch(assertRan(await me.sbx(['log', '--json'])), /canary/);
  },
);
