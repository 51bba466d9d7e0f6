import { readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, listFolder, lstat, readText, stat } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { LAUNCH_TAKEOVER, type HostRunFile } from './host-run-files.js';
import { filesUnder, type Entry, type ProjectTree } from './tree.js';

export interface HostRunFinding {
  /** Relative to the project. */
  path: string;
  why: string;
  kind: 'protected' | 'editable' | 'git' | 'bare-git' | 'launcher' | 'unchecked';
  /** Differs when the file has changed in a way that matters. */
  fingerprint: string;
  /** The target, if it is a link that should not change. */
  link?: string;
}

const GIT_WHY = 'git runs its hooks and the commands in its config, even for a shell prompt';

export const hostRunNames = (files: HostRunFile[]): Set<string> =>
  new Set(['.git', 'HEAD', 'commondir', ...files.map(({ path }) => path.split('/').at(-1) ?? '')]);

/** Everything in the project that the host would execute. */
export function findHostRun(tree: ProjectTree, files: HostRunFile[]): HostRunFinding[] {
  const names = new Set(files.flatMap(({ path }) => path.split('/')));
  const found = new Map<string, HostRunFinding>();
  const add = (path: string, why: string, kind: HostRunFinding['kind']): void => {
    const absolute = join(tree.root, path);
    const fingerprint = found.has(path) ? undefined : fingerprintOf(absolute, kind);
    if (fingerprint === undefined) return;
    const link =
      kind !== 'editable' && lstat(absolute)?.isSymbolicLink() ? readlinkSync(absolute) : undefined;
    const holdsConfig = path.endsWith('package.json') && fingerprint.includes('"sbx":');
    found.set(path, {
      path,
      why: holdsConfig ? `${why}, and its "sbx" key limits the next run` : why,
      kind,
      fingerprint,
      link,
    });
  };
  tree.walk((entry, siblings) => {
    const { name, path } = entry;
    if (entry.kind === 'closed' || (entry.bytes && (name === '.git' || names.has(name)))) {
      found.set(path, {
        path,
        why: 'sbx cannot look inside it',
        kind: 'unchecked',
        fingerprint: 'unchecked',
      });
    } else if (name === '.git') {
      add(path, GIT_WHY, 'git');
    } else if (name === 'HEAD' && looksLikeGitFolder(siblings)) {
      add(dirname(path), GIT_WHY, 'bare-git');
    } else if (name === 'node_modules') {
      for (const planted of launchers(tree.root, path)) {
        add(planted, 'npx would run it in place of sbx', 'launcher');
      }
    } else if (names.has(name)) {
      for (const { at, file } of matchesOf(entry, files)) {
        const isFolder = file.editable && stat(join(tree.root, at))?.isDirectory();
        const paths = isFolder ? filesUnder(join(tree.root, at)).map((below) => `${at}/${below}`) : [at];
        for (const each of paths) add(each, file.why, file.editable ? 'editable' : 'protected');
      }
    }
    return undefined;
  });
  return [...found.values()];
}

function looksLikeGitFolder(entries: Entry[]): boolean {
  const has = (name: string): boolean => entries.some((entry) => entry.name === name);
  return (has('objects') && has('refs')) || has('commondir');
}

/** The table rows that an entry is, or, for a link such as `.vscode -> shared`, that it leads to. */
function matchesOf(entry: Entry, files: HostRunFile[]): { at: string; file: HostRunFile }[] {
  return files.flatMap((file) => {
    const parts = file.path.split('/');
    const depth = parts.lastIndexOf(entry.name) + 1;
    const isHere = depth > 0 && `/${entry.path}`.endsWith(`/${parts.slice(0, depth).join('/')}`);
    const applies = isHere && (depth === parts.length || entry.kind === 'link');
    return applies ? [{ at: [entry.path, ...parts.slice(depth)].join('/'), file }] : [];
  });
}

const launchers = (root: string, modules: string): string[] => [
  ...LAUNCH_TAKEOVER.folders.map((name) => `${modules}/${name}`),
  ...listFolder(join(root, modules, '.bin'))
    .filter((name) => LAUNCH_TAKEOVER.commands.test(name))
    .map((name) => `${modules}/.bin/${name}`),
];

function fingerprintOf(path: string, kind: HostRunFinding['kind']): string | undefined {
  const stats = lstat(path);
  if (!stats) return undefined;
  if (kind === 'editable') {
    return path.endsWith('/package.json') ? commandsIn(path) : (readText(path) ?? `${stats.ctimeMs}`);
  }
  // While a read-only mount holds, only the host can edit the file. A new inode means that it lapsed.
  return JSON.stringify([stats.ino, realPath(path), stat(path)?.ino]);
}

/** The parts of a manifest that run or configure something. Adding a dependency changes none of them. */
function commandsIn(manifest: string): string | undefined {
  const text = readText(manifest)?.replace(/^\ufeff/, '') ?? `${lstat(manifest)?.ctimeMs}`;
  const parts = attempt(() => Object.entries(JSON.parse(text) as object))?.filter(
    ([key, part]) => ['scripts', 'bin', 'sbx'].includes(key) && part && Object.keys(part).length > 0,
  );
  if (!parts) return text;
  return parts.length > 0
    ? JSON.stringify(Object.fromEntries(parts.sort(([a], [b]) => (a < b ? -1 : 1))))
    : undefined;
}
