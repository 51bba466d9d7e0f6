import { join } from 'node:path';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { parse as parseIni } from 'ini';
import { readBytesIfExists } from '../host/read-file.js';
import { decodeText } from '../host/text-file.js';
import type { Host } from '../model/host.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';

// The user's own settings of package managers. A project's are never read.

export interface MavenSettings {
  localRepository?: string;
  mirrors: { id?: string; mirrorOf?: string; url?: string }[];
  servers: { id?: string; username?: string; password?: string }[];
}

function readToolFile(path: string): string {
  const bytes = readBytesIfExists(path);
  return bytes ? decodeText(bytes) : '';
}

export const configFolder = ({ environment, home }: Host): string =>
  environment.XDG_CONFIG_HOME || join(home, '.config');

/** A file in npm's format, with `${NAME}` filled in. */
export function readNpmrc(path: string, { environment }: Host): Record<string, string> {
  const fill = (text: string): string =>
    text.replace(/\$\{(\w+)\??\}/g, (_, name: string) => environment[name] ?? '');
  return Object.fromEntries(
    Object.entries(parseIni(readToolFile(path))).flatMap(([key, value]) =>
      typeof value === 'string' ? [[fill(key), fill(value)]] : [],
    ),
  );
}

export const readUserNpmrc = (host: Host): Record<string, string> =>
  readNpmrc(
    host.environment.NPM_CONFIG_USERCONFIG ||
      host.environment.npm_config_userconfig ||
      join(host.home, '.npmrc'),
    host,
  );

/** What `go env` would print: the shell's value, else the one that `go env -w` saved as a line of NAME=VALUE. */
export function readGoSetting(name: string, host: Host): string | undefined {
  const saved = readToolFile(join(configFolder(host), 'go/env')).split('\n');
  return host.environment[name] || saved.find((line) => line.startsWith(`${name}=`))?.slice(name.length + 1);
}

export function readMavenSettings({ home, environment }: Host): MavenSettings {
  const path = join(home, '.m2/settings.xml');
  const text = readToolFile(path).trim();
  const verdict = text === '' || XMLValidator.validate(text);
  if (verdict !== true) {
    throw new SbxError(
      'bad-config',
      `${printable(path)}:${verdict.err.line}: this is not XML. Fix that line.`,
    );
  }
  const { settings } = new XMLParser({
    parseTagValue: false,
    htmlEntities: true,
    isArray: (name) => name === 'mirror' || name === 'server',
    tagValueProcessor: (_, value) =>
      value
        .replaceAll('${user.home}', () => home)
        .replace(/\$\{env\.(\w+)\}/g, (_whole, name: string) => environment[name] ?? ''),
  }).parse(text);
  return {
    localRepository: settings?.localRepository,
    mirrors: settings?.mirrors?.mirror ?? [],
    servers: settings?.servers?.server ?? [],
  };
}
