import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import { print, say, settingsOf } from '#core/internal/command.js';
import {
  argumentsAsVariables,
  expandPath,
  lstat,
  makePrivateFolder,
  randomName,
  readTextIfExists,
  realPath,
  removeTree,
  stat,
} from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { quoted, SbxError } from '#core/internal/text.js';
import type { Invocation } from '../../invocation.js';
import { ownCommand } from '../authoring/own-command.js';
import { draftText } from './draft.js';
import { sortHosts } from './hosts.js';
import { readLayout } from './layout.js';
import { observe } from './observe.js';

const NEVER_STARTED = [126, 127];

/** `sbx preset learn`. It succeeds if there is a draft, however the agent ended. */
export async function learn({
  args,
  options,
  command,
  host,
}: Invocation<{ output?: string }>): Promise<number> {
  const settings = settingsOf(command, host);
  if (options.output === undefined) return learnInChild(host);
  const output = expandPath(options.output, host.cwd, host.home);
  if (lstat(output) || !stat(dirname(output))?.isDirectory()) {
    throw new SbxError(
      'bad-input',
      `--output: ${quoted(output)} must be a new file in a folder that exists.`,
    );
  }
  const folder = realPath(dirname(output));
  const layout = readLayout(args[0] ?? '', host);
  const seen = await observe(layout, args, settings, host);
  if (!layout.foundAt && NEVER_STARTED.includes(seen.status)) return seen.status;
  const draft = draftText(layout, seen, await sortHosts(seen.decisions, host));
  // The agent may have left a link at the file or on the way to it.
  if (lstat(output) || realPath(dirname(output)) !== folder) {
    throw new SbxError(
      'bad-input',
      `the command tampered with ${quoted(output)}. Name a file outside the project.`,
    );
  }
  writeFileSync(output, draft, { flag: 'wx' });
  say(`the command exited with ${seen.status}. The draft grants nothing until you install it.`);
  return 0;
}

/** A sandbox inherits standard output. So the run gets a process whose output is our standard error. */
async function learnInChild(host: Host): Promise<number> {
  const file = join(makePrivateFolder(host.folders.state), `draft-${randomName()}.yaml`);
  const [node, sbx] = ownCommand();
  const words = process.argv.slice(process.argv.indexOf('learn', 2) + 1);
  const env = { SBX_COMMAND: host.sbx.includes(' ') ? undefined : host.sbx, ...process.env };
  const line = argumentsAsVariables(['preset', 'learn', '--output', file, ...words]);
  const child = spawn(node, [sbx], { stdio: [0, 2, 2], env: { ...env, ...line } });
  // From the keyboard these reach the child by themselves.
  for (const name of ['SIGINT', 'SIGQUIT'] as const) {
    process.on(name, () => process.stdin.isTTY || child.kill(name));
  }
  for (const name of ['SIGTERM', 'SIGHUP'] as const) process.on(name, () => child.kill(name));
  const [status, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  const draft = readTextIfExists(file);
  removeTree(file);
  if (draft) print(draft);
  return status ?? 128 + constants.signals[signal];
}
