/** How to recognise one kind of install from a folder on PATH, and what of it the sandbox needs. */
export interface Toolchain {
  name: string;
  /** Matches the folder's real path, and captures the root of the install. */
  folder: RegExp;
  /** Paths under the root that must all exist. */
  markers: string[];
  /** Paths under the root to show. `.` is all of it, and `*` is the programs directly in it. */
  show: string[];
  /** Paths under the root that can hold credentials or data. */
  hide?: string[];
  /** Paths under the user's home that it reads. */
  fromHome?: string[];
  /** A TOML file under the home of which only the `[tools]` table is copied, since `[env]` holds secrets. */
  toolsTable?: string;
  /** Values may use {root} and {project}. */
  env?: Record<string, string>;
  /** Matches variables of the user's shell that choose a version. */
  passEnv?: RegExp;
}

const BIN = /^(.*)\/s?bin$/;
const BIN_OR_SHIMS = /^(.*?)\/(?:bin|shims|libexec|plugins\/[^/]+\/(?:bin|shims))$/;

/** The first row that fits is used. */
export const TOOLCHAINS: Toolchain[] = [
  {
    name: 'pyenv and its relatives',
    folder: BIN_OR_SHIMS,
    markers: ['shims', 'versions'],
    show: ['.'],
    passEnv: /^(PY|RB|NOD|GO|J)ENV_(ROOT|VERSION)$/,
  },
  {
    name: 'mise',
    folder: /^(.*\/\.?mise)\/(?:shims|installs\/.+)$/,
    markers: ['installs'],
    show: ['shims', 'installs', 'plugins'],
    fromHome: ['.tool-versions'],
    toolsTable: '.config/mise/config.toml',
    env: { MISE_DATA_DIR: '{root}', MISE_TRUSTED_CONFIG_PATHS: '{project}' },
    passEnv: /^MISE_[A-Z]+_VERSION$/,
  },
  {
    name: 'asdf',
    folder: /^(.*?)\/(?:bin|shims|installs\/.+)$/,
    markers: ['shims', 'installs'],
    show: ['.'],
    hide: ['downloads'],
    fromHome: ['.tool-versions', '.asdfrc'],
    env: { ASDF_DATA_DIR: '{root}' },
    passEnv: /^ASDF_(DIR|[A-Z]+_VERSION)$/,
  },
  {
    name: 'volta',
    folder: BIN,
    markers: ['tools/image'],
    show: ['bin', 'tools', 'layout.v3', 'layout.v4'],
    env: { VOLTA_HOME: '{root}' },
  },
  {
    name: 'Homebrew',
    folder: /^(.*?)\/(?:s?bin|Cellar\/.+|Caskroom\/.+)$/,
    markers: ['Cellar'],
    show: ['.'],
    hide: ['var'],
    passEnv: /^HOMEBREW_(PREFIX|CELLAR|REPOSITORY)$/,
  },
  {
    name: 'conda',
    folder: /^(.*)\/(?:s?bin|condabin)$/,
    markers: ['conda-meta'],
    show: ['.'],
    hide: ['.condarc', 'condarc', 'pkgs', 'conda-meta/state', 'etc/conda/activate.d', 'etc/npmrc'],
    passEnv: /^CONDA_(PREFIX|DEFAULT_ENV|EXE)$/,
  },
  { name: 'SDKMAN', folder: /^(.*\/candidates\/[^/]+\/[^/]+)\/bin$/, markers: [], show: ['.'] },
  {
    name: 'a Python environment',
    folder: BIN,
    markers: ['pyvenv.cfg'],
    show: ['bin', 'lib', 'lib64', 'include', 'share', 'pyvenv.cfg'],
  },
  { name: 'a JDK', folder: BIN, markers: ['release', 'lib'], show: ['.'] },
  {
    name: 'Maven',
    folder: BIN,
    markers: ['boot', 'bin/m2.conf'],
    show: ['bin', 'boot', 'lib', 'conf/logging'],
  },
  { name: 'Go', folder: BIN, markers: ['VERSION', 'pkg/tool'], show: ['.'] },
  {
    name: 'pnpm',
    folder: /^(.*\/pnpm)(?:\/bin)?$/,
    markers: [],
    show: ['*', 'bin', 'global', '.tools', 'nodejs'],
  },
  // Its share folder holds other programs' data and logins.
  { name: '~/.local', folder: /^(.*\/\.local)\/bin$/, markers: [], show: ['bin', 'lib'] },
  {
    name: 'an install prefix (nvm, fnm, cargo, go, npm)',
    folder: BIN,
    markers: [],
    show: ['bin', 'sbin', 'lib', 'lib64', 'libexec', 'include', 'share'],
  },
];

/** Installs that programs on PATH, or in the project, reach with no link that sbx may follow. */
export const SIDE_INSTALLS = [
  { name: 'terminal descriptions', variable: 'TERMINFO', fallback: '.terminfo' },
  { name: 'rustup', variable: 'RUSTUP_HOME', fallback: '.rustup' },
  {
    name: "uv's Pythons",
    variable: 'UV_PYTHON_INSTALL_DIR',
    fallback: '.local/share/uv/python',
  },
];

/** Variables that name the root of an install, which need not be on PATH. */
export const ROOT_VARIABLES = ['JAVA_HOME', 'GOROOT', 'MAVEN_HOME', 'GRADLE_HOME', 'VIRTUAL_ENV'];

/** Under the home: folders that hold credentials beside any programs, and so are never shown whole. */
export const CREDENTIAL_HOLDERS = [
  '.local/share',
  '.local/state',
  '.config',
  '.cache',
  '.cargo',
  '.ssh',
  '.aws',
  '.gnupg',
  '.docker',
  '.kube',
  '.m2',
  '.gradle',
  '.npm',
];

/** PATH entries that are of no use inside: Windows drives under WSL, and what npx adds. */
export const SKIPPED_FOLDERS = /^\/mnt\/[a-z]\/|^\/snap\/|\/_npx\/|\/node-gyp-bin$/;
