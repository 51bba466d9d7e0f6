import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import Slugger from 'github-slugger';
import { checkout } from '../support/machine.js';
import { listFiles, tokensOf } from './pages.js';

const pages = listFiles('*.md', ':!test');
const relativeLinksOf = (page) =>
  tokensOf(page, 'link', 'image')
    .map(({ href }) => href)
    .filter((href) => !URL.canParse(href));
const plainText = ({ tokens, text }) => tokens?.map(plainText).join('') ?? text;

const anchors = new Map(
  pages.map((page) => {
    const slugger = new Slugger();
    return [page, tokensOf(page, 'heading').map((heading) => slugger.slug(plainText(heading)))];
  }),
);

function resolves(page, href) {
  const [path, anchor] = href.split('#');
  const target = path ? join(dirname(page), path) : page;
  return anchor === undefined ? existsSync(join(checkout, target)) : anchors.get(target)?.includes(anchor);
}

test('every relative link and anchor resolves', () => {
  assert.ok(resolves('README.md', 'docs/reference.md#options-of-run'));
  assert.ok(!resolves('README.md', 'docs/reference.md#no-such-heading'));
  assert.ok(!resolves('README.md', 'reference.md'));
  const links = pages.flatMap((page) => relativeLinksOf(page).map((href) => [page, href]));
  assert.ok(links.length > 100);
  assert.deepEqual(
    links.filter(([page, href]) => !resolves(page, href)),
    [],
  );
});

test("a package's README has no link into the repository, which a registry's page could not follow", () => {
  const readmes = pages.filter((page) => /^(packages|presets)\/[^/]+\/README\.md$/.test(page));
  assert.ok(readmes.includes('packages/cli/README.md'));
  for (const page of readmes) {
    assert.deepEqual(
      relativeLinksOf(page).filter((href) => !href.startsWith('#')),
      [],
      page,
    );
  }
});

test('the README links to every page of the docs', () => {
  const linked = relativeLinksOf('README.md').map((href) => href.split('#')[0]);
  assert.deepEqual(
    listFiles('docs/*.md').filter((page) => !linked.includes(page)),
    [],
  );
});
