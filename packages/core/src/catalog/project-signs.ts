/** Build tools put variables with these prefixes into what browsers download. */
export const PUBLIC_PREFIXES = [
  'VITE_',
  'NEXT_PUBLIC_',
  'NUXT_PUBLIC_',
  'EXPO_PUBLIC_',
  'REACT_APP_',
  'VUE_APP_',
  'GATSBY_',
  'PUBLIC_',
];

/** Files of projects that have a development server. */
export const DEV_SERVER_FILE =
  /^((vite|next|nuxt|astro|svelte|webpack)\.config\.[cm]?[jt]s|angular\.json|manage\.py|config\.ru)$/;

export const BROWSER_PACKAGES = [
  'puppeteer',
  'puppeteer-core',
  'electron',
  'karma-chrome-launcher',
  'playwright',
  'playwright-core',
  '@playwright/test',
];
