import { createHash } from 'node:crypto';
import { chmodSync, createReadStream, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { lstat, makePrivateFolder, removeTree } from '../../host/files.js';
import { realPath } from '../../host/paths.js';
import type { Host } from '../../model/host.js';
import type { BinaryInstall } from '../../preset/install-schema.js';
import type { Preset } from '../../preset/schema.js';
import { INSTALL_RECORD } from '../../software/agent/locate.js';
import { processorSlots } from '../../software/agent/npm-layout.js';
import { saveState } from '../../state/stored.js';
import { SbxError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { fillTemplate } from '../../text/template.js';
import { runHelper } from '../helper-run.js';

/** Downloads one program in a sandbox, and keeps it only if it has the preset's digest. */
export async function installBinary(
  method: BinaryInstall,
  version: string,
  preset: Preset,
  folder: string,
  host: Host,
): Promise<string> {
  const expected = chooseDigest(method, version, preset);
  const [url = '', file] = fillTemplate([method.url, method.file], { ...processorSlots(), version });
  const scratch = makePrivateFolder(join(folder, 'download'));
  const download = join(scratch, 'download');
  const allow = [new URL(url).host, ...Object.keys(method.download ?? {})];
  const curl = ['curl', '-fsSL', '--globoff', '--proto', '=https', '-o', download, url];
  await runHelper(`downloading ${printable(url)}`, curl, scratch, { allow }, host);
  const hash = createHash('sha256');
  await pipeline(createReadStream(download), hash);
  const found = hash.digest('hex');
  if (found !== expected) {
    const problem = `${printable(url)} has the SHA-256 digest ${found}, and the preset expects ${expected}.`;
    throw new SbxError('setup-failed', `${problem} Nothing was installed.`);
  }
  const program = join(makePrivateFolder(join(folder, 'bin')), preset.command);
  renameSync(file ? await extract(download, file, scratch, host) : download, program);
  chmodSync(program, 0o755);
  removeTree(scratch);
  saveState(join(folder, INSTALL_RECORD), { agentVersion: version });
  return version;
}

function chooseDigest(
  method: BinaryInstall,
  version: string,
  { title, testedWith, command }: Preset,
): string {
  const isPinned = version === (method.version ?? testedWith);
  const expected = isPinned && method.sha256[process.arch as keyof BinaryInstall['sha256']];
  if (expected) return expected;
  const problem = `the preset has no digest for ${title} ${version} on ${process.arch}.`;
  throw new SbxError('unsupported', `${problem} Install it yourself and put ${command} on PATH.`);
}

async function extract(archive: string, file: string, scratch: string, host: Host): Promise<string> {
  const files = realPath(makePrivateFolder(join(scratch, 'files')));
  await runHelper('unpacking the download', ['tar', '-xf', archive, '-C', files], scratch, {}, host);
  const path = join(files, file);
  if (lstat(path)?.isFile() && realPath(path) === path) return path;
  throw new SbxError('setup-failed', `the download has no file ${printable(file)}. Check the preset.`);
}
