import type { Readable } from 'node:stream';
import type { PushNote } from '../../model/push.js';
import { BRANCHES } from '../../model/repository.js';
import { messageOf } from '../../text/errors.js';
import { findRefusal, type PushRights, type RefUpdate, type RemoteRefs } from './decide.js';
import { encodeBand, encodeLines, FLUSH } from './packets.js';
import type { Remote } from './remotes.js';
import { REMOTE, type Staging } from './staging.js';

export interface PushSession extends Omit<PushRights, 'created'> {
  staging: Staging;
  objectFormat: string;
  /** The commits that this run has pushed, and that neither the user at the start nor the remote had. */
  ownCommits: Set<string>;
  record: (note: PushNote, remote: Remote) => void;
}

type Verdict = Pick<PushNote, 'outcome' | 'why'> & { messages?: string };

/** Without push options and signed pushes, which git then refuses by itself. Deletions are offered in order to log them. */
export async function advertisePush({ staging, objectFormat }: PushSession, remote: Remote): Promise<Buffer> {
  const { tips } = await staging.listRefs(remote.push);
  const refs = [...tips].filter(([ref]) => ref !== 'HEAD').map(([ref, id]) => `${id} ${ref}`);
  const [first = `${'0'.repeat(objectFormat === 'sha256' ? 64 : 40)} capabilities^{}`, ...rest] = refs;
  const capabilities = `report-status delete-refs side-band-64k ofs-delta object-format=${objectFormat}`;
  return Buffer.concat([
    encodeLines(['# service=git-receive-pack']),
    encodeLines([`${first}\0${capabilities}`, ...rest]),
  ]);
}

/** Decides on each ref, pushes those that pass, and answers as `git receive-pack` would. */
export async function answerPush(
  session: PushSession,
  remote: Remote,
  updates: RefUpdate[],
  openPack: () => Readable,
): Promise<Buffer> {
  const { staging } = session;
  let listed: Promise<RemoteRefs> | undefined;
  let received: Promise<void> | undefined;
  const judge = async (update: RefUpdate): Promise<Verdict> => {
    const refs = await (listed ??= staging.listRefs(remote.push));
    const why = findRefusal(update, refs, { ...session, created: remote.created });
    if (why) return { outcome: 'refused', why };
    await (received ??= receivePack(staging, remote, refs, updates, openPack));
    return pushBranch(session, remote, refs, update);
  };
  const report = ['unpack ok'];
  let text = '';
  for (const update of updates) {
    const { messages = '', ...verdict } = await judge(update).catch((error: unknown): Verdict => ({
      outcome: 'failed',
      why: messageOf(error),
    }));
    const why = verdict.why?.replace(/\s+/g, ' ').slice(0, 500);
    session.record({ remote: remote.name, ...update, outcome: verdict.outcome, why }, remote);
    const by = verdict.outcome === 'refused' ? 'sbx: ' : '';
    report.push(why ? `ng ${update.ref} ${by}${why}` : `ok ${update.ref}`);
    text += messages;
  }
  return Buffer.concat([encodeBand(2, Buffer.from(text)), encodeBand(1, encodeLines(report)), FLUSH]);
}

/** The remote's branches come first: the pack builds on them, and they tell whose a commit is. */
async function receivePack(
  staging: Staging,
  remote: Remote,
  { tips }: RemoteRefs,
  updates: RefUpdate[],
  openPack: () => Readable,
): Promise<void> {
  const isNeeded = (ref: string): boolean =>
    staging.isShallow ? updates.some((update) => update.ref === ref) : ref.startsWith(BRANCHES);
  await staging.fetch(
    remote.push,
    [...tips].filter(([ref]) => isNeeded(ref)).map(([, id]) => id),
  );
  await staging.ask(['index-pack', '--stdin', '--fix-thin', '--strict'], { input: openPack() });
}

async function pushBranch(
  { staging, ownCommits, startRefs }: PushSession,
  remote: Remote,
  refs: RemoteRefs,
  { ref, from, to = '' }: RefUpdate,
): Promise<Verdict> {
  if (!(await staging.run(['check-ref-format', ref])).isOk) {
    return { outcome: 'refused', why: 'that is not a name for a branch' };
  }
  if ((await staging.readTypes([to])).get(to) !== 'commit') {
    return { outcome: 'refused', why: 'a branch must point at a commit' };
  }
  const dropped = from ? await staging.listCommits(from, [to]) : [];
  const foreign = dropped.find((id) => !ownCommits.has(id));
  if (foreign) {
    const problem = `it would drop ${foreign.slice(0, 12)}, which this run did not make`;
    return { outcome: 'refused', why: `${problem}. Push a new branch, or force it outside the sandbox` };
  }
  const added = await staging.listCommits(to, [...startRefs.values(), ...refs.tips.values()]);
  // The lease makes the remote refuse if the branch has moved since the decision.
  const lease = `--force-with-lease=${ref}:${from ?? ''}`;
  const { isOk, output, errors } = await staging.run(
    ['push', '--porcelain', '--no-verify', lease, REMOTE, `${to}:${ref}`],
    { settings: remote.push },
  );
  const messages = [...errors.matchAll(/^remote: ?(.*)$/gm)]
    .map(([, line = '']) => `${line.trimEnd()}\n`)
    .join('');
  if (!isOk) {
    const why =
      /^!\t.*\t(.*)$/m.exec(output)?.[1] ?? (errors.trim() || 'git was stopped, and it may have arrived');
    return { outcome: 'failed', why, messages };
  }
  for (const id of added) ownCommits.add(id);
  if (from) return { outcome: dropped.length > 0 ? 'forced' : 'updated', messages };
  remote.created.add(ref);
  return { outcome: 'created', messages };
}
