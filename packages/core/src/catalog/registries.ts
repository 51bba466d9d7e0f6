/** What `--with NAME` opens. */
export interface Registry {
  /** What the sandbox can do through it besides fetching. */
  opens: string;
  /** The public service, when the user's own configuration names no mirror. */
  hosts: string[];
  /** Paths on hosts that the public service redirects to. Others keep files there too, so only these are open. */
  downloads?: string[];
  /** The same, for what is fetched whether or not there is a mirror. */
  tools?: string[];
  /** Files in the private home that send the toolchain to the user's mirror. */
  files?: (mirror: Mirror, standIns?: StandIns) => Record<string, string>;
}

/** Addresses from the user's configuration, without credentials. */
export interface Mirror {
  main?: string;
  /** Further addresses, by npm scope, by cargo's name or by position. */
  extra?: Record<string, string>;
  /** Other names of the same registry, which lock files use. */
  aliases?: string[];
  /** uv has settings of its own. */
  uv?: Mirror;
  /** The addresses among cargo's that are git repositories. */
  gitIndexes?: string[];
  /** Maven files each download under the id of its mirror. */
  id?: string;
  /** Go's settings on what is private. */
  settings?: Record<string, string | undefined>;
}

/** What stands for the user's credential, by address. Without `user`, it is a token. */
export type StandIns = Record<string, { user?: string; placeholder: string }>;

export function listAddresses({ main, extra = {}, uv }: Mirror): string[] {
  const addresses = [main ?? [], Object.values(extra), uv ? listAddresses(uv) : []];
  return [...new Set(addresses.flat())];
}

const lines = (...all: (string | false | undefined)[]): string => `${all.filter(Boolean).join('\n')}\n`;
const xmlText = (text: string): string =>
  text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const base64 = (text: string): string => Buffer.from(text).toString('base64');
const PUBLISHES = 'anyone with an account there can also publish data to it';

function withStandIn(url: string, standIns: StandIns): string {
  const { user, placeholder } = standIns[url] ?? {};
  if (!placeholder) return url;
  const login = user === undefined ? placeholder : `${encodeURIComponent(user)}:${placeholder}`;
  return url.replace('://', () => `://${login}@`);
}

/** Gradle does not read Maven's settings. This sends what it would ask of the public hosts to the same mirror. */
function gradleInitScript(url: string, standIn?: StandIns[string]): string {
  const text = (value: string): string => `new String('${base64(value)}'.decodeBase64(), 'UTF-8')`;
  return lines(
    'def redirect = { repositories ->',
    '  repositories.withType(MavenArtifactRepository).all { repository ->',
    "    if (repository.url?.host in ['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org']) {",
    `      repository.url = ${text(url)}`,
    url.startsWith('http:') && '      repository.allowInsecureProtocol = true',
    standIn && `      repository.credentials.username = ${text(standIn.user ?? '')}`,
    standIn && `      repository.credentials.password = ${text(standIn.placeholder)}`,
    '    }',
    '  }',
    '}',
    'beforeSettings { settings ->',
    '  redirect(settings.pluginManagement.repositories)',
    '  redirect(settings.dependencyResolutionManagement.repositories)',
    '}',
    'settingsEvaluated { settings ->',
    '  if (settings.pluginManagement.repositories.empty) settings.pluginManagement.repositories.gradlePluginPortal()',
    '}',
    'allprojects { project ->',
    '  redirect(project.buildscript.repositories)',
    '  redirect(project.repositories)',
    '}',
  );
}

export const REGISTRIES = {
  npm: {
    opens: `the npm registry; ${PUBLISHES}`,
    hosts: [],
    files: ({ main, extra = {} }, standIns = {}) => ({
      '.npmrc': lines(
        `registry=${main}`,
        ...Object.entries(extra).map(([scope, url]) => `${scope}:registry=${url}`),
        ...Object.entries(standIns).map(([url, { user, placeholder }]) => {
          const place = url.replace(/^https:/, '').replace(/\/?$/, '/');
          if (user === undefined) return `${place}:_authToken=${placeholder}`;
          return `${place}:_auth="${base64(`${user}:${placeholder}`)}"`;
        }),
      ),
      '.yarnrc': lines(`registry "${main}"`),
      '.yarnrc.yml': lines(`npmRegistryServer: "${main}"`),
    }),
  },
  pip: {
    opens: 'the Python package index; it sees the names asked for, and a mirror may take uploads',
    hosts: ['pypi.org', 'files.pythonhosted.org'],
    files: ({ main, extra = {}, uv = {} }, standIns = {}) => {
      const address = (url: string): string => withStandIn(url, standIns);
      const uvExtra = Object.values(uv.extra ?? {}).map(address);
      return {
        '.config/pip/pip.conf': lines(
          '[global]',
          main && `index-url = ${address(main)}`,
          `extra-index-url = ${Object.values(extra).map(address).join(' ')}`,
        ),
        '.config/uv/uv.toml': lines(
          uv.main && `index-url = "${address(uv.main)}"`,
          uvExtra.length > 0 && `extra-index-url = ${JSON.stringify(uvExtra)}`,
        ),
      };
    },
  },
  cargo: {
    opens: 'the crates index and downloads; they see the names asked for, and a mirror may take uploads',
    hosts: ['index.crates.io', 'static.crates.io'],
    downloads: ['GET crates.io/api/v1/crates*'],
    files: ({ main, extra = {}, gitIndexes = [] }, standIns = {}) => {
      const index = (url: string): string => `"${gitIndexes.includes(url) ? '' : 'sparse+'}${url}"`;
      const named = Object.keys(extra).find((name) => extra[name] === main);
      return {
        '.cargo/config.toml': lines(
          main && `[source.crates-io]\nreplace-with = "${named ?? 'mirror'}"`,
          main && !named && `[source.mirror]\nregistry = ${index(main)}`,
          ...Object.entries(extra).flatMap(([name, url]) => [
            `[registries.${name}]\nindex = ${index(url)}`,
            standIns[url] && `credential-provider = "cargo:token"\ntoken = "${standIns[url].placeholder}"`,
          ]),
        ),
      };
    },
  },
  go: {
    opens:
      'the Go module proxy, which fetches any address that a module path names, and so can carry data out',
    hosts: ['proxy.golang.org', 'sum.golang.org'],
    downloads: ['GET storage.googleapis.com/proxy-golang-org-prod/*'],
    files: ({ main, extra = {}, settings = {} }, standIns = {}) => ({
      '.config/go/env': lines(
        main &&
          `GOPROXY=${[main, ...Object.values(extra)].map((url) => withStandIn(url, standIns)).join(',')}`,
        ...Object.entries(settings).map(([name, value]) => value && `${name}=${value}`),
      ),
    }),
  },
  maven: {
    opens: "Maven Central and Gradle's plugins; they see the names asked for, and a mirror may take uploads",
    hosts: ['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
    // Gradle's wrapper downloads Gradle, which is kept as a release on GitHub.
    tools: [
      'GET,HEAD services.gradle.org/distributions/*',
      'GET,HEAD github.com/gradle/gradle-distributions/releases/download/*',
      'GET,HEAD release-assets.githubusercontent.com/*',
    ],
    files: ({ main, id = 'mirror' }, standIns = {}) => {
      const standIn = standIns[main ?? ''];
      const element = (name: string, text: string): string => `<${name}>${xmlText(text)}</${name}>`;
      return {
        '.m2/settings.xml': lines(
          '<settings><mirrors>',
          main && `<mirror>${element('id', id)}<mirrorOf>*</mirrorOf>${element('url', main)}</mirror>`,
          '</mirrors><servers>',
          standIn &&
            `<server>${element('id', id)}${element('username', standIn.user ?? '')}${element('password', standIn.placeholder)}</server>`,
          '</servers></settings>',
        ),
        '.gradle/init.d/sbx-mirror.gradle': main ? gradleInitScript(main, standIn) : '',
      };
    },
  },
  github: {
    opens: 'all of GitHub; anyone with a token can also push data to it',
    hosts: [
      'github.com',
      'api.github.com',
      'codeload.github.com',
      'raw.githubusercontent.com',
      'github-cloud.githubusercontent.com',
      'media.githubusercontent.com',
      'objects.githubusercontent.com',
      'release-assets.githubusercontent.com',
    ],
    files: () => ({
      '.config/git/config': lines(
        '[url "https://github.com/"]',
        'insteadOf = git@github.com:',
        'insteadOf = ssh://git@github.com/',
      ),
    }),
  },
} satisfies Record<string, Registry>;

export type RegistryName = keyof typeof REGISTRIES;

export const registryNames = (): string[] => Object.keys(REGISTRIES);
