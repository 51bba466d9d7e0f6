/** What `--cache` takes. Apart from the table of caches, which a plain start does not load. */
export const CACHE_NAMES = [
  'npm',
  'pnpm',
  'yarn',
  'pip',
  'uv',
  'cargo',
  'go',
  'maven',
  'gradle',
  'playwright',
  'pre-commit',
] as const;

export type CacheName = (typeof CACHE_NAMES)[number];
