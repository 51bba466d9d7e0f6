// The last release, built from this repository's history, so that tests compare with the real thing.
import { execFileSync, spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { checkout } from './machine.js';
import { toolPrefix } from './tools.js';

const RELEASE = '9de0f15';

export const release = toolPrefix(`sbx-${RELEASE}`);
export const binOf = (tree) => join(tree, 'packages/cli/bin/sbx.cjs');

/** Options for node:test, as from `needs`. It builds the release the first time. */
export function needsRelease() {
  if (existsSync(release)) return {};
  if (spawnSync('git', ['cat-file', '-e', RELEASE], { cwd: checkout }).status === 0) {
    buildRelease();
    return {};
  }
  if (process.env.CI === 'true') throw new Error(`missing commit ${RELEASE}. Run git fetch --unshallow.`);
  return { skip: `missing commit ${RELEASE}` };
}

function buildRelease() {
  mkdirSync(dirname(release), { recursive: true });
  const draft = mkdtempSync(`${release}.`);
  const archive = execFileSync('git', ['archive', RELEASE], { cwd: checkout, maxBuffer: Infinity });
  execFileSync('tar', ['-x', '-C', draft], { input: archive });
  const [ours, its] = [join(checkout, 'node_modules'), join(draft, 'node_modules')];
  mkdirSync(join(its, '@sbx'), { recursive: true });
  for (const name of readdirSync(join(ours, '@sbx'))) {
    symlinkSync(readlinkSync(join(ours, '@sbx', name)), join(its, '@sbx', name));
  }
  // The build bundles these, so the finished release does not depend on this checkout.
  // pino and undici are installed only for it.
  const borrowed = readdirSync(ours).filter((name) => name !== '@sbx');
  for (const name of borrowed) symlinkSync(join(ours, name), join(its, name));
  execFileSync(join(ours, '.bin/tsx'), ['scripts/build.ts'], { cwd: draft });
  for (const name of borrowed) rmSync(join(its, name));
  for (const name of readdirSync(join(its, '@sbx'))) {
    if (!existsSync(join(its, '@sbx', name))) rmSync(join(its, '@sbx', name));
  }
  try {
    renameSync(draft, release);
  } catch (error) {
    // Another test file finished first.
    if (!existsSync(release)) throw error;
    rmSync(draft, { recursive: true });
  }
}
