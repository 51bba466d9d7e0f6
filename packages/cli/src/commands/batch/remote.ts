import { mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { listRemotes, readUserSettings, REMOTE, Staging, type Setting } from '#core/internal/batch.js';
import { listFolder, lstat, makePrivateFolder, removeTree, writableHere } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { messageOf, printable, SbxError } from '#core/internal/text.js';
import type { SourceRepository } from './repository.js';
import { BRANCH_PREFIX } from './task.js';

// All git that talks to a server. It has the user's credentials, so it runs only in bare repositories of sbx's own.

async function withStaging<T>(
  staging: Staging,
  what: string,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const close = (): void => staging.close();
  signal?.throwIfAborted();
  signal?.addEventListener('abort', close);
  try {
    return await work();
  } catch (error) {
    const said = messageOf(error).split('\n').filter(Boolean).slice(0, 3).join(' ');
    throw new SbxError('setup-failed', printable(`could not ${what}: ${said.slice(0, 500)}`));
  } finally {
    signal?.removeEventListener('abort', close);
  }
}

/** Makes `folder` a bare copy of a URL's repository, or brings it up to date. Branches of tasks in it are kept. */
export async function fetchRepository(
  url: string,
  folder: string,
  host: Host,
  signal?: AbortSignal,
): Promise<void> {
  const writable = writableHere(host);
  const isNew = !lstat(folder);
  const place = isNew ? `${folder}.partial` : folder;
  if (isNew) removeTree(place);
  makePrivateFolder(place);
  const user = await readUserSettings(
    { gitFolder: place, commonFolder: place, alternates: [] },
    writable,
    host,
  );
  const staging = new Staging(place, user, writable, host);
  const settings: Setting[] = [
    ...user.addresses.filter(([key]) => key.startsWith('url.')),
    ['init.defaultRefFormat', 'files'],
  ];
  // Only the branches that tasks made here have a reflog.
  const made = listFolder(join(folder, 'logs/refs/heads', BRANCH_PREFIX));
  const branches = [
    '+refs/heads/*:refs/heads/*',
    ...made.map((name) => `^refs/heads/${BRANCH_PREFIX}${name}`),
  ];
  const args = isNew
    ? ['clone', '--quiet', '--bare', '--template=', '--', url, place]
    : ['fetch', '--quiet', '--prune', '--no-recurse-submodules', '--', url, ...branches];
  try {
    await withStaging(staging, `fetch ${url}`, signal, () => staging.ask(args, { settings }));
    if (isNew) renameSync(place, folder);
  } finally {
    if (isNew) removeTree(place);
  }
}

export interface Push {
  ref: string;
  tip: string;
  /** The commits that the remote's ref may be moved away from. */
  replaces: string[];
  signal?: AbortSignal;
}

/** Pushes one ref to the repository's `origin`. It is harmless to repeat. */
export function pushRef(source: SourceRepository, push: Push, host: Host): Promise<void> {
  const { ref, tip } = push;
  return withOriginsRef(source, push, host, async (there, staging, settings) => {
    if (there === tip) return;
    await staging.ask(['push', '--quiet', `--force-with-lease=${ref}:${there}`, REMOTE, `${tip}:${ref}`], {
      settings,
    });
  });
}

/** Throws if `origin` is missing, cannot be read, or has a ref that the push may not replace. */
export const checkPush = (source: SourceRepository, push: Omit<Push, 'tip'>, host: Host): Promise<void> =>
  withOriginsRef(source, push, host, async () => {});

async function withOriginsRef(
  source: SourceRepository,
  { ref, tip, replaces, signal }: Omit<Push, 'tip'> & { tip?: string },
  host: Host,
  work: (there: string, staging: Staging, settings: Setting[]) => Promise<void>,
): Promise<void> {
  const repository = { ...source, alternates: [] };
  const writable = [...writableHere(host), ...(source.path === source.gitFolder ? [] : [source.path])];
  const user = await readUserSettings(repository, writable, host);
  const staging = new Staging(
    mkdtempSync(join(makePrivateFolder(host.folders.state), 'push-')),
    user,
    writable,
    host,
  );
  await withStaging(staging, `push ${ref.replace('refs/heads/', '')}`, signal, async () => {
    await staging.create(repository, source.objectFormat);
    const remotes = await listRemotes(staging, user.addresses, () => {});
    const settings = remotes.find(({ name }) => name === 'origin')?.push;
    if (!settings) throw new Error('the repository has no remote named origin with an HTTPS or ssh URL.');
    const listing = await staging.ask(['ls-remote', REMOTE, ref], { settings });
    const [there = ''] =
      listing
        .split('\n')
        .find((line) => line.endsWith(`\t${ref}`))
        ?.split('\t') ?? [];
    if (there && there !== tip && !replaces.includes(there)) {
      throw new Error(
        'origin has that branch, with commits that this task did not make. Delete or rename it there.',
      );
    }
    await work(there, staging, settings);
  }).finally(() => removeTree(staging.folder));
}
