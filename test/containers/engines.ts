import assert from 'node:assert/strict';
import { it } from 'node:test';
import { assertRan } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { REGISTRY_TOKEN, serveCrush } from './registry.js';
import { assertAgentWorks } from './suites.js';
import { newUser, TIME_LIMIT } from './users.js';

/** What both engines promise beyond the shared suites. */
export function engineSuite(place) {
  it(
    'builds an image from the preset and a private registry, once',
    { ...TIME_LIMIT, ...needs('crush', 'crush-npm') },
    async () => {
      const { bed, flags, engine } = place();
      const npm = await serveCrush(bed);
      const said = await assertAgentWorks(bed, flags, npm);
      assert.match(said, /building an image of Crush[^]*step \d/);

      const user = newUser(bed, flags);
      const again = await user.sbx(['shell', 'crush', ...flags, '--', '-c', 'crush --version']);
      assert.match(assertRan(again), /crush version/);
      assert.doesNotMatch(again.stderr, /building/);
      const image = await user.host(
        `id=$(${engine} images -q sbx-crush); ${engine} inspect $id; ${engine} history --no-trunc $id`,
      );
      assert.match(image, /sbx-agent/);
      assert.doesNotMatch(image, new RegExp(`${REGISTRY_TOKEN}|registry\\.test`));
    },
  );

  it("keeps values, and the host's proxy settings, out of the engine's records", TIME_LIMIT, async () => {
    const { bed, flags, engine } = place();
    const proxy = 'http://user:proxy-password@proxy.test:3128';
    const user = newUser(bed, flags, {}, { GIVEN: 'given-value', ftp_proxy: proxy });
    const settings = JSON.stringify({ proxies: { default: { ftpProxy: proxy, httpsProxy: proxy } } });
    await user.host(`mkdir ~/.docker; echo '${settings}' >~/.docker/config.json`);
    const session = await user.session(['--env', 'GIVEN', '--allow', 'udp://time.test:123']);
    const inside = await session.ask('cat /proc/[0-9]*/environ | tr "\\0" "\\n"');
    assert.match(inside, /given-value/);
    assert.doesNotMatch(inside, /proxy-password/);
    const record = await user.host(`${engine} inspect $(${engine} ps -q)`);
    assert.match(record, /"NetworkMode": "none"/);
    assert.doesNotMatch(record, /given-value|proxy-password|\.sock"/);
    const { stderr } = await session.end();
    assert.match(stderr, /udp:\/\/time\.test:123 relays nothing without capture/);
    assert.equal(await user.host(`${engine} ps --all --quiet`), '');
  });

  it('is what doctor checks, when the config names it', TIME_LIMIT, async () => {
    const { bed, engine } = place();
    const user = newUser(bed, []);
    await user.host(`mkdir -p ~/.config/sbx; echo 'backend: ${engine}' >~/.config/sbx/config.yaml`);
    const output = assertRan(await user.sbx(['doctor', 'crush']));
    assert.match(output, new RegExp(`^ok +${engine} [^]*^ok +secrets[^]*^ok +namespaces`, 'm'));
    assert.doesNotMatch(output, /bubblewrap|warn/);
    const env = { DOCKER_HOST: `unix://${user.home}/none`, CONTAINER_HOST: `unix://${user.home}/none` };
    assert.match(assertRan(await user.sbx(['doctor'], { env }), 1), /^FAIL .* does not answer/);
  });

  it('names the image at the start, and when it lacks the command', TIME_LIMIT, async () => {
    const { bed, flags, engine } = place();
    const { stderr } = await newUser(bed, flags).sbx(['run', ...flags, '--', 'no-such-command']);
    assert.match(stderr, new RegExp(`on ${engine} \\(node:24-bookworm\\)[^]*not found in the image`));
  });

  it('ends the run when the line to the host is garbled', TIME_LIMIT, async () => {
    const { bed, flags, engine } = place();
    const user = newUser(bed, flags);
    const result = await user.inside(
      'echo ran; echo not a frame >/proc/$(pgrep -x sbx-bridge)/fd/1; sleep 1000',
    );
    assert.equal(assertRan(result, 137), 'ran\n');
    assert.equal(await user.host(`${engine} ps --all --quiet`), '');
  });
}
