// This project's memory and conversations, which go in and never come back.
import { dirname, join } from 'node:path';
import { withConfinedEntry, writeConfined } from '../../host/confined.js';
import { firstBytes, lstat, MEGABYTE, stat } from '../../host/files.js';
import { tryReadFile } from '../../host/read-file.js';
import type { RunRequest } from '../../policy/request.js';
import type { Preset } from '../../preset/schema.js';
import { loadState, saveState } from '../../state/stored.js';
import { attempt } from '../../text/errors.js';
import { fillTemplate } from '../../text/template.js';
import type { UserFile } from '../copy-in.js';
import { removeHomeFile } from '../home-file.js';
import { showHomePath } from '../notices.js';
import { listSetupSlots, locateOnHost, matchOnHost } from './places.js';
import { findMainWorkTree } from './repository.js';

const MARKER_BYTES = 4096;
const MAX_COPIED_BYTES = 256 * MEGABYTE;

/** By path: the stamps of the user's file and of its copy. */
type Copies = Record<string, { source: string; copy: string }>;

export const findMemory = ({ project, host }: RunRequest, { setup }: Preset): string[] =>
  setup?.memory ? fillTemplate(setup.memory, listSetupSlots(project, host, findMainWorkTree(project))) : [];

export function findConversations({ project, host }: RunRequest, preset: Preset): string[] {
  const places = fillTemplate(preset.setup?.conversations ?? [], listSetupSlots(project, host));
  return places.flatMap(({ at, marker = '', contains }) =>
    matchOnHost(at, preset, host).filter(
      (path) => !contains || readStart(join(locateOnHost(path, preset, host), marker)).includes(contains),
    ),
  );
}

// Opening a pipe would block.
const readStart = (file: string): string => (stat(file)?.isFile() ? firstBytes(file, MARKER_BYTES) : '');

/** Copies what changed and takes back what is no longer wanted, but keeps what the agent wrote. Returns notices. */
export function syncHistory(home: string, files: UserFile[]): string[] {
  const recordFile = join(dirname(home), 'history.json');
  const earlier = loadState<{ copies: Copies }>(recordFile)?.copies ?? {};
  const stampCopy = (path: string): string | undefined => {
    const stats = attempt(() => withConfinedEntry(home, path, lstat));
    return stats && `${stats.size}:${stats.mtimeMs}`;
  };
  const copies: Copies = {};
  const notices: string[] = [];
  for (const { path, real, stamp } of files) {
    const [before, present] = [earlier[path], stampCopy(path)];
    if (before) copies[path] = before;
    if (present && before?.source === stamp) continue;
    if (present && present !== before?.copy) {
      notices.push(
        `${showHomePath(path)} changed both inside and outside, so the agent keeps its own. To take yours, delete it in sbx shell.`,
      );
      continue;
    }
    const result = tryReadFile(real, { limit: MAX_COPIED_BYTES });
    if (result.kind === 'read') {
      writeConfined(home, path, result.bytes);
      copies[path] = { source: stamp, copy: stampCopy(path) ?? '' };
    } else if (result.kind !== 'missing') {
      notices.push(`${showHomePath(path)} ${result.problem}, so it is not copied in.`);
    }
  }
  for (const [path, { copy }] of Object.entries(earlier)) {
    if (!copies[path] && stampCopy(path) === copy) removeHomeFile(home, path);
  }
  if (JSON.stringify(copies) !== JSON.stringify(earlier)) saveState(recordFile, { copies });
  return notices;
}
