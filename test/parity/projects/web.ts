import { toolPrefix } from '../../support/tools.js';
import type { Project } from './project.js';

const fetched = toolPrefix('web-project');

export const web: Project = {
  name: 'pnpm with Vite, Vitest and Playwright',
  tools: ['node', 'pnpm', 'web-project', 'chromium'],
  files: {
    '.gitignore': 'node_modules\ndist\n.env\n',
    '.env': 'VITE_TITLE=Shop\nDATABASE_PASSWORD=canary\n',
    'index.html': '<h1>empty</h1><script type="module" src="/main.js"></script>',
    'main.js': 'document.querySelector("h1").textContent = `title:${import.meta.env.VITE_TITLE}`;\n',
    'title.test.js': `import { expect, test } from 'vitest';
      test('the title is set', () => expect(import.meta.env.VITE_TITLE).toBe('Shop'));\n`,
    'browse.js': `import { chromium } from 'playwright-core';
      const browser = await chromium.launch({ executablePath: '/usr/bin/chromium' });
      const page = await browser.newPage();
      await page.setContent('<p></p><script>document.querySelector("p").append(6 * 7)</script>');
      console.log('page', await page.textContent('p'));
      await browser.close();\n`,
  },
  fetch: (me) =>
    me.host(`cp ${fetched}/project/* .; mkdir -p ~/.local/share/pnpm; cp -r ${fetched}/store ~/.local/share/pnpm
      pnpm install --offline --frozen-lockfile --ignore-scripts`),
  cache: '.local/share/pnpm/store',
  jobs: [
    {
      name: 'vite build',
      script: `node_modules/.bin/vite build >&2 && grep -oh 'title:[^\`]*' dist/assets/*.js`,
      prints: /title:.*Shop/,
      options: ['--reveal-var', 'VITE_*'],
    },
    {
      name: 'vitest',
      script: `NO_COLOR=1 node_modules/.bin/vitest run | grep ' Tests '; exit \${PIPESTATUS[0]}`,
      prints: /1 passed/,
      options: ['--reveal-var', 'VITE_*'],
    },
    { name: 'Playwright', script: 'node browse.js', prints: /^page 42/, options: [] },
    {
      name: 'Chromium with its own sandbox',
      script: `chromium --headless --disable-gpu --dump-dom 'data:text/html,<script>document.write(6*7)</script>'`,
      prints: /<body>42/,
      options: ['--nested'],
    },
    {
      name: 'pnpm install',
      script: `rm -rf node_modules; pnpm install --offline --frozen-lockfile --ignore-scripts >&2 && ls node_modules && test ! -e .pnpm-store`,
      prints: /vitest/,
      options: ['--cache', 'pnpm'],
    },
  ],
};
