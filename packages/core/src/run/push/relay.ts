import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { askGit, runGit } from '../../host/git.js';
import type { Host } from '../../model/host.js';
import { writableFolders, type Plan } from '../../model/plan.js';
import { describePush, type PushNote } from '../../model/push.js';
import type { Sandbox } from '../../model/sandbox.js';
import { appendLogLine } from '../../state/run-log.js';
import { SbxError, succeeds } from '../../text/errors.js';
import { writeInsideConfig } from './inside-config.js';
import { listRemotes, type Remote } from './remotes.js';
import { createGitServer } from './server.js';
import { readUserSettings } from './settings.js';
import { Staging } from './staging.js';

const MAX_CONNECTIONS = 64;
const MAX_REFUSALS = 1000;

export interface GitRelay {
  warnings: string[];
  /** Stops what is under way, and returns every push that was tried. */
  close(): Promise<PushNote[]>;
}

/** Serves the repository's remotes to the sandbox. Call it before the command starts, and after git's config is written. */
export async function openGitRelay(
  plan: Plan,
  sandbox: Sandbox,
  host: Host,
  notify: (message: string) => void,
): Promise<GitRelay | undefined> {
  if (plan.review) {
    throw new SbxError(
      'bad-input',
      '--git push cannot be used where changes are held for review. Use --git commit.',
    );
  }
  if (!plan.commit) return undefined;
  const { repository } = plan.commit;
  const writable = writableFolders(plan);
  const place = { cwd: '/', writable, environment: { GIT_DIR: repository.gitFolder } };
  const [user, refs, format, head] = await Promise.all([
    readUserSettings(repository, writable, host),
    runGit(host, ['for-each-ref', '--format=%(refname) %(objectname)'], place),
    runGit(host, ['rev-parse', '--show-object-format'], place),
    askGit(host, ['symbolic-ref', '-q', 'HEAD'], place),
  ]);
  const objectFormat = String(format).trim();
  const staging = new Staging(join(plan.runFolder, 'push.git'), user, writable, host);
  await staging.create(repository, objectFormat);
  const warnings: string[] = [];
  const remotes = await listRemotes(staging, user.addresses, (warning) => warnings.push(warning));
  if (remotes.length === 0) {
    warnings.push('--git push has no remote to serve. Add one on the host, and start again.');
  }

  const notes: PushNote[] = [];
  let refusals = 0;
  const record = (note: PushNote, remote: Remote): void => {
    if (note.outcome === 'refused' && ++refusals > MAX_REFUSALS) return;
    notes.push(note);
    if (!succeeds(() => logPush(plan.logFile, note, remote))) {
      notify('a push could not be written to the log.');
    }
  };
  const startRefs = new Map(
    [...String(refs).matchAll(/^(.+) (\w+)$/gm)].map(([, ref = '', id = '']) => [ref, id]),
  );
  const { server, idle } = createGitServer(
    { staging, objectFormat, startRefs, startBranch: head?.trim(), ownCommits: new Set(), record },
    remotes,
  );
  const sockets = new Set<Duplex>();
  const port = findFreePort(plan);
  await sandbox.serve(port, (socket) => {
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
    if (sockets.size > MAX_CONNECTIONS) socket.destroy();
    else server.emit('connection', socket.resume());
  });
  writeInsideConfig(plan, repository, remotes, port);
  return {
    warnings,
    async close() {
      for (const socket of sockets) socket.destroy();
      staging.close();
      await idle();
      return notes;
    },
  };
}

function findFreePort({ proxyPort, policy }: Plan): number {
  let port = proxyPort + 1;
  while ([...policy.hostPorts, ...policy.published].some((grant) => grant.port === port)) port++;
  return port;
}

function logPush(file: string, push: PushNote, { server }: Remote): void {
  const verdicts: Partial<Record<PushNote['outcome'], object>> = {
    refused: { action: 'deny', reason: 'denied' },
    failed: { action: 'error', reason: 'upstream-failed' },
  };
  appendLogLine(file, {
    ...(verdicts[push.outcome] ?? { action: 'allow', reason: 'allowed' }),
    ...server,
    source: '--git push',
    detail: describePush(push),
    push,
  });
}
