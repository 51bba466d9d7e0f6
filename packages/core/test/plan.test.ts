import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { readHost } from '../src/host/host.js';
import { planRun } from '../src/launch/plan-run.js';
import { decidePolicy } from '../src/launch/request.js';

// The build fills these in.
globalThis.SBX_AGENT_FILES = [];
globalThis.SBX_VENDOR_KEYS = [];

const root = realpathSync(mkdtempSync(join(tmpdir(), 'sbx-plan-')));
after(() => rmSync(root, { recursive: true }));
const [home, project] = [join(root, 'home'), join(root, 'home/project')];
mkdirSync(join(project, 'app'), { recursive: true });
for (const name of ['app/.env', '.envrc']) writeFileSync(join(project, name), 'A=1');

const backendNamed = (name, { obstacle, options = [] } = {}) => ({
  name,
  title: name,
  options,
  node: `${name}-node`,
  findObstacle: async () => obstacle,
  canMountOverlay: () => false,
  findSoftware: async () => ({ mounts: [], variables: [], files: {}, shell: '/bin/sh', warnings: [] }),
});

async function planWith(settings, { traits = {}, intent = { command: ['true'], args: [] } } = {}) {
  const host = readHost({ cwd: project, environment: { HOME: home } });
  const request = await decidePolicy(intent, { project, layers: [{ settings }], warnings: [] }, host);
  const backends = { get: async (name) => backendNamed(name, traits[name]) };
  return (await planRun(request, backends)).planned.plan;
}

const mountAt = (plan, path) => plan.mounts.find((mount) => mount.path === join(project, path));

test('a plan hides secrets, protects host-run files and pins the folders above them', async () => {
  const plan = await planWith({});
  const kinds = ['', 'app/.env', '.envrc'].map((path) => mountAt(plan, path).kind);
  assert.deepEqual(kinds, ['writable', 'hidden-file', 'read-only']);
  assert.deepEqual(plan.pinned, [join(project, 'app')]);
  assert.equal(mountAt(await planWith({ reveal: ['.env'] }), 'app/.env'), undefined);
});

test('a plan is frozen all the way down', async () => {
  const plan = await planWith({});
  assert.throws(() => plan.warnings.push('late'), TypeError);
  assert.throws(() => (plan.mounts[0].kind = 'writable'), TypeError);
  assert.throws(() => plan.policy.network.allow.push({ rule: '*' }), TypeError);
});

test("the proxy's port gives way to one that the user names", async () => {
  const { proxyPort } = await planWith({});
  assert.equal((await planWith({ publish: [proxyPort] })).proxyPort, proxyPort + 1);
});

test('the plan is for the named back end, or else the first that can be used', async () => {
  assert.equal((await planWith({})).backend.name, 'bwrap');
  const traits = { bwrap: { obstacle: 'missing' }, docker: { obstacle: 'stopped' } };
  const fallback = await planWith({}, { traits });
  assert.equal(fallback.backend.name, 'podman');
  assert.match(fallback.warnings.join(), /bwrap is not available, so this runs in podman/);
  const named = await planWith({ backend: 'docker' }, { traits });
  assert.deepEqual([named.backend.name, named.warnings], ['docker', []]);
});

test('an option is refused by a back end that does not list it', async () => {
  await assert.rejects(planWith({ image: 'debian' }), /--image needs a container, and the back end is bwrap/);
  await assert.doesNotReject(planWith({ image: 'debian' }, { traits: { bwrap: { options: ['image'] } } }));
});

test("sbx's own work uses the back end's Node, and the user's command stays as given", async () => {
  const intent = { command: [process.execPath, '-v'], args: [] };
  assert.deepEqual((await planWith({}, { intent })).command, intent.command);
  assert.deepEqual((await planWith({}, { intent: { ...intent, isHelper: true } })).command, [
    'bwrap-node',
    '-v',
  ]);
});

test('a review redirects the project to a copy where the back end has no overlay', async () => {
  const plan = await planWith({ review: true });
  assert.equal(plan.review, 'copy');
  assert.ok(mountAt(plan, '').from.startsWith(join(home, '.local/state/sbx/reviews/')));
  assert.equal(mountAt(await planWith({}), '').from, undefined);
});
