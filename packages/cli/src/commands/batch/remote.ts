import { mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import {
  listRemotes,
  parseRemoteRefs,
  readUserSettings,
  REMOTE,
  Staging,
  type Setting,
} from '#core/internal/batch.js';
import { listFolder, lstat, makePrivateFolder, removeTree, writableHere } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { messageOf, printable, SbxError } from '#core/internal/text.js';
import { workTreeOf, type SourceRepository } from './repository.js';
import { BRANCH_PREFIX } from './task.js';

// All git that talks to a server. It has the user's credentials, so it runs only in bare repositories of sbx's own.

/** A server can say anything, so its words are cut and made printable. */
export function toRemoteError(what: string, cause: unknown): SbxError {
  const said = messageOf(cause).split('\n').filter(Boolean).join(' ');
  return new SbxError('setup-failed', printable(`could not ${what}: ${said.slice(0, 500)}`));
}

/** Runs `work`, and ends the staging repository's git processes if the signal aborts. */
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
    throw toRemoteError(what, error);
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
    await withStaging(staging, `fetch ${url}`, signal, async () => {
      await staging.ask(args, { settings });
      if (!isNew) await followDefaultBranch(staging, url, settings);
    });
    if (isNew) renameSync(place, folder);
  } finally {
    if (isNew) removeTree(place);
  }
}

/** A fetch leaves HEAD as the clone set it. */
async function followDefaultBranch(staging: Staging, url: string, settings: Setting[]): Promise<void> {
  const listing = await staging.ask(['ls-remote', '--symref', '--', url, 'HEAD'], { settings });
  const branch = parseRemoteRefs(listing).symbolic.get('HEAD');
  if (branch?.startsWith('refs/heads/')) await staging.ask(['symbolic-ref', 'HEAD', branch]);
}

interface Push {
  ref: string;
  tip: string;
  /** The commits that the remote's ref may be moved away from. */
  replaces: string[];
  signal?: AbortSignal;
}

/** Pushes one ref to the repository's `origin`. It is harmless to repeat. */
export function pushRef(source: SourceRepository, push: Push, host: Host): Promise<void> {
  const { ref, tip } = push;
  return withOriginTip(source, push, host, async (originTip, staging, settings) => {
    if (originTip === tip) return;
    await staging.ask(
      ['push', '--quiet', `--force-with-lease=${ref}:${originTip}`, REMOTE, `${tip}:${ref}`],
      {
        settings,
      },
    );
  });
}

/** Throws if `origin` is missing, cannot be read, or has a ref that the push may not replace. */
export const checkPush = (source: SourceRepository, push: Omit<Push, 'tip'>, host: Host): Promise<void> =>
  withOriginTip(source, push, host, async () => {});

async function withOriginTip(
  source: SourceRepository,
  { ref, tip, replaces, signal }: Omit<Push, 'tip'> & { tip?: string },
  host: Host,
  work: (originTip: string, staging: Staging, settings: Setting[]) => Promise<void>,
): Promise<void> {
  const repository = { ...source, alternates: [] };
  const workTree = workTreeOf(source);
  const writable = [...writableHere(host), ...(workTree ? [workTree] : [])];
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
    const originTip = parseRemoteRefs(listing).tips.get(ref) ?? '';
    if (originTip && originTip !== tip && !replaces.includes(originTip)) {
      throw new Error(
        'origin has that branch, with commits that this task did not make. Delete or rename it there.',
      );
    }
    await work(originTip, staging, settings);
  }).finally(() => removeTree(staging.folder));
}
