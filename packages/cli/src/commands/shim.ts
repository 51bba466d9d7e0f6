import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { examples, say } from '#core/internal/command.js';
import {
  expandPath,
  findPrograms,
  inlineFile,
  isShim,
  lstat,
  realPath,
  replaceFile,
  searchPath,
  SHIM_MARK,
  writableHere,
} from '#core/internal/host.js';
import { isWithinAny, type Host } from '#core/internal/model.js';
import { findPreset, type Preset } from '#core/internal/preset.js';
import { quoted, quoteForScript, SbxError, shellWord } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';
import { ownCommand } from './own-command.js';

const SCRIPT = inlineFile('./shim.sh', import.meta.url);

export function defineShim(command: Command): void {
  command
    .option('--dir <dir>', "the folder to write it in (default: one of sbx's own)")
    .option('--remove', 'take it away')
    .addHelpText(
      'after',
      examples([['sbx shim claude', 'then plain `claude` is sandboxed, once its folder leads PATH']]),
    )
    .action(asAction(shim));
}

async function shim({
  args: [name = ''],
  options,
  host,
}: Invocation<{ dir?: string; remove?: boolean }>): Promise<void> {
  const preset = await findPreset(name, host);
  const folder = options.dir
    ? expandPath(options.dir, host.cwd, host.home)
    : join(host.folders.data, 'shims');
  const file = join(folder, preset.command);
  if (lstat(file) && !isShim(file)) {
    const advice = options.remove
      ? "Name the shim's folder with --dir."
      : 'Choose another folder with --dir.';
    throw new SbxError('bad-input', `${quoted(file)} is not a shim, so it stays as it is. ${advice}`);
  }
  if (options.remove) {
    say(lstat(file) ? `removed ${file}.` : `there is no shim at ${file}.`);
    return rmSync(file, { force: true });
  }
  const [node, sbx] = ownCommand();
  const planted = [file, node, sbx].find((path) => isWithinAny(realPath(path), writableHere(host)));
  if (planted) {
    const advice = 'Keep the shim, Node and sbx outside the project, or run this from another folder.';
    throw new SbxError(
      'bad-input',
      `a sandbox could change ${quoted(planted)}, which a shim runs on the host. ${advice}`,
    );
  }
  const values = Object.entries({
    preset: name.includes('/') ? expandPath(name, host.cwd, host.home) : preset.name,
    agent: preset.command,
    node,
    sbx,
  });
  const lines = [
    '#!/bin/sh',
    SHIM_MARK,
    ...values.map(([key, value]) => `${key}=${quoteForScript(value)}`),
    SCRIPT,
  ];
  mkdirSync(folder, { recursive: true });
  replaceFile(file, lines.join('\n'), 0o755);
  say(`wrote ${file}. Its options come from your config.\n${describePath(preset, folder, host)}`);
}

function describePath({ command }: Preset, folder: string, { environment }: Host): string {
  const [first] = findPrograms(command, searchPath(environment), []);
  if (first === join(folder, command)) {
    return `It is first on PATH, so ${command} now runs in a sandbox. In an open shell: hash -r`;
  }
  const line = environment.SHELL?.endsWith('/fish')
    ? `fish_add_path --move ${shellWord(folder)}`
    : `export PATH=${shellWord(folder)}:"$PATH"`;
  return `To put it first on PATH, add this at the end of your shell's start-up file:\n${line}`;
}
