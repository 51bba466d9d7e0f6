import { renameSync, symlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { lstat, makePrivateFolder, randomName, removeTree } from '../host/files.js';
import { realPath } from '../host/paths.js';
import type { Host } from '../model/host.js';
import type { Preset } from '../preset/schema.js';
import { downloadOf, listOwnInstallers, type Download } from '../software/agent/install-methods.js';
import { agentFolder } from '../software/agent/locate.js';
import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { installBinary } from './install/binary.js';
import { installFromNpm } from './install/npm.js';
import { installFromIndex } from './install/python.js';

/** Installs an agent in a folder of sbx's own. None of the agent's code runs outside a sandbox. */
export async function installAgent(
  preset: Preset,
  host: Host,
  version?: string,
): Promise<{ version?: string; folder: string }> {
  const method = requireDownload(preset);
  if (version !== undefined && !/^\w[\w.+-]*$/.test(version)) {
    throw new SbxError('bad-input', `${quoted(version)} is not a version. Write one like 1.2.3, or latest.`);
  }
  const wanted = version ?? method.version ?? preset.testedWith;
  // npm would take a repository or a folder in a version's place, and builds a repository on the host.
  if (!/^[\w^~<>=*][\w.+^~<>=*| -]*$/.test(wanted)) {
    const problem = `the preset ${preset.name} names ${quoted(wanted)}, which is not a version.`;
    throw new SbxError('bad-config', `${problem} Write one like 1.2.3 there, or give --agent-version.`);
  }
  const folder = agentFolder(preset, host);
  const draft = makePrivateFolder(`${folder}.${randomName()}`);
  try {
    const job = [wanted, preset, draft, host] as const;
    let installed: string | undefined;
    if ('npm' in method) installed = await installFromNpm(method, ...job);
    else if ('pypi' in method) installed = await installFromIndex(method, ...job);
    else installed = await installBinary(method, ...job);
    // A Python environment has its own path written into it, so it stays where it was made.
    replaceInstall(folder, draft, 'pypi' in method);
    return { version: installed, folder };
  } catch (error) {
    removeTree(draft);
    throw error;
  }
}

export function requireDownload(preset: Preset): Download {
  const method = downloadOf(preset);
  if (method) return method;
  const [installer] = listOwnInstallers(preset);
  const advice = installer
    ? `Install it with: ${installer}`
    : `Install it yourself and put ${preset.command} on PATH.`;
  throw new SbxError(
    'unsupported',
    printable(`${preset.title} has no npm package, Python package or download. ${advice}`),
  );
}

/** The old install goes only once the new one is whole. */
function replaceInstall(folder: string, draft: string, byLink: boolean): void {
  const linked = lstat(folder)?.isSymbolicLink() ? realPath(folder) : undefined;
  if (lstat(folder)) renameSync(folder, `${draft}.old`);
  if (byLink) symlinkSync(basename(draft), folder);
  else renameSync(draft, folder);
  removeTree(`${draft}.old`);
  const earlier = linked && folder + basename(linked).slice(basename(folder).length);
  // A link that the user made may lead anywhere.
  if (earlier?.startsWith(`${folder}.`) && realPath(earlier) === linked) removeTree(earlier);
}
