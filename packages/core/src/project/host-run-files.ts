import type { HostRunFile } from '../model/host-run.js';
import { PROJECT_CONFIG_NAMES } from '../settings/config-places.js';

const each = (paths: string[], why: string, editable?: true): HostRunFile[] =>
  paths.map((path) => ({ path, why, editable }));

const LEFTHOOK_FILES = ['lefthook', '.lefthook', '.config/lefthook']
  .flatMap((name) => [name, `${name}-local`])
  .flatMap((name) => ['yml', 'yaml', 'toml', 'json', 'jsonc'].map((ending) => `${name}.${ending}`));
const MISE_FILES = [
  ...['mise', '.mise', 'mise/config', '.mise/config'].flatMap((name) => [
    `${name}.toml`,
    `${name}.local.toml`,
  ]),
  '.config/mise/conf.d',
];

/** Agents' own files are in their presets. */
export const HOST_RUN_FILES: HostRunFile[] = [
  ...each(PROJECT_CONFIG_NAMES, 'sbx reads it at the next start'),
  ...each(['.envrc'], 'direnv runs it when you enter the folder'),
  ...each(['.npmrc'], 'npm and npx take commands and registries from it'),
  ...each(['.yarnrc', '.yarnrc.yml', '.yarn/plugins', '.yarn/releases'], 'yarn loads code through it'),
  ...each(['.pnpmfile.cjs', '.pnpmfile.mjs'], 'pnpm runs it at each install'),
  ...each(['.husky', '.githooks', '.git-hooks'], 'git runs these hooks'),
  ...each(['.devcontainer', '.devcontainer.json'], 'its initializeCommand runs on the host'),
  ...each(
    ['tasks', 'launch', 'settings', 'mcp'].map((name) => `.vscode/${name}.json`),
    'VS Code runs commands from it',
  ),
  ...each(['*.code-workspace'], 'VS Code takes tasks and settings from it'),
  ...each(['.cursor/mcp.json', '.cursor/hooks.json'], 'Cursor runs commands from it'),
  ...each(['.zed/tasks.json', '.zed/settings.json'], 'Zed runs commands from it'),
  ...each(['.idea/runConfigurations', '.idea/startup.xml'], 'JetBrains editors run commands from it'),
  ...each(['.nvim.lua', '.nvimrc', '.exrc', '.dir-locals.el'], 'the editor runs it when it opens the folder'),
  ...each(['package.json'], 'npm runs its scripts', true),
  ...each(
    ['.github/workflows', '.gitlab-ci.yml', '.circleci/config.yml'],
    'CI runs it with your secrets',
    true,
  ),
  ...each(['.pre-commit-config.yaml', ...LEFTHOOK_FILES], 'git hooks run its commands', true),
  ...each(MISE_FILES, 'mise runs its hooks when you enter the folder', true),
  ...each(['.cargo/config.toml', '.cargo/config'], 'cargo takes commands from it', true),
  ...each(['pnpm-workspace.yaml'], 'pnpm loads the hooks and plugins that it names', true),
  ...each(
    ['.mvn/jvm.config', '.mvn/maven.config', '.mvn/extensions.xml'],
    'Maven loads code through it',
    true,
  ),
  // The editor saves it all the time, and each save would lift a read-only mount.
  ...each(['.idea/workspace.xml'], 'JetBrains editors keep run configurations in it', true),
  ...each(['.gitmodules'], 'git clones what it names', true),
];

/** Paths in the home that the host executes. They matter when a link leads from there into the project. */
export const HOME_RUN_FILES: HostRunFile[] = [
  ...each(
    ['.profile', '.bashrc', '.bash_profile', '.bash_login', '.bash_logout', '.bash_aliases'],
    'your shell runs it',
  ),
  ...each(['.zshenv', '.zprofile', '.zshrc', '.zlogin', '.zlogout'], 'your shell runs it'),
  ...each(
    ['config.fish', 'conf.d', 'functions'].map((name) => `.config/fish/${name}`),
    'your shell runs it',
  ),
  ...each(['.gitconfig', '.config/git/config'], 'git runs the commands in it'),
  ...each(['.ssh/config'], 'ssh runs the commands in it'),
  ...each(['.tmux.conf', '.config/tmux/tmux.conf'], 'tmux runs the commands in it'),
  ...each(['.vimrc', '.emacs', '.config/nvim/init.lua', '.config/nvim/init.vim'], 'your editor runs it'),
];

/** Under node_modules, what `npx` would run in place of the real sbx. */
export const LAUNCH_TAKEOVER = { folders: ['@sbx', 'sbx'], commands: /^(node|sh|sbx(-.+)?)$/ };
