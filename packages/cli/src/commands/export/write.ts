import { chmodSync, mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { say } from '#core/internal/command.js';
import { lstat, realPath, replaceFile } from '#core/internal/host.js';
import { ancestors, isWithin, type Host } from '#core/internal/model.js';
import { errnoOf, quoted, SbxError, shellWord } from '#core/internal/text.js';

/** The real path of the folder to write, once it is known to be safe. */
export function outFolder(path: string, project: string): string {
  const refuse = (problem: string): never => {
    throw new SbxError('bad-input', `${quoted(path)} ${problem}`);
  };
  const isPlanted = (part: string): boolean =>
    lstat(part)?.isSymbolicLink() === true && isWithin(realPath(join(part, '..')), project);
  if ([path, ...ancestors(path)].some(isPlanted)) {
    refuse('is reached through a link in the project, which an agent may have made. Remove the link.');
  }
  const out = realPath(path);
  // Compose also reads .env and compose.override.yaml from there.
  if (out === project) {
    refuse('is the project itself, where the agent could change its own rules. Name a folder in it.');
  }
  if (isWithin(out, join(project, '.git'))) refuse("is in git's own folder. Name another.");
  if (lstat(out)?.isDirectory() === false) refuse('is not a folder. Remove it, or name another.');
  return out;
}

/** Writes all of the files and says so, or writes none if one is in the way. */
export function writeFiles(out: string, files: Record<string, string>, { cwd }: Host, force = false): void {
  const present = Object.keys(files).filter((name) => lstat(join(out, name)));
  const folder = present.find((name) => lstat(join(out, name))?.isDirectory());
  if (folder) throw new SbxError('bad-input', `${quoted(join(out, folder))} is a folder. Move it away.`);
  if (present.length > 0 && !force) {
    throw new SbxError(
      'bad-input',
      `${quoted(out)} already has ${present.join(', ')}. Nothing was written. To replace, add --force.`,
    );
  }
  try {
    mkdirSync(out, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      replaceFile(join(out, name), text);
      // Whatever the umask: the containers' users read these.
      chmodSync(join(out, name), text.startsWith('#!') ? 0o755 : 0o644);
    }
  } catch (error) {
    if (!errnoOf(error)) throw error;
    throw new SbxError(
      'bad-input',
      `cannot write in ${quoted(out)} (${errnoOf(error)}). Name another folder.`,
    );
  }
  say(`wrote ${Object.keys(files).join(', ')} in ${shellWord(relative(cwd, out) || '.')}`);
}
