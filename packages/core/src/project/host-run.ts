import { readlinkSync, type Stats } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { filesUnder, listFolder, lstat, stat } from '../host/files.js';
import { isUtf8 } from '../host/names.js';
import { joinName, realPath } from '../host/paths.js';
import { peekText } from '../host/read-file.js';
import type { HostRunFile, HostRunFinding } from '../model/host-run.js';
import { isWithin } from '../model/paths.js';
import {
  compileNameFilter,
  extractManifestCommands,
  GIT_WHY,
  hasGitFolderNames,
  hasName,
  LAUNCHER_WHY,
  matchHostRunFiles,
  takesOverLaunch,
} from './classify-host-run.js';
import { isLoadedVariableFile, VARIABLES_WHY } from './steering-variables.js';
import type { ProjectTree } from './tree.js';

/** Everything in the project that the host would execute. */
export function findHostRun(tree: ProjectTree, files: HostRunFile[]): HostRunFinding[] {
  const { root } = tree;
  const mayMatch = compileNameFilter(files);
  const found = new Map<string, HostRunFinding>();
  const add = (path: string, why: string, kind: HostRunFinding['kind']): void => {
    const finding = found.has(path) ? undefined : describeFinding(root, { path, why, kind });
    if (finding) found.set(path, finding);
  };
  tree.walk((entry, siblings) => {
    const { name, path } = entry;
    if (entry.kind === 'closed' || (mayMatch(name) && !isUtf8(path))) {
      found.set(path, {
        path,
        why: 'sbx cannot look inside it',
        kind: 'unchecked',
        fingerprint: 'unchecked',
      });
    } else if (hasName(name, 'node_modules')) {
      for (const planted of listLaunchers(root, path)) add(planted, LAUNCHER_WHY, 'launcher');
    } else if (!mayMatch(name)) {
      return undefined;
    } else if (hasName(name, '.git')) {
      add(path, GIT_WHY, 'git');
      return false;
    } else if (hasName(name, 'head') && hasGitFolderNames(siblings.map((sibling) => sibling.name))) {
      add(dirname(path), GIT_WHY, 'bare-git');
    } else {
      for (const { path: at, file } of matchHostRunFiles(path, entry.kind === 'link', files)) {
        if (file.atRoot && file.editable) continue;
        const paths = file.editable ? expandFolder(root, at) : [at];
        for (const each of paths) add(each, file.why, file.editable ? 'editable' : 'protected');
      }
      if (isLoadedVariableFile(name)) add(path, VARIABLES_WHY, 'variables');
    }
    return undefined;
  });
  // A program's config folder can be large, so its files are compared by change time and are not read.
  for (const { path: folder, why } of files.filter((file) => file.atRoot && file.editable)) {
    for (const path of expandFolder(root, folder)) {
      if (found.has(path) || /(^|\/)(\.git|node_modules)\//.test(path)) continue;
      const stats = lstat(join(root, path));
      if (stats) found.set(path, { path, why, kind: 'editable', fingerprint: `${stats.ctimeMs}` });
    }
  }
  return [...found.values()];
}

/**
 * Stays the same when a file is renamed. An inode number is reused after a deletion, so the time of birth is
 * part of it. Undefined where the file system records none.
 */
export const identifyFile = (stats: Stats | undefined): string | undefined =>
  stats?.birthtimeMs ? `${stats.ino}@${stats.birthtimeMs}` : undefined;

function describeFinding(
  root: string,
  { path, why, kind }: Pick<HostRunFinding, 'path' | 'why' | 'kind'>,
): HostRunFinding | undefined {
  const absolute = joinName(root, path);
  const stats = lstat(absolute);
  if (!stats) return undefined;
  const target = stats.isSymbolicLink() ? stat(absolute) : stats;
  if (kind === 'variables') {
    // It is read only once it has changed. A folder of this name is a Python environment.
    return target?.isFile() ? { path, why, kind, fingerprint: `${target.ino} ${target.ctimeMs}` } : undefined;
  }
  if (kind !== 'editable') {
    // While a read-only mount holds, only the host can edit the file. A new inode means that the mount lapsed.
    const identity = identifyFile(stats);
    // Relative, so that it stays the same when the host renames the project.
    const real = realPath(absolute);
    const place = isWithin(real, root) ? relative(root, real) : real;
    const fingerprint = JSON.stringify([stats.ino, place, target?.ino]);
    const detail = stats.isSymbolicLink() ? { link: readlinkSync(absolute) } : { identity };
    return { path, why, kind, fingerprint, ...detail };
  }
  const text = peekText(absolute) ?? `${stats.ctimeMs} unreadable`;
  if (!hasName(path, 'package.json')) return { path, why, kind, fingerprint: text };
  const fingerprint = extractManifestCommands(text);
  if (fingerprint === undefined) return undefined;
  const note = fingerprint.includes('"sbx":') ? ', and its "sbx" key limits the next run' : '';
  return { path, why: why + note, kind, fingerprint };
}

const expandFolder = (root: string, path: string): string[] =>
  stat(join(root, path))?.isDirectory()
    ? filesUnder(join(root, path)).map((file) => join(path, file))
    : [path];

function listLaunchers(root: string, modules: string): string[] {
  // The usual names are tried as well, since a folder that cannot be listed can still be entered.
  const list = (folder: string, usual: string[]): string[] => {
    const names = listFolder(join(root, modules, folder));
    return names.length > 0 ? names : usual;
  };
  return list('', ['@sbx', 'sbx', '.bin'])
    .flatMap((name) =>
      hasName(name, '.bin') ? list(name, ['node', 'sh', 'sbx']).map((command) => [name, command]) : [[name]],
    )
    .filter((below) => takesOverLaunch(below))
    .map((below) => join(modules, ...below));
}
