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

export function listAddresses({ main, extra = {}, uv }: Mirror): string[] {
  const addresses = [main ?? [], Object.values(extra), uv ? listAddresses(uv) : []];
  return [...new Set(addresses.flat())];
}

const PUBLISHES = 'anyone with an account there can also publish data to it';

export const REGISTRIES = {
  npm: {
    opens: `the npm registry; ${PUBLISHES}`,
    hosts: [],
  },
  pip: {
    opens: 'the Python package index; it sees the names asked for, and a mirror may take uploads',
    hosts: ['pypi.org', 'files.pythonhosted.org'],
  },
  cargo: {
    opens: 'the crates index and downloads; they see the names asked for, and a mirror may take uploads',
    hosts: ['index.crates.io', 'static.crates.io'],
    downloads: ['GET crates.io/api/v1/crates*'],
  },
  go: {
    opens:
      'the Go module proxy, which fetches any address that a module path names, and so can carry data out',
    hosts: ['proxy.golang.org', 'sum.golang.org'],
    downloads: ['GET storage.googleapis.com/proxy-golang-org-prod/*'],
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
  },
} satisfies Record<string, Registry>;

export type RegistryName = keyof typeof REGISTRIES;

export const registryNames = (): string[] => Object.keys(REGISTRIES);
