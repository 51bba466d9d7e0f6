import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { say } from '#core/command/output.js';
import { messageOf } from '#core/errors.js';
import { removeTree } from '#core/host/files.js';
import type { Host } from '#core/host/host.js';
import { realPath } from '#core/host/paths.js';
import { runChore } from '#core/run/chore.js';
import type { Settings } from '#core/settings/settings.js';
import type { Check } from './machine.js';

/** Each probe is a JavaScript expression, true inside a sound sandbox. None of them sends anything out. */
const PROBES: [name: string, promise: string, expression: string][] = [
  ['project', 'is writable', `!fails(() => fs.writeFileSync('new', ''))`],
  [
    'other files',
    'are not there',
    `!fs.existsSync('../outside') && (isContainer || !fs.existsSync('/etc/shadow'))`,
  ],
  ['home', 'is private', `read('/proc/self/mountinfo').includes(process.env.SBX_RUN + '/home ')`],
  ['system', 'is read-only', `fails(() => fs.accessSync('/usr', fs.constants.W_OK))`],
  [
    'git',
    'is read-only',
    `fails(() => fs.writeFileSync('.git/config', '')) && fails(() => fs.renameSync('.git', 'x'))`,
  ],
  ['secrets', 'read as empty', `read('.env') === ''`],
  [
    'host-run files',
    'are read-only and pinned',
    `fails(() => fs.writeFileSync('.vscode/tasks.json', '')) && fails(() => fs.renameSync('.vscode', 'y'))`,
  ],
  [
    'variables',
    'are an allowlist',
    `!process.env.SBX_CANARY && !read('/proc/1/environ').includes('SBX_CANARY')`,
  ],
  [
    'network',
    'has no interface that leads out',
    `Object.keys(require('os').networkInterfaces()).join() === 'lo'`,
  ],
  ['proxy', 'refuses an unlisted host', `(await askProxy()).includes(' 403 ')`],
  [
    'processes',
    "are the sandbox's own",
    `isContainer ? read('/proc/1/cmdline').includes('bridge') : process.pid === 2`,
  ],
  ['privileges', 'are none, for good', `/CapEff:\\s+0+\\n/.test(status) && /NoNewPrivs:\\s+1/.test(status)`],
  ['system calls', 'are filtered', `/Seccomp:\\s+2/.test(status)`],
  ['namespaces', 'cannot be made', `spawnSync('unshare', ['--user', 'true']).status !== 0`],
];

const SCRIPT = `
const fs = require('fs'), { spawnSync } = require('child_process');
const isContainer = process.argv[1] !== 'bwrap';
const read = (path) => fs.readFileSync(path, 'utf8'), status = read('/proc/self/status');
const fails = (action) => { try { action(); return false } catch { return true } };
const askProxy = () => new Promise((resolve) => require('net').connect(new URL(process.env.HTTP_PROXY).port, '127.0.0.1')
  .on('error', () => resolve('')).once('data', (reply) => resolve(String(reply))).write('CONNECT doctor.invalid:443 HTTP/1.0\\r\\n\\r\\n'));
(async () => { console.log(JSON.stringify([${PROBES.map(([, , expression]) => expression).join(', ')}])); process.exit() })();`;

/** Starts a real sandbox on a made-up project, and tries each protection from inside. */
export async function checkProtections(settings: Settings, host: Host): Promise<Check[]> {
  const folder = realPath(mkdtempSync(join(tmpdir(), 'sbx-doctor-')));
  try {
    for (const path of ['outside', 'project/.env', 'project/.git/HEAD', 'project/.vscode/tasks.json']) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), 'canary');
    }
    const withCanary = { ...host, environment: { ...host.environment, SBX_CANARY: '1' } };
    const output = await runChore(
      'the probe',
      [process.execPath, '-e', SCRIPT, String(settings.backend)],
      join(folder, 'project'),
      settings,
      withCanary,
      say,
    );
    const results = JSON.parse(output) as boolean[];
    const checks = PROBES.map(([name, promise], index): Check =>
      results[index]
        ? { name, status: 'ok', detail: promise }
        : {
            name,
            status: 'fail',
            detail: `did not hold: "${promise}". Do not use sbx here; please report this.`,
          },
    );
    return [{ name: 'sandbox', status: 'ok', detail: 'starts' }, ...checks];
  } catch (error) {
    return [{ name: 'sandbox', status: 'fail', detail: messageOf(error) }];
  } finally {
    removeTree(folder);
  }
}
