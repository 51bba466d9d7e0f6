import assert from 'node:assert/strict';
import { join } from 'node:path';
import { before, describe, test } from 'node:test';
import { assertRan, openMachine } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { cargo, serveCrates } from './projects/cargo.js';
import {
  assertEqual,
  assertEqualOrNamed,
  createUser,
  describeFolder,
  runOutside,
} from './projects/compare.js';
import { maven, MVN, serveArtifacts } from './projects/maven.js';
import { MAKE_VENV, PIP_INSTALL, python, RUN, serveWheels } from './projects/python.js';
import { web } from './projects/web.js';

const machine = await openMachine();

for (const project of [web, cargo, maven, python]) {
  describe(project.name, needs(...project.tools), () => {
    const me = createUser(machine, project);
    // A config of its own, so that each job still has a first run without it.
    const afterInit = { XDG_CONFIG_HOME: join(me.root, 'config-after-init') };
    before(async () => {
      await project.fetch(me, machine.lab);
      await me.host(`mkdir -p ~/.config; cp -r ~/.config ${afterInit.XDG_CONFIG_HOME}`);
      assertRan(await me.sbx(['init', '--yes'], { env: afterInit }));
    });
    for (const job of project.jobs) {
      test(`${job.name} is equal inside after sbx init, and before it sbx names what is missing`, async () => {
        const outside = await runOutside(me, job);
        await assertEqualOrNamed(me, job, outside);
        if (job.options.length === 0) return;
        const cache = await describeFolder(me, project.cache);
        await assertEqual(me, job, outside, afterInit);
        assert.equal(await describeFolder(me, project.cache), cache, "the user's cache changed");
      });
    }
  });
}

const FROM_MIRRORS = [
  ['cargo', cargo, serveCrates, 'cargo run', /^answer 42/],
  ['maven', maven, serveArtifacts, `${MVN} validate`, /BUILD SUCCESS/],
  ['pip', python, serveWheels, `${MAKE_VENV} && ${PIP_INSTALL} answer && ${RUN}`, /^answer 42/],
] as const;

for (const [name, project, serve, script, prints] of FROM_MIRRORS) {
  test(
    `--with ${name} fetches from a private mirror, and its credential stays outside`,
    needs(...project.tools),
    async () => {
      const me = createUser(machine, project);
      await serve(me, machine.lab);
      const search =
        'echo "credentials: $( (env; grep -rIh "" ~/.cargo/*.toml ~/.m2/*.xml ~/.config) 2>&1 | grep -c canary)"';
      const { stdout, stderr } = await me.inside(`${script}; ${search}`, ['--with', name]);
      assert.match(stdout, prints, stderr + stdout);
      assert.match(stdout, /^credentials: 0$/m);
    },
  );
}

// Gradle takes as long to start as all the other projects take to build.
if (process.env.SBX_TEST_ALL) {
  test("Gradle fetches from Maven's private mirror", needs('gradle', 'java'), async () => {
    const build = `repositories { mavenCentral() }; configurations { used }; dependencies { used 'corp:parent:42@pom' }
      println 'fetched ' + configurations.used.singleFile.name`;
    const me = createUser(machine, { ...maven, tools: ['gradle'], files: { 'build.gradle': build } });
    await serveArtifacts(me, machine.lab);
    const result = await me.inside('gradle --no-daemon --quiet projects', ['--with', 'maven']);
    assert.match(assertRan(result), /^fetched parent-42.pom$/m);
  });
}
