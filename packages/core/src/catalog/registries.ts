/** What `--with NAME` opens. */
export interface Registry {
  /** What the sandbox can do through it besides fetching. */
  opens: string;
  /** The public service, when the user's own configuration names no mirror. */
  hosts: string[];
  /** Files in the private home that send the toolchain to the user's mirror. */
  files?: (mirror: Mirror) => Record<string, string>;
}

/** Addresses from the user's configuration, without credentials. */
export interface Mirror {
  main?: string;
  /** Further addresses, by npm scope or by position. */
  extra?: Record<string, string>;
}

const lines = (...all: (string | false | undefined)[]): string => `${all.filter(Boolean).join('\n')}\n`;
const xmlText = (text: string): string =>
  text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
const PUBLISHES = 'anyone with an account there can also publish data to it';

export const REGISTRIES = {
  npm: {
    opens: `the npm registry; ${PUBLISHES}`,
    hosts: [],
    files: ({ main, extra = {} }) => ({
      '.npmrc': lines(
        `registry=${main}`,
        ...Object.entries(extra).map(([scope, url]) => `${scope}:registry=${url}`),
      ),
      '.yarnrc': lines(`registry "${main}"`),
      '.yarnrc.yml': lines(`npmRegistryServer: "${main}"`),
    }),
  },
  pip: {
    opens: 'the Python package index; it sees the names asked for, and a mirror may take uploads',
    hosts: ['pypi.org', 'files.pythonhosted.org'],
    files: ({ main, extra = {} }) => ({
      '.config/pip/pip.conf': lines(
        '[global]',
        main && `index-url = ${main}`,
        `extra-index-url = ${Object.values(extra).join(' ')}`,
      ),
      '.config/uv/uv.toml': lines(main && `index-url = "${main}"`),
    }),
  },
  cargo: {
    opens: 'the crates index and downloads; they see the names asked for, and a mirror may take uploads',
    hosts: ['index.crates.io', 'static.crates.io'],
    files: ({ main }) => ({
      '.cargo/config.toml': lines(
        main && `[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+${main}"`,
      ),
    }),
  },
  go: {
    opens:
      'the Go module proxy, which fetches any address that a module path names, and so can carry data out',
    hosts: ['proxy.golang.org', 'sum.golang.org'],
    files: ({ main, extra = {} }) => ({
      '.config/go/env': lines(main && `GOPROXY=${[main, ...Object.values(extra)].join(',')}`),
    }),
  },
  maven: {
    opens: "Maven Central and Gradle's plugins; they see the names asked for, and a mirror may take uploads",
    hosts: ['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
    files: ({ main }) => ({
      '.m2/settings.xml': lines(
        '<settings><mirrors>',
        main && `<mirror><id>mirror</id><mirrorOf>*</mirrorOf><url>${xmlText(main)}</url></mirror>`,
        '</mirrors></settings>',
      ),
    }),
  },
  github: {
    opens: 'all of GitHub; anyone with a token can also push data to it',
    hosts: [
      'github.com',
      'api.github.com',
      'codeload.github.com',
      'raw.githubusercontent.com',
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
