import { join } from 'node:path';
import { expandPath, listFolder, refuseBroadProject } from '#core/internal/host.js';
import { isWithin } from '#core/internal/model.js';
import { abridged, quoted, SbxError } from '#core/internal/text.js';
import type { Invocation } from '../../invocation.js';
import { sayNotes, type Notes } from '../notes.js';
import { exportRequest, type ExportRequest } from '../request.js';
import { outFolder, writeFiles } from '../write.js';
import { withEditorHosts } from './devcontainer.js';
import { EDITOR_GAPS } from './editor-table.js';
import { containerFiles } from './files.js';
import { volumesOf } from './mounts.js';

export async function exportCompose(invocation: Invocation<{ out: string; force?: boolean }>): Promise<void> {
  const { options, host } = invocation;
  if (!options.out) throw new SbxError('bad-input', '--out is empty. Name a folder, such as sandbox.');
  const usage = [
    'Start it in the folder of compose.yaml: docker compose run --build --rm agent',
    'On Linux, unless your id is 1000, first: export SBX_UID=$(id -u) SBX_GID=$(id -g)',
    'Afterwards, to stop the proxy: docker compose down',
  ];
  const folder = expandPath(options.out, host.cwd, host.home);
  await write(await exportRequest(invocation), 'compose', { ...options, folder }, { usage, gaps: [] });
}

export async function exportDevcontainer(invocation: Invocation<{ force?: boolean }>): Promise<void> {
  const request = withEditorHosts(await exportRequest(invocation));
  const usage = [
    'Open the project in VS Code and choose "Reopen in Container".',
    ...(request.preset ? [`In a terminal there, the command "agent" starts ${request.preset.title}.`] : []),
  ];
  const folder = join(request.project, '.devcontainer');
  await write(request, 'devcontainer', { ...invocation.options, folder }, { usage, gaps: EDITOR_GAPS });
}

async function write(
  request: ExportRequest,
  format: 'compose' | 'devcontainer',
  { folder, force }: { folder: string; force?: boolean },
  formatNotes: Notes,
): Promise<void> {
  const { project, host } = request;
  refuseBroadProject(project, host);
  const out = outFolder(folder, project);
  const volumes = await volumesOf(request, out);
  const { files, notes } = containerFiles(request, format, volumes, formatNotes);
  const sharing = format === 'compose' ? sharedFolderWarnings(out, project, files) : [];
  writeFiles(out, files, host, force);
  sayNotes({ ...request, warnings: [...request.warnings, ...volumes.warnings, ...sharing] }, notes);
}

function sharedFolderWarnings(out: string, project: string, files: Record<string, string>): string[] {
  const others = listFolder(out).filter((name) => !Object.hasOwn(files, name));
  if (others.length === 0 || !isWithin(out, project)) return [];
  const problem = `the agent cannot change anything in ${quoted(out)}, which also holds ${abridged(others, 3)}`;
  return [`${problem}. If it should, export to a folder of its own.`];
}
