// Turns paths of the user's set-up into read-only mounts, or says why they stay behind.
import { readdirSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { isSecretFolder, secretFilePattern } from '../../catalog/secret-names.js';
import { listFolder, lstat, stat } from '../../host/files.js';
import { realPath, traceLinks } from '../../host/paths.js';
import { whyTooBroad } from '../../host/project-root.js';
import type { LeftBehind } from '../../model/agent-setup.js';
import { nearestAbove } from '../../model/arrange-mounts.js';
import { ancestors, isWithin, isWithinAny } from '../../model/paths.js';
import type { Mount } from '../../model/plan.js';
import type { RunRequest } from '../../policy/request.js';
import { CREDENTIAL_PATH } from '../../preset/credential-problems.js';
import type { Preset } from '../../preset/schema.js';
import { withoutCredentials } from '../../project/credentials.js';
import { projectKey } from '../../state/stored.js';
import { attempt } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { homesFolder } from '../storage.js';
import { findRelocation, locateOnHost, SECOND_VIEW } from './places.js';

/** How far a shown folder is searched for secrets. A full walk of large plugins would slow every start. */
const MAX_SEARCHED_FOLDERS = 1000;

/** Collects the mounts for the set-up, and what cannot be shown. */
export class SetupPaths {
  readonly mounts: Mount[] = [];
  readonly leftBehind: LeftBehind[] = [];
  readonly notices: string[] = [];
  readonly request: RunRequest;
  readonly preset: Preset;
  readonly #writable: string[];
  readonly #shown: Map<string, Mount>;
  readonly #hidden: string[];

  constructor(request: RunRequest, preset: Preset, writable: string[], shown: Mount[]) {
    this.request = request;
    this.preset = preset;
    this.#writable = writable;
    this.#shown = new Map(shown.map((mount) => [mount.path, mount]));
    this.#hidden = shown.filter(({ role }) => role === 'secret').map(({ path }) => path);
  }

  /** Where the agent looks for one of the preset's paths in the home. */
  locateInside(path: string): string {
    const { project, host } = this.request;
    const relocation = findRelocation(this.preset, project, host.home);
    return relocation ? join(host.home, SECOND_VIEW, relocation.relocate(path)) : join(host.home, path);
  }

  /** The real path, unless it is missing or a sandbox could have aimed a link on the way. */
  resolve(path: string): string | undefined {
    const trace = traceLinks(path);
    return trace?.links.some((link) => isWithinAny(link.path, this.#writable)) ? undefined : trace?.real;
  }

  isWritable(real: string): boolean {
    return isWithinAny(real, this.#writable);
  }

  /** The widest folder around a file that a sandbox can write, or had as its project. */
  findSandboxedFolder(real: string): string | undefined {
    const homes = homesFolder(this.request.host);
    const keys = new Set(listFolder(homes).flatMap((agent) => listFolder(join(homes, agent))));
    return ancestors(real).findLast(
      (folder) => this.#writable.includes(folder) || keys.has(projectKey(folder)),
    );
  }

  /** Whether the sandbox has `real` at this path already, by a mount or as a copy. */
  isPresent(inside: string, real: string): boolean {
    const above = this.#shown.get(inside) ?? nearestAbove(inside, this.#shown);
    if (above?.replacesHost && above.path === '/') return /^\/(usr|bin|sbin|lib)\//.test(inside);
    if (above && above.role !== 'home' && above.kind !== 'scratch') return true;
    return Object.keys(this.preset.copyIn ?? {}).some((path) => {
      const copy = this.locateInside(path);
      const source = join(locateOnHost(path, this.preset, this.request.host), relative(copy, inside));
      return isWithin(inside, copy) && realPath(source) === real;
    });
  }

  isSecret(real: string): boolean {
    const { host } = this.request;
    const logins = Object.values(this.preset.logins ?? {}).map(({ file }) =>
      realPath(locateOnHost(file, this.preset, host)),
    );
    return (
      isWithinAny(real, [...this.#hidden, ...Object.values(host.folders)]) ||
      logins.some((file) => isWithin(file, real)) ||
      CREDENTIAL_PATH.test(real) ||
      secretFilePattern(basename(real), real) !== undefined ||
      [real, ...ancestors(real)].some((folder) => isSecretFolder(basename(folder), folder))
    );
  }

  /** Names a path with the grant that would show it. A secret gets no grant. */
  leave(path: string, real: string, why: string): void {
    const what = quoted(path);
    if (this.isSecret(real)) this.leftBehind.push({ kind: 'path', what, why: 'it may hold secrets' });
    else if (whyTooBroad(real, this.request.host)) this.leftBehind.push({ kind: 'path', what, why });
    else this.leftBehind.push({ kind: 'path', what, why, grant: { option: 'ro', value: path } });
  }

  /** Shows `real` at `inside`. Returns whether it is there now. */
  show(inside: string, real: string, reason: string): boolean {
    if (this.isPresent(inside, real)) return true;
    const stats = stat(real);
    const holdsWritable = this.#writable.some((folder) => folder !== real && isWithin(folder, real));
    if (this.isSecret(real) || holdsWritable || whyTooBroad(real, this.request.host)) {
      this.leave(real, real, 'it holds more than the set-up');
      return false;
    }
    if (!stats?.isDirectory() && !stats?.isFile()) return false;
    if (stats.isFile() && !this.isWritable(real)) {
      this.#add({ kind: 'read-only', path: inside, from: inside === real ? undefined : real }, reason);
      return true;
    }
    // A folder is mounted at its real path alone, where its masks are renewed.
    if (!this.isPresent(real, real)) {
      this.#add({ kind: 'read-only', path: real }, reason);
      this.#maskSecrets(real);
    }
    return this.link(inside, real, reason);
  }

  link(inside: string, real: string, reason: string): boolean {
    if (inside === real || this.isPresent(inside, real)) return true;
    if (this.#shown.get('/')?.replacesHost && !isWithin(inside, this.request.host.home)) {
      const why = `it is a link outside the home, which an image cannot have. Name ${quoted(real)} in the settings`;
      this.leftBehind.push({ kind: 'path', what: quoted(inside), why });
      return false;
    }
    this.#add({ kind: 'link', path: inside, from: real }, reason);
    return true;
  }

  #add(place: Pick<Mount, 'kind' | 'path' | 'from'>, reason: string, role: Mount['role'] = 'agent'): void {
    const mount = { ...place, role, source: `preset ${this.preset.name}`, reason };
    this.mounts.push(mount);
    this.#shown.set(mount.path, mount);
  }

  #maskSecrets(top: string): void {
    const folders = [top];
    let isComplete = true;
    const mask = (kind: Mount['kind'], path: string): void =>
      this.#add({ kind, path }, 'may hold secrets', 'secret');
    for (const folder of folders) {
      for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
        const { name } = entry;
        const path = join(folder, name);
        if (entry.isFile()) {
          const hasToken = name === '.npmrc' && withoutCredentials(path) !== undefined;
          if (hasToken || secretFilePattern(name, path)) mask('hidden-file', path);
        } else if (!entry.isDirectory() || name === 'node_modules') continue;
        else if (isSecretFolder(name, path)) mask('hidden-folder', path);
        else if (name === '.git') {
          if (withoutCredentials(join(path, 'config')) !== undefined) {
            mask('hidden-file', join(path, 'config'));
          }
        } else if (folders.length < MAX_SEARCHED_FOLDERS) folders.push(path);
        else isComplete = false;
      }
    }
    if (isComplete) return;
    this.notices.push(
      `only the first ${MAX_SEARCHED_FOLDERS} folders of ${quoted(top)} are searched for secret files. The agent can read any in the others.`,
    );
  }
}

/** The installed package that a program is part of, with the dependencies that it can load. */
export function findInstalledPackage(real: string): string | undefined {
  const [, modules, name] = /^(.*?\/node_modules)\/((?:@[^/]+\/)?[^/]+)/.exec(real) ?? [];
  // A global install has its dependencies inside it.
  if (modules && name) return basename(dirname(modules)) === 'lib' ? join(modules, name) : modules;
  return ancestors(real)
    .slice(0, 2)
    .find((folder) => lstat(join(folder, 'pyvenv.cfg')));
}
