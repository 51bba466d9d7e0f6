import { PROJECT_CONFIG_NAMES } from '../settings/config-places.js';

/** A project path, at any depth, that a tool on the host executes later. */
export interface HostRunFile {
  path: string;
  why: string;
  /** Ordinary work changes it, so it stays writable and a change is reported. */
  editable?: boolean;
}

const each = (paths: string[], why: string, editable?: true): HostRunFile[] =>
  paths.map((path) => ({ path, why, editable }));

/** Agents' own files are in their presets. */
export const HOST_RUN_FILES: HostRunFile[] = [
  ...each(PROJECT_CONFIG_NAMES, 'sbx reads it at the next start'),
  ...each(['.envrc'], 'direnv runs it when you enter the folder'),
  ...each(['.npmrc'], 'npm and npx take commands and registries from it'),
  ...each(['.yarnrc', '.yarnrc.yml', '.yarn/plugins', '.yarn/releases'], 'yarn loads code through it'),
  ...each(['.pnpmfile.cjs'], 'pnpm runs it at each install'),
  ...each(['.husky', '.githooks', '.git-hooks'], 'git runs these hooks'),
  ...each(['.devcontainer', '.devcontainer.json'], 'its initializeCommand runs on the host'),
  ...each(
    ['tasks', 'launch', 'settings', 'mcp'].map((name) => `.vscode/${name}.json`),
    'VS Code runs commands from it',
  ),
  ...each(['.cursor/mcp.json', '.cursor/hooks.json'], 'Cursor runs commands from it'),
  ...each(['.zed/tasks.json', '.zed/settings.json'], 'Zed runs commands from it'),
  ...each(['.idea/runConfigurations', '.idea/startup.xml'], 'JetBrains editors run commands from it'),
  ...each(['.nvim.lua', '.exrc', '.dir-locals.el'], 'the editor runs it when it opens the folder'),
  ...each(['package.json'], 'npm runs its scripts', true),
  ...each(
    ['.github/workflows', '.gitlab-ci.yml', '.circleci/config.yml'],
    'CI runs it with your secrets',
    true,
  ),
  ...each(['.pre-commit-config.yaml', 'lefthook.yml', '.lefthook.yml'], 'git hooks run its commands', true),
  ...each(
    ['mise.toml', '.mise.toml', 'mise.local.toml'],
    'mise runs its hooks when you enter the folder',
    true,
  ),
  ...each(['.cargo/config.toml'], 'cargo takes commands from it', true),
  ...each(['.gitmodules'], 'git clones what it names', true),
];

/** Under node_modules, what `npx` would run in place of the real sbx. */
export const LAUNCH_TAKEOVER = { folders: ['@sbx', 'sbx'], commands: /^(node|sh|sbx(-.+)?)$/ };
