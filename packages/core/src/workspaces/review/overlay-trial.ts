import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../host/digest.js';
import { makePrivateFolder, randomName, removeTree } from '../../host/files.js';
import { inlineFile } from '../../host/inline.js';
import type { Host } from '../../model/host.js';
import { loadState, saveState } from '../../state/stored.js';
import { attempt } from '../../text/errors.js';
import { runOverOverlay } from './overlay-view.js';

const MAX_REMEMBERED = 50;
const TRY_OVERLAY = inlineFile('./try-overlay.sh', import.meta.url);

const trialsFile = (host: Host): string => join(host.folders.state, 'overlay-trials.json');

/** Whether the kernel gives this project an overlay. A success holds until a reboot or a change of mounts. */
export async function overlayWorks(project: string, scratch: string, host: Host): Promise<boolean> {
  const system = ['/proc/sys/kernel/random/boot_id', '/proc/self/mountinfo'].map((file) =>
    attempt(() => readFileSync(file, 'latin1')),
  );
  const key = digest(JSON.stringify([project, host.environment.SBX_BWRAP, ...system]));
  const passed = loadState<{ passed: string[] }>(trialsFile(host))?.passed ?? [];
  if (passed.includes(key)) return true;
  const works = await tryOverlay(project, scratch, host).finally(() => removeTree(scratch));
  if (works) saveState(trialsFile(host), { passed: [key, ...passed].slice(0, MAX_REMEMBERED) });
  return works;
}

/** After a start that failed, the next one tries again and can fall back. */
export const forgetTrials = (host: Host): void => rmSync(trialsFile(host), { force: true });

/** Some file systems mount an overlay, and then cannot mark a folder in it as replaced. */
async function tryOverlay(project: string, scratch: string, host: Host): Promise<boolean> {
  const name = `.sbx-${randomName()}`;
  const made = (path: string): string => makePrivateFolder(join(scratch, path));
  made(`lower/${name}`);
  const overlay = ['--overlay-src', made('lower'), '--overlay', made('upper'), made('work')];
  const script = [TRY_OVERLAY, join(project, name)];
  const { answer, end } = await runOverOverlay(project, host, overlay, script);
  end();
  return answer === 'works';
}
