import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { print, say, settingsOf } from '#core/internal/command.js';
import {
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
import { learnInChild } from './child.js';
import { draftText } from './draft.js';
import { classifyHosts } from './hosts.js';
import { readLayout } from './layout.js';
import { observe } from './observe.js';

const NEVER_STARTED = [126, 127];
/** Whoever gives one of these means a real host, which the lab cannot reach. */
const REACHES_OUT = ['provider', 'allow', 'allowPrivate', 'hostPort', 'secret'] as const;

/** `sbx preset learn`. It succeeds if there is a draft, however the agent ended. */
export async function learn({
  args,
  options,
  command,
  host,
}: Invocation<{ output?: string }>): Promise<number> {
  const settings = settingsOf(command, host);
  const isMocked = !host.environment.SBX_LEARN_CHILD && REACHES_OUT.every((name) => !settings[name]?.length);
  if (options.output === undefined) return printDraft(isMocked, host);
  if (isMocked) return learnInChild([], { isMocked, output: 1 }, host);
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
  const draft = draftText(layout, seen, await classifyHosts(seen.decisions, host), args.slice(1));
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
async function printDraft(isMocked: boolean, host: Host): Promise<number> {
  const file = join(makePrivateFolder(host.folders.state), `draft-${randomName()}.yaml`);
  const status = await learnInChild(['--output', file], { isMocked, output: 2 }, host);
  const draft = readTextIfExists(file);
  removeTree(file);
  if (draft) print(draft);
  return status;
}
