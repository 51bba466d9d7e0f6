import { join, relative } from 'node:path';
import { say } from '#core/internal/command.js';
import { expandPath, refuseBroadProject } from '#core/internal/host.js';
import { SbxError, shellWord } from '#core/internal/text.js';
import type { Invocation } from '../../invocation.js';
import { report, type Notes } from '../notes.js';
import { exportRequest, type ExportRequest } from '../request.js';
import { withEditorHosts } from './devcontainer.js';
import { EDITOR_GAPS } from './editor-table.js';
import { containerFiles } from './files.js';
import { volumesOf } from './mounts.js';
import { outFolder, sharedFolderWarnings, writeFiles } from './write.js';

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
  ofFormat: Notes,
): Promise<void> {
  const { project, host } = request;
  refuseBroadProject(project, host);
  const out = outFolder(folder, project);
  const volumes = await volumesOf(request, out);
  const { files, notes } = containerFiles(request, format, volumes, ofFormat);
  const sharing = format === 'compose' ? sharedFolderWarnings(out, project, files) : [];
  writeFiles(out, files, force);
  say(`wrote ${Object.keys(files).join(', ')} in ${shellWord(relative(host.cwd, out) || '.')}`);
  report({ ...request, warnings: [...request.warnings, ...volumes.warnings, ...sharing] }, notes);
}
