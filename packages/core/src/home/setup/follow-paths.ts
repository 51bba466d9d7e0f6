import { basename, dirname, join, relative, resolve } from 'node:path';
import { filesUnder, lstat, stat } from '../../host/files.js';
import { peekText } from '../../host/read-file.js';
import type { LeftBehind, NamedPath } from '../../model/agent-setup.js';
import { holdsKnownToken } from '../../model/credential-rules.js';
import { ancestors, isWithin } from '../../model/paths.js';
import type { Mount } from '../../model/plan.js';
import type { RunRequest } from '../../policy/request.js';
import type { Preset } from '../../preset/schema.js';
import { quoted } from '../../text/printable.js';
import { listMovedFolders, locateOnHost, matchOnHost } from './places.js';
import { findInstalledPackage, SetupPaths } from './show-paths.js';

const SCRIPT = /\.(sh|bash|zsh|fish|py|[cm]?[jt]s|rb|pl|lua|jar)$/;
const SCRIPT_FOLDER = /^(scripts?|hooks?|bin|lib|helpers|tools)$/;
const DOCUMENT = /\.(md|mdx|markdown|rst)$/i;
const HOME_PREFIX = /^(~|\$HOME|\$\{HOME\})(?=\/)/;
const VARIABLE_PREFIX = /^\$(?:(\w+)|\{(\w+)(?::?-(.*))?\})(\/.*)/;
const MANIFESTS = ['package.json', 'pyproject.toml'];
const MAX_IMPORT_HOPS = 5;

/** Finds the plugins, scripts, imports and parent instructions of the user's set-up. It changes nothing. */
export function followSetupPaths(
  request: RunRequest,
  preset: Preset,
  writable: string[],
  shown: Mount[],
): { mounts: Mount[]; leftBehind: LeftBehind[]; notices: string[] } {
  const { host, project } = request;
  const { plugins = [], imports = [], parentInstructions = [] } = preset.setup ?? {};
  const paths = new SetupPaths(request, preset, writable, shown);
  for (const path of plugins.flatMap((folder) => matchOnHost(`${folder}/*`, preset, host))) {
    const real = paths.resolve(locateOnHost(path, preset, host));
    // Files are copied, so that one which the user removes leaves no empty file for the agent to load.
    if (real && stat(real)?.isDirectory()) paths.show(paths.locateInside(path), real, 'your plugins');
  }
  for (const named of request.setup?.named ?? []) followNamedPath(named, paths);

  const seen = new Set<string>();
  for (const path of imports) {
    const top = locateOnHost(path, preset, host);
    const files = stat(top)?.isDirectory() ? filesUnder(top).filter((file) => DOCUMENT.test(file)) : [top];
    for (const file of files.map((each) => resolve(top, each))) {
      followImports(
        { file, inside: join(paths.locateInside(path), relative(top, file)), hops: 0 },
        paths,
        seen,
      );
    }
  }
  for (const folder of ancestors(project)) {
    for (const file of parentInstructions.map((name) => join(folder, name))) {
      const real = lstat(file) && paths.resolve(file);
      // The agent's own folder in the home is the preset's to copy.
      if (!real || (folder === host.home && dirname(file) !== folder)) continue;
      // Any folder but the home may have been a sandbox's project.
      const boundary = folder === host.home ? undefined : folder;
      const isOthers = ![0, host.user.uid].includes(stat(real)?.uid ?? 0);
      if (isOthers || (boundary && !isWithin(real, boundary))) {
        paths.leave(file, real, "it is another user's, or a link that leads out of its folder");
      } else if (paths.show(file, real, 'instructions above the project') && imports.length > 0) {
        followImports({ file, inside: file, boundary, hops: 0 }, paths, seen);
      }
    }
  }
  return paths;
}

/** Where a word leads on the host and inside, if it is a path. */
function locateWord({ word, path, file, role }: NamedPath, paths: SetupPaths): [string, string] | undefined {
  const { host } = paths.request;
  if (role === 'plugin' && /^\.\.?\//.test(word)) {
    return [resolve(dirname(file), word), resolve(dirname(paths.locateInside(path)), word)];
  }
  const [, bare, braced, fallback, rest = ''] = VARIABLE_PREFIX.exec(word) ?? [];
  const moved = listMovedFolders(paths.preset, host).find(({ variable }) => variable === (bare ?? braced));
  if (moved) {
    const inHome = join(moved.folder, rest);
    return [locateOnHost(inHome, paths.preset, host), paths.locateInside(inHome)];
  }
  const expanded = (fallback ? fallback + rest : word)
    .replace(/^file:\/\//, '')
    .replace(HOME_PREFIX, () => host.home);
  return expanded.startsWith('/') ? [resolve(expanded), resolve(expanded)] : undefined;
}

function followNamedPath(named: NamedPath, paths: SetupPaths): void {
  const { host } = paths.request;
  const { file, role } = named;
  const [path, inside] = locateWord(named, paths) ?? [];
  if (!path || !inside || /^\/(dev|proc|sys|run)\/|\0/.test(path)) return;
  const real = paths.resolve(path);
  if (!real || path === '/' || path === '/tmp' || paths.isPresent(inside, real)) return;
  const stats = stat(real);
  const settings = paths.resolve(file) ?? file;
  const sandboxed = paths.findSandboxedFolder(settings);
  if (sandboxed && !isWithin(real, sandboxed)) {
    return paths.leave(path, real, `${quoted(file)} names it, and a sandbox can write that`);
  }
  const reason = `named in ${basename(file)}`;
  const isProgram = stats?.isFile() && (SCRIPT.test(real) || (stats.mode & 0o100) !== 0);
  if (role === 'plugin' && (isProgram || DOCUMENT.test(real) || stats?.isDirectory())) {
    paths.show(inside, real, reason);
    return;
  }
  if (!isProgram) return paths.leave(path, real, `${quoted(file)} names it, but it is no script`);

  const installed = findInstalledPackage(real);
  const isInPackage = (folder: string): boolean => MANIFESTS.some((name) => lstat(join(folder, name)));
  const source = ancestors(real)
    .slice(0, 3)
    .filter((folder) => !isWithin(host.home, folder))
    .find(isInPackage);
  const isInAgentFolder =
    dirname(dirname(path)) === dirname(file) && SCRIPT_FOLDER.test(basename(dirname(path)));
  if (installed) {
    if (paths.show(installed, installed, reason)) paths.link(inside, real, reason);
  } else if (source && role === 'server' && !paths.isPresent(source, source)) {
    paths.leave(source, source, 'it holds an MCP server, and is a project whose files the agent could read');
  } else if (
    isInAgentFolder &&
    basename(path) === basename(real) &&
    paths.resolve(dirname(path)) === dirname(real)
  ) {
    // Such scripts load their neighbours.
    paths.show(dirname(inside), dirname(real), reason);
  } else {
    paths.show(inside, real, reason);
  }
}

interface Importer {
  file: string;
  inside: string;
  /** Its imports must stay in this folder. */
  boundary?: string;
  hops: number;
}

function followImports(
  { file, inside, boundary, hops }: Importer,
  paths: SetupPaths,
  seen: Set<string>,
): void {
  const real = lstat(file) && paths.resolve(file);
  if (!real || hops >= MAX_IMPORT_HOPS || seen.has(inside)) return;
  seen.add(inside);
  for (const word of listImports(peekText(real) ?? '')) {
    const written = word.replace(HOME_PREFIX, () => paths.request.host.home);
    const path = [real, file]
      .map((from) => resolve(dirname(from), written))
      .find((each) => stat(each)?.isFile());
    const target = path && paths.resolve(path);
    if (!path || !target) continue;
    const place = resolve(dirname(inside), written);
    const limit = paths.findSandboxedFolder(real) ?? boundary;
    if (!paths.isPresent(place, target)) {
      if (limit && !isWithin(target, limit)) {
        paths.leave(path, target, `${quoted(file)} imports it, and a sandbox could have written that`);
        continue;
      }
      if (!DOCUMENT.test(target) || holdsKnownToken(peekText(target) ?? '')) {
        paths.leave(path, target, `${quoted(file)} imports it, but it is no document or holds a token`);
        continue;
      }
      if (!paths.show(place, target, `imported by ${basename(file)}`)) continue;
    }
    followImports({ file: path, inside: place, boundary: limit, hops: hops + 1 }, paths, seen);
  }
}

/** The paths after an @, outside code. */
function listImports(markdown: string): string[] {
  const prose = markdown
    .split('```')
    .filter((_, index) => index % 2 === 0)
    .join('\n')
    .replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/(?<!\S)@((?:\\ |[^\s#\0])+)/g)].map(([, path = '']) =>
    path.replaceAll('\\ ', ' '),
  );
}
