import type { CacheName } from './cache-names.js';
import type { RegistryName } from './registries.js';

/** One folder of a tool's. Paths may use {home}, {cache} and {data}, the last two being the XDG folders. */
export interface CacheFolder {
  /** Where it is unless the user has moved it. */
  usual: string;
  /** Variables that move it, the strongest first. */
  movedBy: string[];
  /** The entries that hold packages, where credentials, logs or profiles lie beside them. Default: all of it. */
  entries?: RegExp;
  /** Points the tool to a folder that was moved. Without it, the entries appear at the usual place. */
  variable?: string;
}

/** What `--cache NAME` shows. */
export interface Cache {
  folders: CacheFolder[];
  /** Its packages are filed under the address or the id of this registry's mirror. */
  registry?: RegistryName;
  /** A project with one of these files uses it. */
  usedWith: string[];
  /** Files in the private home that name the folder. */
  files?: (folder: string) => Record<string, string>;
}

const inCache = (name: string, variable: string): CacheFolder => ({
  usual: `{cache}/${name}`,
  movedBy: [variable],
  variable,
});

export const CACHES: Record<CacheName, Cache> = {
  npm: {
    folders: [
      {
        usual: '{home}/.npm',
        movedBy: ['npm_config_cache', 'NPM_CONFIG_CACHE'],
        entries: /^(_cacache|_npx)$/,
      },
    ],
    registry: 'npm',
    usedWith: ['package-lock.json', 'npm-shrinkwrap.json'],
  },
  pnpm: {
    folders: [
      {
        usual: '{data}/pnpm/store',
        movedBy: ['pnpm_config_store_dir', 'npm_config_store_dir'],
        entries: /^v\d+$/,
        variable: 'pnpm_config_store_dir',
      },
      { usual: '{cache}/pnpm', movedBy: [], entries: /^(metadata.*|v\d+)$/ },
    ],
    registry: 'npm',
    usedWith: ['pnpm-lock.yaml'],
    // Left to itself, pnpm starts a new store in the project, which is another mount than the home.
    files: (folder) => ({ '.config/pnpm/rc': `store-dir=${JSON.stringify(folder)}\n` }),
  },
  yarn: {
    folders: [
      { ...inCache('yarn', 'YARN_CACHE_FOLDER'), entries: /^v\d+$/ },
      { usual: '{home}/.yarn/berry', movedBy: ['YARN_GLOBAL_FOLDER'], entries: /^(cache|metadata)$/ },
    ],
    registry: 'npm',
    usedWith: ['yarn.lock'],
  },
  pip: {
    folders: [{ ...inCache('pip', 'PIP_CACHE_DIR'), entries: /^(http(-v\d+)?|wheels)$/ }],
    registry: 'pip',
    usedWith: ['requirements.txt', 'pyproject.toml', 'setup.py'],
  },
  uv: {
    folders: [inCache('uv', 'UV_CACHE_DIR')],
    registry: 'pip',
    usedWith: ['uv.lock'],
  },
  cargo: {
    folders: [{ usual: '{home}/.cargo', movedBy: ['CARGO_HOME'], entries: /^(registry|git)$/ }],
    registry: 'cargo',
    usedWith: ['Cargo.toml'],
  },
  go: {
    folders: [{ usual: '{home}/go/pkg/mod', movedBy: ['GOMODCACHE'], variable: 'GOMODCACHE' }],
    registry: 'go',
    usedWith: ['go.mod'],
  },
  maven: {
    folders: [
      { usual: '{home}/.m2/repository', movedBy: [] },
      { usual: '{home}/.m2/wrapper', movedBy: [], entries: /^dists$/ },
    ],
    registry: 'maven',
    usedWith: ['pom.xml'],
  },
  gradle: {
    // The rest of `caches` holds compiled build scripts and other projects' outputs.
    folders: [
      { usual: '{home}/.gradle/caches', movedBy: [], entries: /^modules-\d+$/ },
      { usual: '{home}/.gradle', movedBy: ['GRADLE_USER_HOME'], entries: /^(wrapper|jdks)$/ },
    ],
    usedWith: ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
  },
  playwright: {
    // Its MCP server keeps browser profiles, with their cookies, beside the browsers.
    folders: [{ ...inCache('ms-playwright', 'PLAYWRIGHT_BROWSERS_PATH'), entries: /^(?!mcp-)[\w-]+-\d+$/ }],
    usedWith: ['playwright.config.ts', 'playwright.config.js', 'playwright.config.mjs'],
  },
  'pre-commit': {
    // Its patch files hold other projects' unstaged changes.
    folders: [{ ...inCache('pre-commit', 'PRE_COMMIT_HOME'), entries: /^(repo\w+|db\.db)$/ }],
    usedWith: ['.pre-commit-config.yaml'],
  },
};
