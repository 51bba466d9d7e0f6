import { basename, join } from 'node:path';
import { listFolder, readBytes, stat } from '../host/files.js';
import type { Host } from '../host/host.js';
import { isWithin, isWithinAny, traceLinks } from '../host/paths.js';
import type { Preset } from '../preset/schema.js';
import { isSecretFolder, secretFilePattern } from '../project/secret-names.js';
import { isRecord } from '../settings/check.js';
import { parseSettings, type Json } from './json.js';

const MOST_FILES = 5000;

export interface UserFile {
  /** Relative to the home. */
  path: string;
  real: string;
  /** Changes when the file does. */
  stamp: string;
  mode: number;
}

/** The user's instructions, skills and settings that a preset names, found through any dotfile links. */
export function userFiles(preset: Preset, host: Host, writable: string[]): UserFile[] {
  const files: UserFile[] = [];
  const visit = (path: string, above: string[]): void => {
    const trace = traceLinks(join(host.home, path));
    // A sandbox could aim a link of its own at anything of the user's.
    if (
      !trace ||
      trace.links.some((link) => isWithinAny(link.path, writable)) ||
      files.length >= MOST_FILES
    ) {
      return;
    }
    const { real } = trace;
    const stats = stat(real);
    const name = basename(real);
    if (stats?.isFile() && !secretFilePattern(name, real) && !secretFilePattern(basename(path), real)) {
      files.push({
        path,
        real,
        stamp: `${stats.size}:${stats.mtimeMs}:${stats.ino}`,
        mode: stats.mode & 0o700,
      });
    }
    const isLoop = [...above, host.home].some((folder) => isWithin(folder, real));
    if (!stats?.isDirectory() || isLoop || name === '.git' || isSecretFolder(name, real)) return;
    for (const child of listFolder(real)) visit(`${path}/${child}`, [...above, real]);
  };
  for (const path of Object.keys(preset.copyIn ?? {})) visit(path, []);
  return files;
}

const CREDENTIAL_KEY =
  /(key|token|secret|pass(word|wd)?|_pat|credentials?|auth(orization)?|cookie|helper|proxy|headers|base_?url)$/i;
const CREDENTIAL_VALUE =
  /\b(sk-[\w-]{16,}|gh[pousr]_\w{16,}|github_pat_|AIza[\w-]{20,}|AKIA[A-Z\d]{12,}|xox[a-z]-|bearer \S{8,})|:\/\/[^/\s]*:[^/\s]*@/i;
const CREDENTIAL_LINE = /^\s*["']?[\w.-]*(key|token|secret|password|authorization)["']?\s*[=:].*$/gim;

/** A user's file as it goes inside: settings as data to merge, anything else as bytes. */
export function contentOf({ path, real }: UserFile): Json | Buffer | undefined {
  const bytes = readBytes(real);
  if (bytes && /\.(toml|ya?ml)$/.test(path)) {
    return Buffer.from(bytes.toString().replace(CREDENTIAL_LINE, ''));
  }
  if (!bytes || !/\.jsonc?$/.test(path)) return bytes;
  const settings = parseSettings(bytes.toString());
  if (settings) return withoutCredentials(settings) as Json;
  // A list is a skill's data. Settings that cannot be read cannot be checked either.
  return /^\s*\[/.test(bytes.toString('utf8', 0, 100)) ? bytes : undefined;
}

export function withoutCredentials(value: unknown): unknown {
  const isCredential = (item: unknown): boolean => typeof item === 'string' && CREDENTIAL_VALUE.test(item);
  if (Array.isArray(value)) return value.filter((item) => !isCredential(item)).map(withoutCredentials);
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(
    ([key, item]) => !CREDENTIAL_KEY.test(key) && !isCredential(item),
  );
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutCredentials(item)]));
}
