import { readdirSync, readlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CREDENTIAL_HOLDERS, TOOLCHAINS, type Toolchain } from '../catalog/toolchains.js';
import { firstBytes, listFolder, lstat, stat } from '../host/files.js';
import { traceLinks } from '../host/paths.js';
import { isProgram } from '../host/programs.js';
import type { Host } from '../model/host.js';
import { isWithin, isWithinAny } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import { attempt } from '../text/errors.js';
import { linksLeavingSystem } from './system-links.js';

const SHARED_FOLDERS = [
  '/tmp',
  '/var/tmp',
  '/run',
  '/etc',
  '/opt',
  '/mnt',
  '/media',
  '/srv',
  '/proc',
  '/dev',
  '/sys',
];

/** Collects the read-only mounts that make programs of the host work inside, and no more than those. */
export class ToolMounts {
  readonly mounts: Mount[] = [];
  readonly recognised: { toolchain: Toolchain; root: string }[] = [];
  readonly #host: Host;
  readonly #writable: string[];
  readonly #system: string[];
  readonly #shown: string[];
  readonly #neverWhole: string[];
  readonly #searched = new Set<string>();
  role: Mount['role'] = 'toolchain';

  constructor(host: Host, writable: string[], system: Mount[]) {
    this.#host = host;
    this.#writable = writable;
    this.#system = system.map(({ path }) => path);
    this.#shown = [...this.#system];
    const holders = CREDENTIAL_HOLDERS.map((name) => join(host.home, name));
    this.#neverWhole = [...holders, ...Object.values(host.folders), ...writable, ...SHARED_FOLDERS];
  }

  /** Recreates the links on the way to a path. Returns its real path, unless a sandbox could have chosen it. */
  follow(path: string): string | undefined {
    const trace = traceLinks(path);
    if (
      !trace ||
      [trace.real, ...trace.links.map((link) => link.path)].some((step) => isWithinAny(step, this.#writable))
    ) {
      return undefined;
    }
    for (const link of trace.links) this.#add('link', link.path, 'leads to a program', link.target);
    return trace.real;
  }

  show(path: string, reason: string): void {
    const real = this.follow(path);
    if (real === undefined) return;
    if (this.#isTooBroad(real)) this.#showPrograms(real, reason);
    else this.#add('read-only', real, reason);
  }

  /** Shows a folder of programs, the install around it, and what its links lead to. */
  showFolder(folder: string): void {
    if (this.#searched.has(folder)) return;
    this.#searched.add(folder);
    if (isWithinAny(folder, this.#system)) {
      return linksLeavingSystem(folder, this.#host).forEach((link) => this.showProgram(link));
    }
    if (!this.#showInstall(folder)) this.show(folder, 'on PATH');
    // Where people drop scripts by hand, the interpreter may be anywhere.
    const isLoose = ['bin', '.local/bin'].some((name) => folder === join(this.#host.home, name));
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const isLink = entry.isSymbolicLink();
      if (!isLink && !isLoose) continue;
      const path = `${folder}/${entry.name}`;
      if (isLoose || !this.#staysInView(path)) this.showProgram(path);
    }
  }

  /** Shows one program with its install and its interpreter. */
  showProgram(path: string): void {
    const real = isProgram(path) ? this.follow(path) : undefined;
    if (real === undefined || this.#searched.has(real)) return;
    this.#searched.add(real);
    if (!isWithinAny(real, this.#shown)) this.#showAround(real);
    const interpreter = /^#!\s*(\/\S+)/.exec(firstBytes(real))?.[1];
    if (interpreter === undefined) return;
    // A virtual environment is found from where its python link is, not from where that leads.
    const beside = this.follow(dirname(interpreter));
    if (beside && lstat(join(beside, '../pyvenv.cfg'))) this.showFolder(beside);
    this.showProgram(interpreter);
  }

  #showAround(program: string): void {
    const modules = /^.*?\/node_modules(?=\/)/.exec(program)?.[0];
    const folder = dirname(program);
    if (modules) return this.show(modules, 'packages of a program on PATH');
    if (this.#toolchainOf(folder)) this.showFolder(folder);
    else if (!this.#isTooBroad(folder)) this.show(join(folder, 'lib'), 'libraries of a program on PATH');
    this.show(program, 'a program on PATH');
  }

  #toolchainOf(folder: string): { toolchain: Toolchain; root: string } | undefined {
    for (const toolchain of TOOLCHAINS) {
      const root = toolchain.folder.exec(folder)?.[1];
      if (root && toolchain.markers.every((marker) => lstat(join(root, marker)))) return { toolchain, root };
    }
    return undefined;
  }

  #showInstall(folder: string): boolean {
    const found = this.#toolchainOf(folder);
    // Beside ~/bin lie the user's own folders, not an install.
    if (!found || isWithin(this.#host.home, found.root)) return false;
    const { toolchain, root } = found;
    if (!this.recognised.some((known) => known.root === root)) this.recognised.push(found);
    for (const name of toolchain.show) {
      if (name === '*') this.#showPrograms(root, toolchain.name);
      else this.show(join(root, name), toolchain.name);
    }
    for (const name of toolchain.fromHome ?? []) this.show(join(this.#host.home, name), toolchain.name);
    for (const name of toolchain.hide ?? []) this.#hide(join(root, name), toolchain.name);
    return toolchain.show.includes('*') || isWithinAny(folder, this.#shown);
  }

  #showPrograms(folder: string, reason: string): void {
    for (const name of listFolder(folder)) {
      if (isProgram(join(folder, name))) this.show(join(folder, name), reason);
    }
  }

  #hide(path: string, name: string): void {
    const real = traceLinks(path)?.real;
    if (real !== path || this.mounts.some((mount) => mount.path === path)) return;
    const kind = stat(path)?.isDirectory() ? 'hidden-folder' : 'hidden-file';
    this.mounts.push({
      kind,
      path,
      role: this.role,
      source: 'PATH',
      reason: `${name} may keep credentials there`,
    });
  }

  #isTooBroad(path: string): boolean {
    return this.#neverWhole.some((kept) => isWithin(kept, path));
  }

  /** A quick test that spares most links of a large folder a full trace. */
  #staysInView(link: string): boolean {
    const target = attempt(() => readlinkSync(link)) ?? '';
    return !target.includes('/') || isWithinAny(resolve(dirname(link), target), this.#shown);
  }

  #add(kind: 'read-only' | 'link', path: string, reason: string, from?: string): void {
    if (isWithinAny(path, this.#shown)) return;
    this.#shown.push(path);
    this.mounts.push({
      kind,
      path,
      from,
      role: this.role,
      source: this.role === 'agent' ? 'preset' : 'PATH',
      reason,
    });
  }
}
