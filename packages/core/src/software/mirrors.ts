import { join } from 'node:path';
import type { Mirror, RegistryName } from '../catalog/registries.js';
import { runNpm } from '../host/npm.js';
import { readSettingsIfExists } from '../host/read-settings.js';
import type { Host } from '../model/host.js';
import { getValueAt, isRecord } from '../text/data-values.js';
import { attempt, SbxError } from '../text/errors.js';
import { findPipSetting } from './pip-config.js';
import { configFolder, readGoSetting, readMavenSettings } from './tool-settings.js';

/** What the user's settings hold for signing in at one address. Without `user`, it is a token. */
export interface Login {
  url: string;
  user?: string;
  secret: string;
}

const GO_SETTINGS = ['GOPRIVATE', 'GONOPROXY', 'GONOSUMDB', 'GOSUMDB', 'GOFLAGS'];

/** The registries that the user's own configuration names. A project's files are ignored. */
export async function readMirror(name: RegistryName, host: Host, project: string): Promise<Mirror> {
  return name === 'npm' ? readNpmMirror(host, project) : (await readMirrorWithLogins(name, host)).mirror;
}

/** For the toolchains whose credentials stand in the same settings as the addresses. */
export async function readMirrorWithLogins(
  name: Exclude<RegistryName, 'npm'>,
  host: Host,
): Promise<{ mirror: Mirror; logins: Login[] }> {
  switch (name) {
    case 'pip':
      return readPythonMirror(host);
    case 'cargo':
      return readCargoMirror(host);
    case 'go': {
      const addresses = (readGoSetting('GOPROXY', host) ?? '').split(/[,|]/);
      const [main, ...extra] = addresses;
      const settings = GO_SETTINGS.map((each) => [each, readGoSetting(each, host)?.replace(/\s+/g, ' ')]);
      const mirror = { ...buildMirror(main, extra), settings: Object.fromEntries(settings) };
      return { mirror, logins: addresses.flatMap(loginInUrl) };
    }
    case 'maven': {
      const { mirrors, servers } = readMavenSettings(host);
      const { id, url } = mirrors.find(({ mirrorOf = '' }) => /\*|central/.test(mirrorOf)) ?? {};
      const mirror = { ...buildMirror(url), id };
      const { username: user, password: secret } = servers.find((server) => server.id === id) ?? {};
      return { mirror, logins: mirror.main && secret ? [{ url: mirror.main, user, secret }] : [] };
    }
    case 'github':
      return { mirror: {}, logins: [] };
  }
}

const npmPrefix = (host: Host): string => join(host.folders.data, 'npm');

function runNpmConfig(words: string[], host: Host, project: string): Promise<string> {
  // npm writes a log for each call, which does not belong in the user's cache.
  const cache = ['--cache', join(npmPrefix(host), 'cache')];
  return runNpm(['config', ...words, ...cache], host, project, npmPrefix(host));
}

/** The registry of an npm that has no settings. */
export function readDefaultNpmRegistry(host: Host, project: string): Promise<string> {
  const noConfig = [
    '--userconfig',
    join(npmPrefix(host), 'no-user-config'),
    '--globalconfig',
    join(npmPrefix(host), 'no-global-config'),
  ];
  const variables = Object.entries(host.environment).filter(([name]) => !/^npm_config_/i.test(name));
  const unconfigured = { ...host, environment: Object.fromEntries(variables) };
  return runNpmConfig(['get', 'registry', ...noConfig], unconfigured, project);
}

async function readNpmMirror(host: Host, project: string): Promise<Mirror> {
  const [listing, builtIn] = await Promise.all([
    runNpmConfig(['list', '--json'], host, project),
    readDefaultNpmRegistry(host, project),
  ]);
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
  // Yarn 1's lock files name npm's default registry by a host of Yarn's.
  const aliases = main === stripUrlCredentials(builtIn) ? ['registry.yarnpkg.com'] : [];
  return { main, aliases, extra: Object.fromEntries(scopes) };
}

async function readPythonMirror(host: Host): Promise<{ mirror: Mirror; logins: Login[] }> {
  const { environment: env, home } = host;
  const config = configFolder(host);
  const files = [env.PIP_CONFIG_FILE, `${config}/pip/pip.conf`, `${home}/.pip/pip.conf`, '/etc/pip.conf'];
  const pip = env.PIP_INDEX_URL ?? findPipSetting('index-url', files);
  const pipExtra = env.PIP_EXTRA_INDEX_URL ?? findPipSetting('extra-index-url', files);

  const uvFile = await readSettingsIfExists(`${config}/uv/uv.toml`, 'toml');
  const indexes = [getValueAt(uvFile, ['index'])].flat().filter(isRecord);
  // A variable may give an index as NAME=URL.
  const listUrls = (...texts: unknown[]): string[] =>
    texts
      .flat()
      .flatMap((text) => (typeof text === 'string' ? text.split(/\s+/) : []))
      .map((text) => text.replace(/^[\w.-]+=/, ''))
      .filter(Boolean);
  const [uv] = listUrls(
    env.UV_DEFAULT_INDEX,
    env.UV_INDEX_URL,
    indexes.find((index) => index.default)?.url,
    getValueAt(uvFile, ['index-url']),
  );
  const uvExtra = listUrls(
    env.UV_INDEX,
    env.UV_EXTRA_INDEX_URL,
    indexes.filter((index) => !index.default).map(({ url }) => url),
    getValueAt(uvFile, ['extra-index-url']),
  );
  // A mirror for either tool closes the public index, so that no private name goes there.
  return {
    mirror: { ...buildMirror(pip ?? uv, listUrls(pipExtra)), uv: buildMirror(uv ?? pip, uvExtra) },
    logins: listUrls(pip, pipExtra, uv, uvExtra).flatMap(loginInUrl),
  };
}

async function readCargoMirror({ environment, home }: Host): Promise<{ mirror: Mirror; logins: Login[] }> {
  const folder = environment.CARGO_HOME ?? `${home}/.cargo`;
  // Where both exist, cargo reads the one with no extension.
  const read = async (name: string): Promise<unknown> =>
    (await readSettingsIfExists(join(folder, name), 'toml')) ??
    (await readSettingsIfExists(join(folder, `${name}.toml`), 'toml'));
  const [config, credentials] = [await read('config'), await read('credentials')];
  // A replacement may itself be replaced. A set never revisits a name, so a circle ends.
  const sources = new Set(['crates-io']);
  for (const source of sources) {
    const next = getValueAt(config, ['source', source, 'replace-with']);
    if (typeof next === 'string') sources.add(next);
  }
  const last = [...sources].at(-1) ?? '';
  const replacement =
    getValueAt(config, ['source', last, 'registry']) ?? getValueAt(config, ['registries', last, 'index']);
  const addressOf = (index: unknown): string | undefined =>
    stripUrlCredentials(String(index).replace(/^sparse\+/, ''));
  if (replacement !== undefined && !addressOf(replacement)) {
    throw new SbxError(
      'unsupported',
      `the index that replaces crates.io in ${folder} is not at an HTTP address, so sbx cannot serve it. Name its HTTPS address there.`,
    );
  }
  const table = getValueAt(config, ['registries']);
  const registries = Object.keys(isRecord(table) ? table : {}).flatMap((name) => {
    const index = getValueAt(table, [name, 'index']);
    const url = addressOf(index);
    const variable = `CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}_TOKEN`;
    const token =
      environment[variable] ??
      getValueAt(credentials, ['registries', name, 'token']) ??
      getValueAt(table, [name, 'token']);
    return url && /^[\w-]+$/.test(name) ? [{ name, index, url, token }] : [];
  });
  const indexes = [replacement, ...registries.map(({ index }) => index)];
  return {
    mirror: {
      main: addressOf(replacement),
      extra: Object.fromEntries(registries.map(({ name, url }) => [name, url])),
      gitIndexes: indexes.flatMap((index) =>
        String(index).startsWith('sparse+') ? [] : (addressOf(index) ?? []),
      ),
    },
    logins: registries.flatMap(({ url, token }) =>
      typeof token === 'string' ? [{ url, secret: token }] : [],
    ),
  };
}

function buildMirror(main: string | undefined, extra: string[] = []): Mirror {
  const urls = extra.map(stripUrlCredentials).filter((url) => url !== undefined);
  return { main: stripUrlCredentials(main), extra: Object.fromEntries(urls.entries()) };
}

function loginInUrl(address: string): Login[] {
  const url = stripUrlCredentials(address);
  if (!url) return [];
  const { username, password } = new URL(address);
  const [user = '', secret] = [username, password].map(
    (part) => attempt(() => decodeURIComponent(part)) ?? part,
  );
  if (secret) return [{ url, user, secret }];
  return user ? [{ url, secret: user }] : [];
}

function stripUrlCredentials(address: unknown): string | undefined {
  const url = attempt(() => new URL(String(address)));
  return url && /^https?:$/.test(url.protocol) ? url.origin + url.pathname : undefined;
}
