import type { Host } from '#core/internal/model.js';
import { collectSetting, isTrusted, type ConfigFile } from '#core/internal/settings.js';
import { abridged, printable, SbxError, shellWord } from '#core/internal/text.js';
import { listGrants } from '../grants.js';
import type { BatchFile } from './read-file.js';

/** A batch file in the form that the records of trust take. Its repositories count, since a link can lead elsewhere. */
export function asConfigFile({ file, text, tasks, project }: BatchFile): ConfigFile {
  const layers = [...new Set(tasks.flatMap(({ settings }) => settings))].map((settings) => ({
    file,
    settings,
  }));
  const content = JSON.stringify([text, ...listOtherRepositories(tasks, project)]);
  return { file, content, layers, repositories: [], providers: [], locate: () => file };
}

const listOtherRepositories = (tasks: BatchFile['tasks'], project?: string): string[] =>
  [...new Set(tasks.map(({ repo }) => repo))].filter((repo) => repo !== project);

/** All that a file inside a project loosens. */
export function listBatchGrants(batch: BatchFile, project: string): string[] {
  const { layers } = asConfigFile(batch);
  // With other repositories, even a path inside the project is shown to a task that would not have it.
  const others = listOtherRepositories(batch.tasks, project);
  const shown = others.length > 0 ? collectSetting(layers, 'ro').map(({ value }) => `ro ${value}`) : [];
  return [...new Set([...listGrants(layers, project), ...shown]), ...others.map((repo) => `repo ${repo}`)];
}

/** Running the tasks without their grants would spend tokens on failures, so nothing starts. */
export function refuseUntrusted(batch: BatchFile, host: Host): void {
  const { file, project } = batch;
  if (!project) return;
  const grants = listBatchGrants(batch, project).map((grant) => grant.replace(/=.*/s, ''));
  if (grants.length === 0 || isTrusted(asConfigFile(batch), project, host)) return;
  throw new SbxError(
    'bad-config',
    printable(`${file} is in a project and is not trusted. It asks for: ${abridged(grants, 8)}.`) +
      `\nTo review it: ${host.sbx} trust ${shellWord(file)}`,
  );
}
