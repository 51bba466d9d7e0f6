import { spawn } from 'node:child_process';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, makePrivateFolder, removeTree } from '../../host/files.js';
import { findSystemProgram } from '../../host/programs.js';
import type { Host } from '../../model/host.js';
import { newRunId } from '../../state/places.js';
import { attempt, succeeds } from '../../text/errors.js';

/**
 * Freeing thousands of files can take longer than copying them did, and nobody needs to wait for it. Only for a
 * folder of sbx's own that no sandbox is writing. What an interrupted removal left goes with the next.
 */
export function removeInBackground(folder: string, host: Host): void {
  // An overlay leaves a folder there that rm could not read.
  for (const layer of listFolder(folder)) attempt(() => removeTree(join(folder, layer, 'work')));
  const rm = findSystemProgram('rm');
  const trash = join(host.folders.state, 'trash');
  if (!rm || !succeeds(() => renameSync(folder, join(makePrivateFolder(trash), newRunId())))) {
    return removeTree(folder);
  }
  spawn(rm, ['-rf', '--', ...listFolder(trash)], { cwd: trash, env: {}, detached: true, stdio: 'ignore' })
    .on('error', () => {})
    .unref();
}
