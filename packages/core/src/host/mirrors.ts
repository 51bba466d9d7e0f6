import { join } from 'node:path';
import { SbxError } from '../errors.js';
import type { Mirror, RegistryName } from '../policy/registries.js';
import { attempt, readText } from './files.js';
import type { Host } from './host.js';
import { runNpm } from './npm.js';

/** The registries that the user's own configuration names. A project's files have no say. */
export async function readMirror(name: RegistryName, host: Host, project: string): Promise<Mirror> {
  const { environment: env, home } = host;
  const config = env.XDG_CONFIG_HOME ?? join(home, '.config');
  switch (name) {
    case 'npm':
      return npmMirror(host, project);
    case 'pip': {
      const files = [env.PIP_CONFIG_FILE, `${config}/pip/pip.conf`, `${home}/.pip/pip.conf`, '/etc/pip.conf'];
      const main = env.PIP_INDEX_URL ?? firstMatch(files, /^\s*index[-_]url\s*[=:]\s*(\S+)/m);
      const extra =
        env.PIP_EXTRA_INDEX_URL ?? firstMatch(files, /^\s*extra[-_]index[-_]url\s*[=:](.*(?:\n[ \t].*)*)/m);
      return mirrorOf(main, extra?.split(/\s+/));
    }
    case 'cargo': {
      const files = ['config.toml', 'config'].map((file) => join(env.CARGO_HOME ?? `${home}/.cargo`, file));
      const source = firstMatch(files, /^\[source\.crates-io\][^[]*?replace-with\s*=\s*["']([\w-]+)/m);
      const section = `^\\[(?:source|registries)\\.["']?${source}["']?\\][^[]*?["']sparse\\+([^"']+)`;
      return mirrorOf(source && firstMatch(files, new RegExp(section, 'm')));
    }
    case 'go': {
      const [main, ...extra] = (
        env.GOPROXY ??
        firstMatch([`${config}/go/env`], /^GOPROXY=(.*)/m) ??
        ''
      ).split(/[,|]/);
      return mirrorOf(main, extra);
    }
    case 'maven': {
      const settings = readText(`${home}/.m2/settings.xml`)?.replace(/<!--.*?-->/gs, '') ?? '';
      const mirrors = settings.match(/<mirror>.*?<\/mirror>/gs) ?? [];
      const central = mirrors.find((mirror) => /<mirrorOf>[^<]*(\*|central)/.test(mirror));
      return mirrorOf(central && /<url>\s*([^<\s]+)/.exec(central)?.[1]);
    }
    case 'github':
      return {};
  }
}

async function npmMirror(host: Host, project: string): Promise<Mirror> {
  const listing = await runNpm(['config', 'list', '--json'], host, project, join(host.folders.data, 'npm'));
  const config = JSON.parse(listing) as Record<string, unknown>;
  const main = withoutCredentials(config.registry);
  if (!main) {
    throw new SbxError(
      'bad-config',
      "npm's registry setting is not a plain URL. See: npm config get registry",
    );
  }
  const scopes = Object.entries(config).flatMap(([key, value]) => {
    const scope = /^(@[\w.-]+):registry$/.exec(key)?.[1];
    const url = withoutCredentials(value);
    return scope && url ? [[scope, url]] : [];
  });
  return { main, extra: Object.fromEntries(scopes) };
}

const firstMatch = (files: (string | undefined)[], pattern: RegExp): string | undefined =>
  files.map((file) => pattern.exec((file && readText(file)) ?? '')?.[1]).find(Boolean);

function mirrorOf(main: string | undefined, extra: string[] = []): Mirror {
  const urls = extra.map(withoutCredentials).filter((url) => url !== undefined);
  return { main: withoutCredentials(main), extra: Object.fromEntries(urls.entries()) };
}

function withoutCredentials(address: unknown): string | undefined {
  const url = attempt(() => new URL(String(address)));
  return url && /^https?:$/.test(url.protocol) ? url.origin + url.pathname : undefined;
}
