import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { lstat, randomName, removeTree } from '../host/files.js';
import { NPM_INSTALL, runNpm } from '../host/npm.js';
import { writableHere } from '../host/project-root.js';
import { peekJson } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import type { Preset } from '../preset/schema.js';
import { agentFolder, npmInstallOf } from '../software/agent/locate.js';
import { nativeBinary } from '../software/agent/npm-layout.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { runHelper } from './helper-run.js';

/** Installs an agent in a folder of sbx's own. None of the agent's code runs outside a sandbox. */
export async function installAgent(
  preset: Preset,
  host: Host,
  version?: string,
): Promise<{ version?: string; folder: string }> {
  const method = npmInstallOf(preset);
  if (!method) {
    throw new SbxError(
      'unsupported',
      `${preset.title} has no npm package. Install it yourself and put ${preset.command} on PATH.`,
    );
  }
  if (version !== undefined && !/^\w[\w.+-]*$/.test(version)) {
    throw new SbxError('bad-input', `${quoted(version)} is not a version. Write one like 1.2.3, or latest.`);
  }
  const folder = agentFolder(preset, host);
  const draft = `${folder}.${randomName()}`;
  try {
    const wanted = `${method.npm}@${version ?? method.version ?? preset.testedWith}`;
    await runNpm([...NPM_INSTALL, wanted], host, writableHere(host)[0] ?? draft, draft);
    const root = join(draft, 'lib/node_modules', method.npm);
    if (method.download && !nativeBinary(method, root)) {
      const wrapper = [process.execPath, join(draft, 'bin', preset.command), '--version'];
      await runHelper(
        `downloading ${preset.title}`,
        wrapper,
        draft,
        { allow: Object.keys(method.download) },
        host,
      );
    }
    if (method.binary && !nativeBinary(method, root)) {
      throw new SbxError(
        'setup-failed',
        `${wanted} has no program for this system. Install ${preset.title} another way.`,
      );
    }
    const installed = peekJson<{ version?: string }>(join(root, 'package.json'))?.version;
    // The old install goes only once the new one is whole.
    if (lstat(folder)) renameSync(folder, `${draft}.old`);
    renameSync(draft, folder);
    return { version: installed, folder };
  } finally {
    removeTree(draft);
    removeTree(`${draft}.old`);
  }
}
