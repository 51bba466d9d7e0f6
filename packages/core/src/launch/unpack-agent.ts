import { renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder, lstat, makePrivateFolder, randomName, removeTree } from '../host/files.js';
import type { Host } from '../model/host.js';
import { DAY_MS } from '../model/time.js';
import type { Preset } from '../preset/schema.js';
import type { Agent } from '../software/agent/locate.js';
import { unpackedFolder } from '../software/agent/show.js';
import { attempt, SbxError } from '../text/errors.js';
import { runHelper } from './helper-run.js';

const UNUSED_AFTER_MS = 7 * DAY_MS;

/** Lets the agent unpack itself, in a sandbox with no project and no network, so that the result can be shared. */
export async function unpackAgent(agent: Agent, preset: Preset, host: Host): Promise<void> {
  const folder = unpackedFolder(agent, preset, host);
  if (!preset.unpack) return;
  const draft = makePrivateFolder(`${folder}.${randomName()}`);
  try {
    const env = Object.entries({ ...preset.env, [preset.unpack.variable]: draft }).map((pair) =>
      pair.join('='),
    );
    const ro = [...agent.paths, ...agent.programs];
    await runHelper(
      `unpacking ${preset.title}`,
      [...agent.command, ...preset.unpack.arguments],
      draft,
      { env, ro },
      host,
    );
    const { program } = preset.unpack;
    if (program && !lstat(join(draft, program))) {
      throw new SbxError(
        'setup-failed',
        `${preset.title} did not unpack ${program}. Check the preset's unpack.`,
      );
    }
    // This fails only when another run got there first.
    attempt(() => renameSync(draft, folder));
  } finally {
    removeTree(draft);
  }
  for (const name of listFolder(dirname(folder)).filter((other) => other !== basename(folder))) {
    const older = join(dirname(folder), name);
    if (Date.now() - (lstat(older)?.atimeMs ?? 0) > UNUSED_AFTER_MS) removeTree(older);
  }
}
