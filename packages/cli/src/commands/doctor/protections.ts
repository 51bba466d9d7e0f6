import { copyFileSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { say } from '#core/internal/command.js';
import { inlineFile, realPath, removeTree } from '#core/internal/host.js';
import { runHelper, type Backend } from '#core/internal/launch.js';
import type { Check, Host } from '#core/internal/model.js';
import { messageOf } from '#core/internal/text.js';

const PROBES = inlineFile('./probes.cjs', import.meta.url);

type ProbeResult = boolean | null | 'emulated';

/** What each probe shows, by its name in probes.cjs. */
const PROTECTIONS = {
  project: 'is writable',
  'other files': 'are not there',
  home: 'is private',
  system: 'is read-only',
  git: 'is read-only',
  secrets: 'read as empty',
  'host-run files': 'are read-only, and their folders cannot be renamed',
  variables: 'are an allowlist',
  network: 'has no interface that leads out',
  proxy: 'refuses an unlisted host',
  processes: "are the sandbox's own",
  privileges: 'are dropped: no capabilities, and none can be gained',
  'system calls': 'are filtered',
  namespaces: 'cannot be made',
};

/** Starts a real sandbox on a made-up project, and tries each protection from inside. */
export async function checkProtections(
  backend: Backend,
  settings: Parameters<typeof runHelper>[3],
  host: Host,
): Promise<Check[]> {
  // An engine's virtual machine may be shown nothing but the home.
  const parent = backend.hasImageRoot ? host.home : tmpdir();
  const folder = realPath(mkdtempSync(join(parent, '.sbx-doctor-')));
  try {
    for (const path of ['outside', 'project/.env', 'project/.git/HEAD', 'project/.vscode/tasks.json']) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), 'canary');
    }
    const node = settings.rootfs ? bringNode(join(folder, 'project')) : [process.execPath];
    const withCanary = { ...host, environment: { ...host.environment, SBX_CANARY: '1' } };
    const output = await runHelper(
      'the probe',
      [...node, '-e', PROBES, backend.hasImageRoot ? 'image' : 'host'],
      join(folder, 'project'),
      settings,
      withCanary,
      say,
    );
    const results = JSON.parse(output) as Record<string, ProbeResult>;
    const checks = Object.entries(PROTECTIONS).map(([name, claim]) => toCheck(name, claim, results[name]));
    return [{ name: 'sandbox', status: 'ok', detail: 'starts' }, ...checks];
  } catch (error) {
    return [{ name: 'sandbox', status: 'fail', detail: messageOf(error) }];
  } finally {
    removeTree(folder);
  }
}

/** A root folder hides the host's Node and may have none, so a copy goes into the project. Returns the command. */
function bringNode(project: string): string[] {
  copyFileSync(process.execPath, join(project, 'node'));
  return ['sh', '-c', 'exec "$(command -v node || echo ./node)" "$@"', 'sh'];
}

function toCheck(name: string, claim: string, result: ProbeResult | undefined): Check {
  if (result === 'emulated') return { name, status: 'ok', detail: "are gVisor's own, not the host kernel's" };
  if (result) return { name, status: 'ok', detail: claim };
  if (result === null) {
    return {
      name,
      status: 'warn',
      detail: 'were not checked: the sandbox has no working unshare (util-linux).',
    };
  }
  return {
    name,
    status: 'fail',
    detail: `did not hold: "${claim}". Do not use sbx here; please report this.`,
  };
}
