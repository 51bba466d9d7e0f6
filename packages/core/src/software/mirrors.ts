import { join } from 'node:path';
import type { Mirror, RegistryName } from '../catalog/registries.js';
import { runNpm } from '../host/npm.js';
import { readTextIfExists, readTextIfReadable } from '../host/read-file.js';
import { readSettingsIfExists } from '../host/read-settings.js';
import type { Host } from '../model/host.js';
import { getValueAt } from '../text/data-values.js';
import { attempt, SbxError } from '../text/errors.js';

/** The registries that the user's own configuration names. A project's files are ignored. */
export async function readMirror(name: RegistryName, host: Host, project: string): Promise<Mirror> {
  const { environment: env, home } = host;
  const config = env.XDG_CONFIG_HOME ?? join(home, '.config');
  switch (name) {
    case 'npm':
      return readNpmMirror(host, project);
    case 'pip': {
      const files = [env.PIP_CONFIG_FILE, `${config}/pip/pip.conf`, `${home}/.pip/pip.conf`, '/etc/pip.conf'];
      const main = env.PIP_INDEX_URL ?? findInFiles(files, /^\s*index[-_]url\s*[=:]\s*(\S+)/m);
      const extra =
        env.PIP_EXTRA_INDEX_URL ?? findInFiles(files, /^\s*extra[-_]index[-_]url\s*[=:](.*(?:\n[ \t].*)*)/m);
      return buildMirror(main, extra?.split(/\s+/));
    }
    case 'cargo':
      return readCargoMirror(env.CARGO_HOME ?? `${home}/.cargo`);
    case 'go': {
      const [main, ...extra] = (
        env.GOPROXY ??
        findInFiles([`${config}/go/env`], /^GOPROXY=(.*)/m) ??
        ''
      ).split(/[,|]/);
      return buildMirror(main, extra);
    }
    case 'maven': {
      const settings = readTextIfExists(`${home}/.m2/settings.xml`)?.replace(/<!--.*?-->/gs, '') ?? '';
      const mirrors = settings.match(/<mirror>.*?<\/mirror>/gs) ?? [];
      const central = mirrors.find((mirror) => /<mirrorOf>[^<]*(\*|central)/.test(mirror));
      return buildMirror(central && /<url>\s*([^<\s]+)/.exec(central)?.[1]);
    }
    case 'github':
      return {};
  }
}

async function readNpmMirror(host: Host, project: string): Promise<Mirror> {
  const listing = await runNpm(['config', 'list', '--json'], host, project, join(host.folders.data, 'npm'));
  const config = JSON.parse(listing) as Record<string, unknown>;
  const main = stripUrlCredentials(config.registry);
  if (!main) {
    throw new SbxError(
      'bad-config',
      "npm's registry setting is not a plain URL. See: npm config get registry",
    );
  }
  const scopes = Object.entries(config).flatMap(([key, value]) => {
    const scope = /^(@[\w.-]+):registry$/.exec(key)?.[1];
    const url = stripUrlCredentials(value);
    return scope && url ? [[scope, url]] : [];
  });
  return { main, extra: Object.fromEntries(scopes) };
}

async function readCargoMirror(folder: string): Promise<Mirror> {
  // Where both exist, cargo reads the one with no extension.
  const config =
    (await readSettingsIfExists(join(folder, 'config'), 'toml')) ??
    (await readSettingsIfExists(join(folder, 'config.toml'), 'toml'));
  // A replacement may itself be replaced. A set never revisits a name, so a circle ends.
  const sources = new Set(['crates-io']);
  for (const source of sources) {
    const next = getValueAt(config, ['source', source, 'replace-with']);
    if (typeof next === 'string') sources.add(next);
  }
  const last = [...sources].at(-1) ?? '';
  const index =
    getValueAt(config, ['source', last, 'registry']) ?? getValueAt(config, ['registries', last, 'index']);
  return buildMirror(/^sparse\+(.+)/.exec(String(index))?.[1]);
}

const findInFiles = (files: (string | undefined)[], pattern: RegExp): string | undefined =>
  files.map((file) => pattern.exec((file && readTextIfReadable(file)) ?? '')?.[1]).find(Boolean);

function buildMirror(main: string | undefined, extra: string[] = []): Mirror {
  const urls = extra.map(stripUrlCredentials).filter((url) => url !== undefined);
  return { main: stripUrlCredentials(main), extra: Object.fromEntries(urls.entries()) };
}

function stripUrlCredentials(address: unknown): string | undefined {
  const url = attempt(() => new URL(String(address)));
  return url && /^https?:$/.test(url.protocol) ? url.origin + url.pathname : undefined;
}
